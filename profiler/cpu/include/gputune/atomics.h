#pragma once

namespace __gputune {

template <class T>
__device__ T compare_and_swap(T* address, T expected, T value) {
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

template <class T>
__device__ T exchange(T* address, T value) {
    T old;
    __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED);
    return old;
}

/// For what the processor has no single instruction for.
template <class T, class Change>
__device__ T __update(T* address, Change change) {
    T old = *address;
    while (!__atomic_compare_exchange_n(address, &old, change(old), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return old;
}

} // namespace __gputune

// Overloads and not templates, as in CUDA, so that a program may add its own for other types.
#define GPUTUNE_FETCH(name, operation, T)                                                                              \
    GPUTUNE_DEVICE T name(T* address, T value) {                                                                       \
        return __atomic_fetch_##operation(address, value, __ATOMIC_RELAXED);                                           \
    }
#define GPUTUNE_SWAP(name, T)                                                                                          \
    GPUTUNE_DEVICE T name(T* address, T value) {                                                                       \
        return __gputune::exchange(address, value);                                                                    \
    }
#define GPUTUNE_CAS(name, T)                                                                                           \
    GPUTUNE_DEVICE T name(T* address, T expected, T value) {                                                           \
        return __gputune::compare_and_swap(address, expected, value);                                                  \
    }
#define GPUTUNE_INTEGER_ATOMICS(T)                                                                                     \
    GPUTUNE_FETCH(atomicAdd, add, T)                                                                                   \
    GPUTUNE_FETCH(atomicSub, sub, T)                                                                                   \
    GPUTUNE_FETCH(atomicMin, min, T)                                                                                   \
    GPUTUNE_FETCH(atomicMax, max, T)                                                                                   \
    GPUTUNE_FETCH(atomicAnd, and, T)                                                                                   \
    GPUTUNE_FETCH(atomicOr, or, T)                                                                                     \
    GPUTUNE_FETCH(atomicXor, xor, T)                                                                                   \
    GPUTUNE_SWAP(atomicExch, T)                                                                                        \
    GPUTUNE_CAS(atomicCAS, T)

GPUTUNE_INTEGER_ATOMICS(int)
GPUTUNE_INTEGER_ATOMICS(unsigned)
GPUTUNE_INTEGER_ATOMICS(unsigned long long)
GPUTUNE_FETCH(atomicMin, min, long long)
GPUTUNE_FETCH(atomicMax, max, long long)
GPUTUNE_FETCH(atomicAnd, and, long long)
GPUTUNE_FETCH(atomicOr, or, long long)
GPUTUNE_FETCH(atomicXor, xor, long long)
GPUTUNE_FETCH(atomicAdd, add, float)
GPUTUNE_FETCH(atomicAdd, add, double)
GPUTUNE_SWAP(atomicExch, float)
GPUTUNE_CAS(atomicCAS, unsigned short)
#undef GPUTUNE_INTEGER_ATOMICS
#undef GPUTUNE_CAS
#undef GPUTUNE_SWAP
#undef GPUTUNE_FETCH

GPUTUNE_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
    return __nvvm_atom_inc_gen_ui(address, limit);
}
GPUTUNE_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
    return __nvvm_atom_dec_gen_ui(address, limit);
}

#define GPUTUNE_SCOPES(name)                                                                                           \
    template <class T, class... Values>                                                                                \
    GPUTUNE_DEVICE T name##_block(T* address, Values... values) {                                                      \
        return name(address, values...);                                                                               \
    }                                                                                                                  \
    template <class T, class... Values>                                                                                \
    GPUTUNE_DEVICE T name##_system(T* address, Values... values) {                                                     \
        return name(address, values...);                                                                               \
    }
GPUTUNE_SCOPES(atomicAdd)
GPUTUNE_SCOPES(atomicSub)
GPUTUNE_SCOPES(atomicMin)
GPUTUNE_SCOPES(atomicMax)
GPUTUNE_SCOPES(atomicAnd)
GPUTUNE_SCOPES(atomicOr)
GPUTUNE_SCOPES(atomicXor)
GPUTUNE_SCOPES(atomicInc)
GPUTUNE_SCOPES(atomicDec)
GPUTUNE_SCOPES(atomicExch)
GPUTUNE_SCOPES(atomicCAS)
#undef GPUTUNE_SCOPES

GPUTUNE_DEVICE void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
GPUTUNE_DEVICE void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
GPUTUNE_DEVICE void __threadfence_system() {
    __threadfence();
}

GPUTUNE_DEVICE int __syncthreads_count(int vote) {
    __shared__ int votes;
    __syncthreads();
    votes = 0;
    __syncthreads();
    atomicAdd(&votes, vote != 0);
    __syncthreads();
    return votes;
}
GPUTUNE_DEVICE int __syncthreads_or(int vote) {
    return __syncthreads_count(vote) != 0;
}
GPUTUNE_DEVICE int __syncthreads_and(int vote) {
    return __syncthreads_count(!vote) == 0;
}
