source: sigmoid.cu
kernel: sigmoid
x-types: [float, half, bfloat16]
constants: {T: float, N: 10007}
defines: {T: T}
parameters:
  WAY: [plain, right_by_sign, right_fast_math, right_other_form, bug_clamped, bug_dropped_term, bug_lost_tail,
        bug_low_precision, bug_off_by_one, bug_small_values_flushed, bug_ulp_bias, bug_wrong_formula]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: T, size: N, fill: {random: [-25, 10]}}
  - {name: y, type: T, size: N}
reference: {kernel: sigmoid_reference}
