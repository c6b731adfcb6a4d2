#include "profiler/measure/moved_inputs.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/verify/mismatch.hpp"

#include <algorithm>
#include <set>

namespace gputune {
namespace {

constexpr std::size_t upload_piece = std::size_t{1} << 20U;

int fraction_bits(Scalar type) {
    return type == Scalar::half ? 10 : type == Scalar::bfloat16 ? 7 : type == Scalar::float32 ? 23 : 52;
}

/// The step in ULPs.
std::int64_t step_for(Scalar type, const Perturbation& movement) {
    const double places = std::ldexp(1.0, fraction_bits(type));
    return std::llround(size_of(type) == 2 ? movement.narrow_step * std::sqrt(places) : movement.step * places);
}

std::uint64_t scrambled(std::uint64_t bits) {
    bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93U;
    bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93U;
    return bits ^ (bits >> 32U);
}

/// Calls `use` with a zero of the unsigned type that is as wide.
auto with_word_of(Scalar type, const auto& use) {
    return size_of(type) == 2 ? use(std::uint16_t{}) : size_of(type) == 4 ? use(std::uint32_t{}) : use(std::uint64_t{});
}

template <class Word>
void move_words(const Word* from, Word* to, std::size_t begin, std::size_t end, Scalar type, std::uint64_t limit,
                const Perturbation movement) {
    constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
    const int fraction = fraction_bits(type);
    const std::int64_t step = step_for(type, movement);
    for (std::size_t index = begin; index < end; ++index) {
        const Word bits = from[index];
        const std::uint64_t magnitude = bits & static_cast<Word>(~sign);
        const std::uint64_t random = scrambled(movement.seed + index * 0x9e3779b97f4a7c15U);
        if (movement.kind == Perturbation::Kind::halved) {
            const std::uint64_t half =
                magnitude >> fraction > 1 ? magnitude - (std::uint64_t{1} << fraction) : magnitude / 2;
            to[index - begin] = static_cast<Word>(magnitude <= limit ? (bits & sign) | half : bits);
            continue;
        }
        std::int64_t change = 0;
        std::uint64_t reach = step;
        if (movement.kind == Perturbation::Kind::random) {
            change = (static_cast<std::int16_t>(random >> 16U) * step + 0x4000) >> 15;
        } else if (movement.kind == Perturbation::Kind::upward) {
            change = (bits & sign) != 0 ? -step : step;
        } else if (movement.kind == Perturbation::Kind::multiple) {
            // A number is perturbed only if every multiple of the step stays in range.
            change = (random % 2 == 0 ? step : -step) * movement.times;
            reach = 2 * step;
        } else if (movement.kind == Perturbation::Kind::truncated && type == Scalar::float32) {
            change = -static_cast<std::int64_t>(magnitude % (1U << 13U));
            reach = 0;
        }
        const bool symmetric = movement.kind == Perturbation::Kind::multiple;
        const std::uint64_t low = symmetric ? magnitude - reach : magnitude + std::min<std::int64_t>(change, 0);
        const std::uint64_t high = symmetric ? magnitude + reach : magnitude + std::max<std::int64_t>(change, 0);
        const bool stays = (random >> 32U & (movement.one_in - 1)) == 0 && low >> fraction == high >> fraction &&
                           high >> fraction != 0 && high <= limit;
        to[index - begin] = static_cast<Word>(stays ? bits + change : bits);
    }
}

} // namespace

PerturbableInputs::PerturbableInputs(Staged& staged) : staged_(staged) {
    const std::vector<Buffer>& buffers = staged.variant().buffers;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const Buffer& buffer = buffers[index];
        if (!buffer.initial || !is_floating(buffer.type)) {
            continue;
        }
        const std::shared_ptr<const std::byte> data = buffer.initial.map_read_only();
        bool whole = true;
        bool constant = true;
        std::uint64_t limit = 0;
        with_word_of(buffer.type, [&]<class Word>(Word) {
            const auto* words = reinterpret_cast<const Word*>(data.get());
            for (std::size_t element = 0; element < buffer.count; ++element) {
                if (const auto value = load_scalar<double>(words, buffer.type, element); std::isfinite(value)) {
                    // A mask such as -1e9 is a whole number too.
                    whole = whole && value == std::trunc(value);
                    constant = constant && words[element] == words[0];
                    limit = std::max<std::uint64_t>(limit, static_cast<Word>(words[element] << 1U) >> 1U);
                }
            }
        });
        if (!whole) {
            const std::vector<double> sample = sample_of(host_comparer(), data.get(), buffer.type, buffer.count);
            repeat_ = repeat_ || std::set(sample.begin(), sample.end()).size() * 32 <= sample.size();
            // A kernel may rely on the range of its data, but a constant fill defines no range.
            const std::uint64_t fraction_mask = (std::uint64_t{1} << fraction_bits(buffer.type)) - 1;
            inputs_[index] = {buffer.type, data, constant ? limit | fraction_mask : limit};
        }
    }
}

double PerturbableInputs::largest_step(const Perturbation& movement) const {
    double largest = 0;
    for (const auto& [index, input] : inputs_) {
        largest = std::max(largest, std::ldexp(step_for(input.type, movement), -fraction_bits(input.type)));
    }
    return largest;
}

void PerturbableInputs::read(std::size_t output, const Perturbation& movement, std::size_t begin, std::size_t count,
                             std::byte* to) const {
    const Input& input = inputs_.at(output);
    Perturbation own = movement;
    own.seed = scrambled(movement.seed << 32U | output);
    for_each_piece(count, upload_piece / 16, [&](std::size_t first, std::size_t end) {
        with_word_of(input.type, [&]<class Word>(Word) {
            move_words(reinterpret_cast<const Word*>(input.data.get()), reinterpret_cast<Word*>(to) + first,
                       begin + first, begin + end, input.type, input.limit, own);
        });
    });
}

void PerturbableInputs::upload(const Perturbation& movement) const {
    std::vector<std::uint64_t> piece;
    for (const auto& [index, input] : inputs_) {
        const std::size_t total = staged_.variant().buffers[index].count;
        const std::size_t size = size_of(input.type);
        for (std::size_t begin = 0; begin < total; begin += upload_piece) {
            const std::size_t count = std::min(upload_piece, total - begin);
            piece.resize(std::max(piece.size(), count * size / sizeof(std::uint64_t) + 1));
            read(index, movement, begin, count, reinterpret_cast<std::byte*>(piece.data()));
            staged_.device().copy(staged_.memory(index).data.get() + begin * size,
                                  reinterpret_cast<std::byte*>(piece.data()), count * size, 0);
            staged_.device().finish();
        }
    }
    staged_.mark_changed();
}

} // namespace gputune
