// Escape counts in fixed point, so that they are the same on every machine. Warps take rows from a queue.
__global__ void mandelbrot(int* counts, int width, int height, int limit, int* next_row) {
    for (;;) {
        int y;
        if (threadIdx.x % 32 == 0)
            y = atomicAdd(next_row, 1);
        y = __shfl_sync(~0u, y, 0);
        if (y >= height)
            return;
        for (int x = threadIdx.x % 32; x < width; x += 32) {
            const long long c_re = (3LL * x << 24) / width - (2 << 24), c_im = (2LL * y << 24) / height - (1 << 24);
            long long re = 0, im = 0;
            int count = 0;
            do {
                const long long next = ((re * re - im * im) >> 24) + c_re;
                im = (re * im >> 23) + c_im;
                re = next;
            } while (++count < limit && re * re + im * im <= 4LL << 48);
            counts[y * width + x] = count;
        }
    }
}
