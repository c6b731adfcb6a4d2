// The score of the best alignment of each pair of sequences, by anti-diagonals.
constexpr int length = 48, gap = 2;
__global__ void needleman_wunsch(const signed char* first, const signed char* second, short* scores) {
    __shared__ short table[length + 1][length + 1];
    const int row = threadIdx.x + 1;
    table[row][0] = table[0][row] = -gap * row;
    table[0][0] = 0;
    const signed char letter = first[blockIdx.x * length + row - 1];
    for (int diagonal = 2; diagonal <= 2 * length; ++diagonal) {
        __syncthreads();
        const int column = diagonal - row;
        if (column >= 1 && column <= length) {
            const int paired =
                table[row - 1][column - 1] + (letter == second[blockIdx.x * length + column - 1] ? 3 : -1);
            table[row][column] = max(paired, max(int(table[row - 1][column]), int(table[row][column - 1])) - gap);
        }
    }
    if (row == length)
        scores[blockIdx.x] = table[length][length];
}
