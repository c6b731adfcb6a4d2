#pragma once

namespace __gputune {

GPUTUNE_DEVICE unsigned __lane() {
    return __gputune_thread() & 31;
}

/// Any type, a word at a time.
template <class T>
__device__ T __shuffle(unsigned members, T value, unsigned source) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned& word : words) {
        word = __gputune_shuffle(members, word, source & 31);
    }
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}

template <class T, class Combine>
__device__ T combine_members(unsigned members, T value, T total, Combine combine) {
#pragma nounroll
    for (unsigned source = 0; source < 32; ++source) {
        const T other = __shuffle(members, value, source);
        total = members >> source & 1 ? combine(total, other, source) : total;
    }
    return total;
}

} // namespace __gputune

GPUTUNE_DEVICE unsigned __activemask() {
    return __gputune_ballot(0, true);
}
GPUTUNE_DEVICE void __syncwarp(unsigned members = ~0U) {
    __gputune_ballot(members, true);
}
GPUTUNE_DEVICE unsigned __ballot_sync(unsigned members, int vote) {
    return __gputune_ballot(members, vote) & members;
}
GPUTUNE_DEVICE int __any_sync(unsigned members, int vote) {
    return __ballot_sync(members, vote) != 0;
}
GPUTUNE_DEVICE int __all_sync(unsigned members, int vote) {
    return __ballot_sync(members, !vote) == 0;
}
GPUTUNE_DEVICE int __uni_sync(unsigned members, int vote) {
    return __all_sync(members, vote) | __all_sync(members, !vote);
}

template <class T>
GPUTUNE_DEVICE T __shfl_sync(unsigned members, T value, int source, int width = 32) {
    return __gputune::__shuffle(members, value, (__gputune::__lane() & ~(width - 1)) | (source & (width - 1)));
}
template <class T>
GPUTUNE_DEVICE T __shfl_up_sync(unsigned members, T value, unsigned delta, int width = 32) {
    const unsigned lane = __gputune::__lane();
    delta &= 31;
    return __gputune::__shuffle(members, value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T>
GPUTUNE_DEVICE T __shfl_down_sync(unsigned members, T value, unsigned delta, int width = 32) {
    const unsigned lane = __gputune::__lane();
    delta &= 31;
    return __gputune::__shuffle(members, value, (lane & (width - 1)) + delta < width ? lane + delta : lane);
}
template <class T>
GPUTUNE_DEVICE T __shfl_xor_sync(unsigned members, T value, int flipped, int width = 32) {
    const unsigned lane = __gputune::__lane();
    const unsigned source = lane ^ (flipped & 31);
    return __gputune::__shuffle(members, value, source <= (lane | (width - 1)) ? source : lane);
}

template <class T>
GPUTUNE_DEVICE unsigned __match_any_sync(unsigned members, T value) {
    unsigned long long key = 0;
    __builtin_memcpy(&key, &value, sizeof value);
    const auto note = [key](auto found, auto other, unsigned source) { return found | (other == key) << source; };
    return __gputune::combine_members(members, key, 0ULL, note) & members & __activemask();
}
template <class T>
GPUTUNE_DEVICE unsigned __match_all_sync(unsigned members, T value, int* all_same) {
    const unsigned matches = __match_any_sync(members, value);
    *all_same = matches == (members & __activemask());
    return *all_same ? members : 0;
}

#define GPUTUNE_REDUCE(name, T, identity, expression)                                                                  \
    GPUTUNE_DEVICE T __reduce_##name##_sync(unsigned members, T value) {                                               \
        const unsigned active = __activemask();                                                                        \
        return __gputune::combine_members<T>(members, value, identity, [active](T a, T b, unsigned source) {           \
            return active >> source & 1 ? (expression) : a;                                                            \
        });                                                                                                            \
    }
GPUTUNE_REDUCE(add, unsigned, 0, a + b)
GPUTUNE_REDUCE(min, unsigned, UINT_MAX, a < b ? a : b)
GPUTUNE_REDUCE(max, unsigned, 0, a > b ? a : b)
GPUTUNE_REDUCE(min, int, INT_MAX, a < b ? a : b)
GPUTUNE_REDUCE(max, int, INT_MIN, a > b ? a : b)
GPUTUNE_REDUCE(and, unsigned, UINT_MAX, a& b)
GPUTUNE_REDUCE(or, unsigned, 0, a | b)
GPUTUNE_REDUCE(xor, unsigned, 0, a ^ b)
#undef GPUTUNE_REDUCE
GPUTUNE_DEVICE int __reduce_add_sync(unsigned members, int value) {
    return __reduce_add_sync(members, unsigned(value));
}
