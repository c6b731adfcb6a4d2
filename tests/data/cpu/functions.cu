// The mathematical functions, each into a row of its own, for x between 0 and 1.
template <class T>
__global__ void functions(const T* in, T* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const T x = in[i];
    T whole;
    int exponent;
    const T results[] = {sin(9 * x),
                         cos(9 * x),
                         tan(x),
                         asin(x),
                         acos(x),
                         atan2(x, 1 - x),
                         sinh(x),
                         cosh(x),
                         tanh(x),
                         asinh(x),
                         exp2(x),
                         T(exp10(x)),
                         expm1(x),
                         log2(x),
                         log10(x),
                         log1p(x),
                         cbrt(x),
                         hypot(x, T(2)),
                         pow(x, x),
                         erf(x),
                         tgamma(x + 1),
                         lgamma(x + 3),
                         fmod(8 * x, T(1.5)),
                         round(8 * x),
                         ldexp(x, i % 3),
                         modf(8 * x, &whole),
                         frexp(x, &exponent),
                         T(cospi(5 * x)),
                         erf(T(erfinv(x))),
                         T(normcdf(normcdfinv(x))),
                         copysign(x, x - T(0.5))};
    for (int row = 0; row < sizeof results / sizeof *results; ++row)
        out[row * n + i] = results[row];
}
