// Enough for a file with tensor-core kernels to compile, so that its other kernels can run.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
using tf32 = float;
}

template <class _Use, int _M, int _N, int _K, class _T, class _Layout = void>
struct fragment {
    enum { num_elements = 8 };
    _T x[num_elements];
};

#define GPUTUNE_TENSOR(name)                                                                                           \
    template <class... _Arguments>                                                                                     \
    GPUTUNE_DEVICE float name(_Arguments&&...) {                                                                       \
        return __gputune_refuse("tensor cores (wmma::" #name ")"), 0;                                                  \
    }
GPUTUNE_TENSOR(fill_fragment)
GPUTUNE_TENSOR(load_matrix_sync)
GPUTUNE_TENSOR(store_matrix_sync)
GPUTUNE_TENSOR(mma_sync)
GPUTUNE_TENSOR(__float_to_tf32)
#undef GPUTUNE_TENSOR

} // namespace nvcuda::wmma
