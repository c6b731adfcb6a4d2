// An MLP's activation in bfloat16, eight elements to a load.
#include <cuda_bf16.h>

template <class T>
struct alignas(16) Packed {
    T at[16 / sizeof(T)];
};

template <class T>
__global__ void gated_gelu(const T* x, const T* gate, T* out, int n) {
    constexpr int width = sizeof(Packed<T>) / sizeof(T);
    const auto gelu = [](float v) { return 0.5f * v * (1 + tanhf(0.7978845608f * (v + 0.044715f * v * v * v))); };
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n / width; i += size_t(gridDim.x) * blockDim.x) {
        Packed<T> values = reinterpret_cast<const Packed<T>*>(x)[i];
        const Packed<T> gates = reinterpret_cast<const Packed<T>*>(gate)[i];
        for (int k = 0; k < width; ++k)
            values.at[k] = static_cast<T>(gelu(static_cast<float>(values.at[k]))) * gates.at[k];
        reinterpret_cast<Packed<T>*>(out)[i] = values;
    }
}
