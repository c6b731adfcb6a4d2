source: softplus.cu
kernel: softplus
x-types: [float, half, bfloat16]
constants: {T: float, N: 16400}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fast_math, right_other_form, bug_dropped_term, bug_lost_tail,
        bug_small_values_flushed, bug_swapped_index, bug_ulp_bias_truncated, bug_unstable_form, bug_wrong_sign]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_truncated']
  # A half has no room for the digits that this loses.
  - T != 'half' or WAY != 'bug_unstable_form'
block: [256]
grid: [ceil(N / 256)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: T, size: N, fill: {random: [-22, 8]}}
  - {name: y, type: T, size: N, expect: "log(1 + exp(x[i])) if x[i] > -12 else exp(x[i]) - exp(2 * x[i]) / 2"}
