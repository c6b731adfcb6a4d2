source: silu.cu
kernel: silu
x-types: [float, half, bfloat16]
constants: {T: float, N: 25001}
defines: {T: T}
parameters:
  WAY: [plain, right_by_sign, right_fast_math, right_half2, right_other_form, bug_double_count, bug_lost_tail,
        bug_low_precision, bug_skipped_update, bug_small_values_flushed, bug_ulp_bias_two, bug_wrong_formula,
        bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2', 'bug_ulp_bias_two']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: T, size: N, fill: {random: [-8, 8]}}
