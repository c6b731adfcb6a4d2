source: gemm.cu
kernel: gemm
x-types: [float, half, bfloat16]
constants: {T: float, M: 50, N: 70, K: 515}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_kahan, right_reversed, right_split, right_unfused, bug_dropped_term,
        bug_dropped_term_one, bug_lost_tail, bug_low_precision, bug_low_precision_sum, bug_off_by_one,
        bug_skipped_update, bug_swapped_index, bug_ulp_bias, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [128]
grid: [ceil(M * N / 128)]
arguments:
  - {name: m, type: int32, value: M}
  - {name: n, type: int32, value: N}
  - {name: depth, type: int32, value: K}
  - {name: alpha, type: float, value: 0.75}
  - {name: beta, type: float, value: 0.5}
  - {name: a, type: T, size: M * K, fill: random}
  - {name: b, type: T, size: K * N, fill: random}
  - {name: c, type: T, size: M * N, fill: random}
reference: {kernel: gemm_reference}
