// The parts of CUB's interface that kernels use most: reducing and scanning over a warp or a block, and loading and
// storing a block's items. The choice of algorithm is accepted and has no effect, except where it changes the layout.
#pragma once

namespace cub {

// clang-format off
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm { BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE,
                          BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED };
enum BlockStoreAlgorithm { BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE,
                           BLOCK_STORE_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED };
// clang-format on

#define GPUTUNE_OPERATION(name, expression)                                                                            \
    struct name {                                                                                                      \
        template <class _T>                                                                                            \
        __device__ _T operator()(const _T& __a, const _T& __b) const {                                                 \
            return expression;                                                                                         \
        }                                                                                                              \
    };
GPUTUNE_OPERATION(Sum, __a + __b)
GPUTUNE_OPERATION(Min, __b < __a ? __b : __a)
GPUTUNE_OPERATION(Max, __a < __b ? __b : __a)
#undef GPUTUNE_OPERATION

template <class _T, int _Width = 32>
class WarpScan {
    static_assert((_Width & (_Width - 1)) == 0, "the CPU device's CUB needs a warp size that is a power of two");

public:
    struct TempStorage {};
    __device__ explicit WarpScan(TempStorage&) {}

    static __device__ unsigned __rank() { return __gputune::__lane() % _Width; }
    static __device__ unsigned __members() { return ~0U >> (32 - _Width) << (__gputune::__lane() - __rank()); }
    static __device__ _T Broadcast(_T __value, unsigned __source) {
        return __shfl_sync(__members(), __value, __source, _Width);
    }

    template <class _Operation>
    static __device__ void InclusiveScan(_T __value, _T& __result, _Operation __operation) {
#pragma unroll
        for (unsigned __by = 1; __by < _Width; __by *= 2) {
            const _T __earlier = __shfl_up_sync(__members(), __value, __by, _Width);
            __value = __rank() >= __by ? __operation(__earlier, __value) : __value;
        }
        __result = __value;
    }
    template <class _Operation>
    static __device__ void ExclusiveScan(_T __value, _T& __result, _T __initial, _Operation __operation) {
        InclusiveScan(__value, __value, __operation);
        __value = __shfl_up_sync(__members(), __value, 1, _Width);
        __result = __rank() == 0 ? __initial : __operation(__initial, __value);
    }
    static __device__ void InclusiveSum(_T __value, _T& __result) { InclusiveScan(__value, __result, cub::Sum()); }
    static __device__ void ExclusiveSum(_T __value, _T& __result) {
        ExclusiveScan(__value, __result, _T(), cub::Sum());
    }
    static __device__ void InclusiveSum(_T __value, _T& __result, _T& __total) {
        InclusiveSum(__value, __result);
        __total = Broadcast(__result, _Width - 1);
    }
    static __device__ void ExclusiveSum(_T __value, _T& __result, _T& __total) {
        ExclusiveSum(__value, __result);
        __total = Broadcast(__result + __value, _Width - 1);
    }
};

template <class _T, int _Width = 32>
class WarpReduce {
public:
    struct TempStorage {};
    __device__ explicit WarpReduce(TempStorage&) {}

    template <class _Operation>
    static __device__ _T Reduce(_T __value, _Operation __operation, int __valid = _Width) {
        WarpScan<_T, _Width>::InclusiveScan(__value, __value, __operation);
        return WarpScan<_T, _Width>::Broadcast(__value, min(__valid, _Width) - 1);
    }
    static __device__ _T Sum(_T __value, int __valid = _Width) { return Reduce(__value, cub::Sum(), __valid); }
};

template <class _T, int _X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int _Y = 1, int _Z = 1>
class BlockScan {
    static constexpr int __threads = _X * _Y * _Z;

public:
    /// Bytes, since a __shared__ variable cannot have a constructor.
    struct TempStorage {
        alignas(_T) char __bytes[(__threads + 31) / 32 * sizeof(_T)];
    };
    __device__ explicit BlockScan(TempStorage& __storage) : __warps(reinterpret_cast<_T*>(&__storage)) {}
    __device__ BlockScan() {
        __shared__ TempStorage __storage;
        __warps = reinterpret_cast<_T*>(&__storage);
    }

    /// Sets `__before` to the join of all earlier threads' values, except in thread 0, and returns that of the first
    /// `__valid`.
    template <class _Operation>
    __device__ _T __scan(_T __value, _T& __before, _Operation __operation, int __valid = __threads) {
        const int __self = __gputune_thread();
        WarpScan<_T>::InclusiveScan(__value, __value, __operation);
        if (__self < __valid && (__self % 32 == 31 || __self == __valid - 1)) {
            __warps[__self / 32] = __value;
        }
        __syncthreads();
        __before = __shfl_up_sync(~0U, __value, 1);
        _T __total = __warps[0];
        for (int __warp = 1; __warp * 32 < __valid; ++__warp) {
            if (__warp == __self / 32) {
                __before = __self % 32 == 0 ? __total : __operation(__total, __before);
            }
            __total = __operation(__total, __warps[__warp]);
        }
        return __total;
    }

    template <int _Count, class _Operation>
    __device__ void InclusiveScan(_T (&__values)[_Count], _T (&__results)[_Count], _Operation __operation,
                                  _T& __total) {
        _T __running;
        __total = __scan(__join(__values, __operation), __running, __operation);
        for (int __item = 0; __item < _Count; ++__item) {
            const bool __first = __item == 0 && __gputune_thread() == 0;
            __results[__item] = __running = __first ? __values[0] : __operation(__running, __values[__item]);
        }
    }
    template <int _Count, class _Operation>
    __device__ void ExclusiveScan(_T (&__values)[_Count], _T (&__results)[_Count], _T __initial, _Operation __operation,
                                  _T& __total) {
        _T __running;
        __total = __scan(__join(__values, __operation), __running, __operation);
        __running = __gputune_thread() == 0 ? __initial : __operation(__initial, __running);
        for (int __item = 0; __item < _Count; ++__item) {
            const _T __next = __operation(__running, __values[__item]);
            __results[__item] = __running;
            __running = __next;
        }
    }

    template <class _Operation>
    __device__ void InclusiveScan(_T __value, _T& __result, _Operation __operation, _T& __total) {
        InclusiveScan(__one(__value), __one(__result), __operation, __total);
    }
    template <class _Operation>
    __device__ void ExclusiveScan(_T __value, _T& __result, _T __initial, _Operation __operation, _T& __total) {
        ExclusiveScan(__one(__value), __one(__result), __initial, __operation, __total);
    }
    template <class _In, class _Out, class _Operation>
    __device__ void InclusiveScan(_In&& __values, _Out& __results, _Operation __operation) {
        InclusiveScan(__values, __results, __operation, __unused);
    }
    template <class _In, class _Out, class _Operation>
    __device__ void ExclusiveScan(_In&& __values, _Out& __results, _T __initial, _Operation __operation) {
        ExclusiveScan(__values, __results, __initial, __operation, __unused);
    }
    template <class _In, class _Out, class... _Total>
    __device__ void InclusiveSum(_In&& __values, _Out& __results, _Total&... __total) {
        InclusiveScan(__values, __results, cub::Sum(), __total...);
    }
    template <class _In, class _Out, class... _Total>
    __device__ void ExclusiveSum(_In&& __values, _Out& __results, _Total&... __total) {
        ExclusiveScan(__values, __results, _T(), cub::Sum(), __total...);
    }

    template <int _Count, class _Operation>
    static __device__ _T __join(_T (&__values)[_Count], _Operation __operation) {
        _T __total = __values[0];
        for (int __item = 1; __item < _Count; ++__item) {
            __total = __operation(__total, __values[__item]);
        }
        return __total;
    }

private:
    static __device__ auto& __one(_T& __value) { return reinterpret_cast<_T(&)[1]>(__value); }

    _T* __warps;
    _T __unused;
};

template <class _T, int _X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int _Y = 1, int _Z = 1>
class BlockReduce : BlockScan<_T, _X, BLOCK_SCAN_RAKING, _Y, _Z> {
    using _Scan = BlockScan<_T, _X, BLOCK_SCAN_RAKING, _Y, _Z>;

public:
    using _Scan::_Scan;
    using typename _Scan::TempStorage;

    template <class _Operation>
    __device__ _T Reduce(_T __value, _Operation __operation, int __valid = _X * _Y * _Z) {
        _T __before;
        return this->__scan(__value, __before, __operation, min(__valid, _X * _Y * _Z));
    }
    template <int _Count, class _Operation>
    __device__ _T Reduce(_T (&__values)[_Count], _Operation __operation) {
        return Reduce(_Scan::__join(__values, __operation), __operation);
    }
    template <class _In, class... _Valid>
    __device__ _T Sum(_In&& __values, _Valid... __valid) {
        return Reduce(__values, cub::Sum(), __valid...);
    }
};

template <int _Threads, int _Count, bool _Striped>
struct __item_layout {
    struct TempStorage {};
    __item_layout() = default;
    __device__ explicit __item_layout(TempStorage&) {}
    static __device__ int __place(int __item) {
        return _Striped ? __item * _Threads + __gputune_thread() : __gputune_thread() * _Count + __item;
    }
};

template <class _T, int _X, int _Count, BlockLoadAlgorithm _How = BLOCK_LOAD_DIRECT, int _Y = 1, int _Z = 1>
struct BlockLoad : __item_layout<_X * _Y * _Z, _Count, _How == BLOCK_LOAD_STRIPED> {
    using BlockLoad::__item_layout::__item_layout;

    template <class _Iterator, class... _Default>
    __device__ void Load(_Iterator __from, _T (&__items)[_Count], int __valid = INT_MAX, _Default... __otherwise) {
#pragma unroll
        for (int __item = 0; __item < _Count; ++__item) {
            ((__items[__item] = __otherwise), ...);
            if (this->__place(__item) < __valid) {
                __items[__item] = __from[this->__place(__item)];
            }
        }
    }
};

template <class _T, int _X, int _Count, BlockStoreAlgorithm _How = BLOCK_STORE_DIRECT, int _Y = 1, int _Z = 1>
struct BlockStore : __item_layout<_X * _Y * _Z, _Count, _How == BLOCK_STORE_STRIPED> {
    using BlockStore::__item_layout::__item_layout;

    template <class _Iterator>
    __device__ void Store(_Iterator __to, _T (&__items)[_Count], int __valid = INT_MAX) {
#pragma unroll
        for (int __item = 0; __item < _Count; ++__item) {
            if (this->__place(__item) < __valid) {
                __to[this->__place(__item)] = __items[__item];
            }
        }
    }
};

} // namespace cub
