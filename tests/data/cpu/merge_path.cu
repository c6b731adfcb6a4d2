// Merges two sorted arrays. Each thread finds its diagonal by bisection, and merges a few elements in a local array.
constexpr int share = 7;
__global__ void merge_path(const int* a, int a_size, const int* b, int b_size, int* out) {
    const int diagonal = (blockIdx.x * blockDim.x + threadIdx.x) * share;
    if (diagonal >= a_size + b_size)
        return;
    int low = max(0, diagonal - b_size), high = min(diagonal, a_size);
    while (low < high) {
        const int middle = (low + high) / 2;
        if (a[middle] <= b[diagonal - 1 - middle])
            low = middle + 1;
        else
            high = middle;
    }
    int merged[share], count = 0;
    for (int i = low, j = diagonal - low; count < share && (i < a_size || j < b_size);)
        merged[count++] = j >= b_size || (i < a_size && a[i] <= b[j]) ? a[i++] : b[j++];
    while (count-- > 0)
        out[diagonal + count] = merged[count];
}
