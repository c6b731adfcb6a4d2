#pragma once

// Also compiled for the GPU, by the kernel that compares buffers.

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define GPUTUNE_ANYWHERE __host__ __device__
#else
#define GPUTUNE_ANYWHERE
#endif

namespace gputune {

/// The type of one number in a buffer. A float4 is four of `float32`.
enum class Scalar : std::uint8_t {
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    half,
    bfloat16,
    float32,
    float64
};

GPUTUNE_ANYWHERE constexpr bool is_floating(Scalar type) {
    return type >= Scalar::half;
}

GPUTUNE_ANYWHERE constexpr std::size_t size_of(Scalar type) {
    if (!is_floating(type)) {
        return std::size_t{1} << (static_cast<unsigned>(type) % 4);
    }
    return type == Scalar::float64 ? 8 : type == Scalar::float32 ? 4 : 2;
}

constexpr const char* name_of(Scalar type) {
    constexpr const char* names[] = {"int8",   "int16",  "int32", "int64",    "uint8", "uint16",
                                     "uint32", "uint64", "half",  "bfloat16", "float", "double"};
    return names[static_cast<std::size_t>(type)];
}

GPUTUNE_ANYWHERE inline float float_from_bits(std::uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

GPUTUNE_ANYWHERE inline float float_from_half(std::uint16_t bits) {
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13U;
    const bool finite = (bits & 0x7c00U) != 0x7c00U;
    // The product moves the exponent's bias from 15 to 127, and is right for subnormals too.
    const float value = finite ? float_from_bits(magnitude) * 0x1p112F : float_from_bits(magnitude | 0x7f800000U);
    return (bits & 0x8000U) != 0 ? -value : value;
}

/// One element of an aligned array, as `Result`: double, or std::int64_t to keep every bit of an integer.
template <class Result>
GPUTUNE_ANYWHERE Result load_scalar(const void* data, Scalar type, std::size_t index) {
    switch (type) {
    case Scalar::int8: return static_cast<Result>(static_cast<const std::int8_t*>(data)[index]);
    case Scalar::int16: return static_cast<Result>(static_cast<const std::int16_t*>(data)[index]);
    case Scalar::int32: return static_cast<Result>(static_cast<const std::int32_t*>(data)[index]);
    case Scalar::int64: return static_cast<Result>(static_cast<const std::int64_t*>(data)[index]);
    case Scalar::uint8: return static_cast<Result>(static_cast<const std::uint8_t*>(data)[index]);
    case Scalar::uint16: return static_cast<Result>(static_cast<const std::uint16_t*>(data)[index]);
    case Scalar::uint32: return static_cast<Result>(static_cast<const std::uint32_t*>(data)[index]);
    case Scalar::uint64: return static_cast<Result>(static_cast<const std::uint64_t*>(data)[index]);
    case Scalar::half: return static_cast<Result>(float_from_half(static_cast<const std::uint16_t*>(data)[index]));
    case Scalar::bfloat16:
        return static_cast<Result>(
            float_from_bits(std::uint32_t{static_cast<const std::uint16_t*>(data)[index]} << 16U));
    case Scalar::float32: return static_cast<Result>(static_cast<const float*>(data)[index]);
    case Scalar::float64: break;
    }
    return static_cast<Result>(static_cast<const double*>(data)[index]);
}

} // namespace gputune
