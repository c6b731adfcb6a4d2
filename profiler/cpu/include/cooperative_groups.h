// Blocks, tiles of a warp and coalesced groups. The user's macros are in force by now, hence the reserved names.
#pragma once

namespace cooperative_groups {

class thread_block;

/// The whole block, or some lanes of one warp.
class thread_group {
public:
    __device__ void sync() const { __lanes == 0 ? __syncthreads() : __syncwarp(__lanes); }
    __device__ unsigned size() const { return __size; }
    __device__ unsigned num_threads() const { return __size; }
    __device__ unsigned thread_rank() const { return __rank; }

    /// Zero for the whole block.
    unsigned __lanes;
    unsigned __size;
    unsigned __rank;
};

class thread_block : public thread_group {
public:
    static __device__ void sync() { __syncthreads(); }
    static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    static __device__ unsigned num_threads() { return size(); }
    static __device__ unsigned thread_rank() { return __gputune_thread(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 group_dim() { return blockDim; }
    static __device__ dim3 dim_threads() { return blockDim; }
};

GPUTUNE_DEVICE thread_block this_thread_block() {
    return {{0, thread_block::size(), thread_block::thread_rank()}};
}

class grid_group {
public:
    static __device__ void sync() { __gputune_refuse("grid-wide synchronisation (grid_group::sync)"); }
    static __device__ bool is_valid() { return true; }
    static __device__ unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long block_rank() {
        return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __device__ unsigned long long size() { return num_blocks() * thread_block::size(); }
    static __device__ unsigned long long num_threads() { return size(); }
    static __device__ unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ dim3 group_dim() { return gridDim; }
    static __device__ dim3 dim_blocks() { return gridDim; }
};

GPUTUNE_DEVICE grid_group this_grid() {
    return {};
}

/// What tiles and coalesced groups share. `_Group` says which lane has each rank, and packs masks by rank.
template <class _Group>
class __warp_group : public thread_group {
public:
    __device__ void sync() const { __syncwarp(__lanes); }
    __device__ unsigned meta_group_rank() const { return __group_rank; }
    __device__ unsigned meta_group_size() const { return __group_count; }
    __device__ int any(int __vote) const { return __any_sync(__lanes, __vote); }
    __device__ int all(int __vote) const { return __all_sync(__lanes, __vote); }
    __device__ unsigned ballot(int __vote) const { return __self().__by_rank(__ballot_sync(__lanes, __vote)); }

    template <class _T>
    __device__ _T shfl(_T __value, unsigned __source) const {
        return __gputune::__shuffle(__lanes, __value, __self().__lane_of(__source % __size));
    }
    template <class _T>
    __device__ _T shfl_up(_T __value, unsigned __by) const {
        return shfl(__value, __rank >= __by ? __rank - __by : __rank);
    }
    template <class _T>
    __device__ _T shfl_down(_T __value, unsigned __by) const {
        return shfl(__value, __rank + __by < __size ? __rank + __by : __rank);
    }
    template <class _T>
    __device__ unsigned match_any(_T __value) const {
        return __self().__by_rank(__match_any_sync(__lanes, __value));
    }
    template <class _T>
    __device__ unsigned match_all(_T __value, int& __same) const {
        return __self().__by_rank(__match_all_sync(__lanes, __value, &__same));
    }

    unsigned __group_rank;
    unsigned __group_count;

private:
    __device__ const _Group& __self() const { return static_cast<const _Group&>(*this); }
};

GPUTUNE_DEVICE unsigned __tile_lanes(unsigned __size) {
    return ~0U >> (32 - __size) << (__gputune::__lane() & ~(__size - 1));
}

template <unsigned _Size, class _Parent = void>
class thread_block_tile : public __warp_group<thread_block_tile<_Size>> {
    static_assert(_Size <= 32, "the CPU device cannot run tiles of more than one warp");

public:
    thread_block_tile() = default;
    template <class _Other>
    __device__ thread_block_tile(const thread_block_tile<_Size, _Other>& __other)
        : __warp_group<thread_block_tile<_Size>>(__other) {}

    static constexpr unsigned size() { return _Size; }
    static constexpr unsigned num_threads() { return _Size; }
    template <class _T>
    __device__ _T shfl_xor(_T __value, unsigned __flipped) const {
        return __shfl_xor_sync(this->__lanes, __value, __flipped, _Size);
    }

    static __device__ unsigned __lane_of(unsigned __rank) { return (__gputune::__lane() & ~(_Size - 1)) + __rank; }
    static __device__ unsigned __by_rank(unsigned __bits) { return __bits >> __lane_of(0); }
};

class coalesced_group : public __warp_group<coalesced_group> {
public:
    __device__ explicit coalesced_group(unsigned __members, unsigned __which = 0, unsigned __count = 1)
        : __warp_group{
              {__members, unsigned(__popc(__members)), unsigned(__popc(__members & ((1U << __gputune::__lane()) - 1)))},
              __which,
              __count} {}

    __device__ unsigned __lane_of(unsigned __rank) const { return __fns(__lanes, 0, __rank + 1); }
    __device__ unsigned __by_rank(unsigned __bits) const {
        unsigned __packed = 0;
        for (unsigned __left = __lanes, __place = 0; __left != 0; __left &= __left - 1, ++__place) {
            __packed |= unsigned((__bits & __left & -__left) != 0) << __place;
        }
        return __packed;
    }
};

GPUTUNE_DEVICE coalesced_group coalesced_threads() {
    return coalesced_group(__activemask());
}

template <unsigned _Size, class _Parent>
GPUTUNE_DEVICE thread_block_tile<_Size, _Parent> tiled_partition(const _Parent& __parent) {
    thread_block_tile<_Size, _Parent> __tile;
    __tile.__lanes = __tile_lanes(_Size);
    __tile.__size = _Size;
    __tile.__rank = __parent.thread_rank() % _Size;
    __tile.__group_rank = __parent.thread_rank() / _Size;
    __tile.__group_count = (__parent.size() + _Size - 1) / _Size;
    return __tile;
}

GPUTUNE_DEVICE thread_group tiled_partition(const thread_group& __parent, unsigned __size) {
    assert(__size <= 32 && (__size & (__size - 1)) == 0);
    return {__tile_lanes(__size), __size, __parent.thread_rank() % __size};
}

GPUTUNE_DEVICE coalesced_group tiled_partition(const coalesced_group& __parent, unsigned __size) {
    const unsigned __which = __parent.thread_rank() / __size;
    return coalesced_group(__match_any_sync(__parent.__lanes, __which), __which,
                           (__parent.size() + __size - 1) / __size);
}

GPUTUNE_DEVICE thread_block_tile<1> this_thread() {
    return tiled_partition<1>(this_thread_block());
}

template <class _Group, class _Label>
GPUTUNE_DEVICE coalesced_group labeled_partition(const _Group& __group, _Label __label) {
    return coalesced_group(__match_any_sync(__group.__lanes, __label));
}
template <class _Group>
GPUTUNE_DEVICE coalesced_group binary_partition(const _Group& __group, bool __side) {
    const unsigned __yes = __ballot_sync(__group.__lanes, __side);
    return coalesced_group(__side ? __yes : __group.__lanes & ~__yes, __side, 2);
}

template <class _Group>
GPUTUNE_DEVICE void sync(const _Group& __group) {
    __group.sync();
}

#define GPUTUNE_OPERATION(name, expression)                                                                            \
    template <class _T>                                                                                                \
    struct name {                                                                                                      \
        __device__ _T operator()(_T __a, _T __b) const {                                                               \
            return expression;                                                                                         \
        }                                                                                                              \
    };
GPUTUNE_OPERATION(plus, __a + __b)
GPUTUNE_OPERATION(less, __b < __a ? __b : __a)
GPUTUNE_OPERATION(greater, __a < __b ? __b : __a)
GPUTUNE_OPERATION(bit_and, __a& __b)
GPUTUNE_OPERATION(bit_or, __a | __b)
GPUTUNE_OPERATION(bit_xor, __a ^ __b)
#undef GPUTUNE_OPERATION

template <class _Group, class _T, class _Operation = plus<_T>>
GPUTUNE_DEVICE _T inclusive_scan(const _Group& __group, _T __value, _Operation __operation = {}) {
    for (unsigned __by = 1; __by < __group.size(); __by *= 2) {
        const _T __earlier = __group.shfl_up(__value, __by);
        __value = __group.thread_rank() >= __by ? __operation(__earlier, __value) : __value;
    }
    return __value;
}

template <class _Group, class _T, class _Operation = plus<_T>>
GPUTUNE_DEVICE _T exclusive_scan(const _Group& __group, _T __value, _Operation __operation = {}) {
    const _T __earlier = __group.shfl_up(inclusive_scan(__group, __value, __operation), 1);
    return __group.thread_rank() == 0 ? _T() : __earlier;
}

template <class _Group, class _T, class _Operation>
GPUTUNE_DEVICE _T reduce(const _Group& __group, _T __value, _Operation __operation) {
    return __group.shfl(inclusive_scan(__group, __value, __operation), __group.size() - 1);
}

} // namespace cooperative_groups
