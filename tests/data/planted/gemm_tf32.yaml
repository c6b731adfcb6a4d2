source: gemm_tf32.cu
kernel: gemm_tf32
x-types: [float]
constants: {T: float, N: 64, K: 260}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_kahan, right_reversed, right_split, right_three_products, right_ties_to_even,
        bug_double_count, bug_dropped_term, bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed,
        bug_swapped_index, bug_wrong_scale]
default: {WAY: plain}
block: [128]
grid: [ceil(N * N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: depth, type: int32, value: K}
  - {name: a, type: T, size: N * K, fill: random}
  - {name: b, type: T, size: K * N, fill: random}
  - {name: c, type: T, size: N * N}
reference: {kernel: gemm_reference}
