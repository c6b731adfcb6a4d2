source: decay.cu
kernel: decay
x-types: [float, half, bfloat16]
constants: {T: float, N: 8191}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fast_math, right_other_form, bug_clamped, bug_damaged_input, bug_dropped_term,
        bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed, bug_ulp_bias_two, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_two']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: rate, type: float, value: "0.15 if T == 'half' else 0.7"}
  - {name: amount, type: T, size: N, fill: {random: [1, 10]}}
  - {name: time, type: T, size: N, fill: {random: [0, 100]}}
  - {name: y, type: T, size: N, expect: "amount[i] * exp(-rate * time[i])"}
