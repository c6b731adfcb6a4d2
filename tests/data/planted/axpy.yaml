source: axpy.cu
kernel: axpy
x-types: [float, half, bfloat16]
constants: {T: float, N: 65541}
defines: {T: T}
parameters:
  WAY: [plain, right_half2, right_half2_unfused, right_unfused, bug_damaged_input, bug_lost_tail, bug_low_precision,
        bug_off_by_one, bug_skipped_update, bug_swapped_index, bug_ulp_bias, bug_ulp_bias_two, bug_wrong_sign]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2', 'right_half2_unfused', 'bug_ulp_bias', 'bug_ulp_bias_two']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [256]
grid: [ceil(N / 256)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: a, type: float, value: 0.3}
  - {name: x, type: T, size: N, fill: random}
  - {name: y, type: T, size: N, fill: random, expect: "a * x[i] + y[i]"}
