source: gemm_narrow.cu
kernel: gemm_narrow
x-types: [half, bfloat16]
constants: {T: half, N: 60, K: 68}
defines: {T: T}
parameters:
  WAY: [plain, right_half2, right_other_form, right_reversed, right_unfused, bug_dropped_term, bug_lost_tail,
        bug_off_by_one, bug_skipped_update, bug_stale_value, bug_swapped_index, bug_wrong_scale]
default: {WAY: plain}
block: [128]
grid: [ceil(N * N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: depth, type: int32, value: K}
  - {name: a, type: T, size: N * K, fill: random}
  - {name: b, type: T, size: K * N, fill: random}
  - {name: bias, type: T, size: N, fill: random}
  - {name: c, type: T, size: N * N}
