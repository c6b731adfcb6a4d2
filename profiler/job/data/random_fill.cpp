#include "profiler/job/data/random_fill.hpp"

#include "profiler/base/interrupt.hpp"
#include "profiler/base/parallel.hpp"
#include "profiler/job/expression/narrow_float.hpp"

#include <cmath>
#include <numbers>

namespace gputune {
namespace {

/// SplitMix64's output for one step of its counter.
std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
    std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

/// The top 24 bits, which a float holds exactly, as a number from 0 up to 1.
double unit_interval(std::uint64_t bits) {
    return static_cast<std::int32_t>(bits >> 40U) * 0x1p-24;
}

template <class Element, class Draw>
void fill_as(std::span<std::byte> array, const Draw& draw) {
    constexpr std::size_t piece = std::size_t{1} << 18U;
    for_each_piece(array.size() / sizeof(Element), piece, [&](std::size_t begin, std::size_t end) {
        check_interrupt();
        // Local copies, so that the compiler knows that no store aliases them.
        auto* const elements = reinterpret_cast<Element*>(array.data());
        const Draw own = draw;
        for (std::size_t index = begin; index < end; ++index) {
            elements[index] = static_cast<Element>(own(index));
        }
    });
}

template <class Draw>
void fill_floating(std::span<std::byte> array, Scalar type, const Draw& draw) {
    if (type == Scalar::float32) {
        fill_as<float>(array, draw);
    } else if (type == Scalar::float64) {
        fill_as<double>(array, draw);
    } else if (type == Scalar::half) {
        fill_as<std::uint16_t>(array, [=](std::size_t index) { return narrow_float<half_fraction>(draw(index)); });
    } else {
        fill_as<std::uint16_t>(array, [=](std::size_t index) { return narrow_float<bfloat16_fraction>(draw(index)); });
    }
}

} // namespace

void fill_uniform(std::span<std::byte> array, Scalar type, std::uint64_t seed, double low, double high) {
    fill_floating(array, type,
                  [=](std::size_t index) { return low + (high - low) * unit_interval(random_bits(seed, index)); });
}

void fill_integers(std::span<std::byte> array, Scalar type, std::uint64_t seed, std::int64_t low, std::int64_t high) {
    const __uint128_t choices = __uint128_t{static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low)} + 1;
    const auto draw = [=](std::size_t index) {
        return static_cast<std::uint64_t>(low) + static_cast<std::uint64_t>(choices * random_bits(seed, index) >> 64U);
    };
    switch (size_of(type)) {
    case 1: return fill_as<std::uint8_t>(array, draw);
    case 2: return fill_as<std::uint16_t>(array, draw);
    case 4: return fill_as<std::uint32_t>(array, draw);
    default: return fill_as<std::uint64_t>(array, draw);
    }
}

void fill_normal(std::span<std::byte> array, Scalar type, std::uint64_t seed, double mean, double deviation) {
    fill_floating(array, type, [=](std::size_t index) {
        const std::uint64_t bits = random_bits(seed, index);
        const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - unit_interval(bits))));
        const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(unit_interval(bits << 24U));
        return mean + deviation * radius * std::cos(angle);
    });
}

} // namespace gputune
