#include "profiler/verify/mismatch.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <algorithm>

namespace gputune {
namespace {

/// Maps a number's bits to an unsigned key with the same order. The inverse takes the sign from the key's top bit.
template <class Word>
Word to_key(Word bits, Scalar type, bool undo) {
    constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
    const bool negative = ((bits & sign) != 0) != undo;
    return is_floating(type) && negative ? ~bits : type <= Scalar::int64 || is_floating(type) ? bits ^ sign : bits;
}

template <class Word>
void sort_vectors(std::span<Word> words, std::size_t lanes) {
    if (lanes == 1) {
        boost::sort::spreadsort::integer_sort(words.begin(), words.end());
        return;
    }
    std::vector<std::array<Word, 4>> vectors(words.size() / lanes);
    for (std::size_t index = 0; index < vectors.size(); ++index) {
        std::ranges::copy(words.subspan(index * lanes, lanes), vectors[index].begin());
    }
    std::ranges::sort(vectors);
    for (std::size_t index = 0; index < vectors.size(); ++index) {
        std::copy_n(vectors[index].begin(), lanes, &words[index * lanes]);
    }
}

template <class Word>
DeviceData sort_as(Comparer& device, const DeviceArray& array, std::uint8_t poison, std::size_t unwritten) {
    const auto words = std::make_shared<std::vector<Word>>(array.count);
    device.copy(reinterpret_cast<std::byte*>(words->data()), array.data, array.count * sizeof(Word), 0);
    device.finish();
    const auto poisoned = static_cast<Word>(poison * 0x0101010101010101U);
    std::size_t kept = 0;
    for (std::size_t first = 0; first < array.count; first += array.lanes) {
        const std::span vector = std::span(*words).subspan(first, array.lanes);
        if (unwritten >= array.lanes && std::ranges::count(vector, poisoned) == std::ssize(vector)) {
            unwritten -= array.lanes;
            continue;
        }
        for (const Word bits : vector) {
            (*words)[kept++] = to_key(bits, array.type, false);
        }
    }
    sort_vectors(std::span(*words).first(kept), array.lanes);
    for (std::size_t index = 0; index < array.count; ++index) {
        (*words)[index] = index < kept ? to_key((*words)[index], array.type, true) : poisoned;
    }
    return {words, reinterpret_cast<const std::byte*>(words->data())};
}

} // namespace

DeviceData sorted_copy(Comparer& device, const DeviceArray& array, std::uint8_t poison, std::size_t unwritten) {
    switch (size_of(array.type)) {
    case 1: return sort_as<std::uint8_t>(device, array, poison, unwritten);
    case 2: return sort_as<std::uint16_t>(device, array, poison, unwritten);
    case 4: return sort_as<std::uint32_t>(device, array, poison, unwritten);
    default: return sort_as<std::uint64_t>(device, array, poison, unwritten);
    }
}

} // namespace gputune
