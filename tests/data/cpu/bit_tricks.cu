// The integer intrinsics, each into a row of its own.
__global__ void bit_tricks(const unsigned* first, const unsigned* second, unsigned* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned a = first[i], b = second[i];
    const unsigned long long both = static_cast<unsigned long long>(a) << 32 | b;
    const unsigned results[] = {unsigned(__popcll(both)),
                                unsigned(__clz(a)),
                                unsigned(__ffs(a)),
                                __brev(a),
                                __umulhi(a, b),
                                unsigned(__mulhi(a, b)),
                                __umul24(a, b),
                                unsigned(__umul64hi(both, both)),
                                __byte_perm(a, b, 0x4703),
                                __funnelshift_l(a, b, i),
                                __usad(a, b, 3),
                                unsigned(__hadd(int(a), int(b))),
                                __dp4a(a, b, 1u),
                                __vabsdiffu4(a, b),
                                __vmaxs2(a, b),
                                a / (b >> i % 32 | 1),
                                unsigned(int(a) % (int(b) >> i % 30 | 2)),
                                unsigned(both % (b | 1)),
                                unsigned(__float2int_rd(int(a) / 65536 / 7.0f)),
                                __float2uint_rn(int(a) / 256 * 1024.0f)};
    for (int row = 0; row < sizeof results / sizeof *results; ++row)
        out[row * n + i] = results[row];
}
