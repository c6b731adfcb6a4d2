source: geglu.cu
kernel: geglu
x-types: [float, half, bfloat16]
constants: {T: float, WIDTH: 343, N: 45 * WIDTH}
defines: {T: T}
parameters:
  WAY: [plain, right_fast_math, right_fma, right_half2, right_other_form, bug_clamped, bug_dropped_term, bug_lost_tail,
        bug_off_by_one, bug_swapped_index, bug_ulp_bias_truncated, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2', 'bug_ulp_bias_truncated']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: width, type: int32, value: WIDTH}
  - {name: x, type: T, size: 2 * N, fill: {normal: [0, 1.5]}}
  - {name: y, type: T, size: N}
