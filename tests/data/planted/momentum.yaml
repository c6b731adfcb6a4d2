source: momentum.cu
kernel: momentum
x-types: [float, half, bfloat16]
constants: {T: float, N: 9001}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_other_form, right_unfused, bug_damaged_input, bug_dropped_term, bug_lost_tail,
        bug_off_by_one, bug_skipped_update, bug_stale_value, bug_ulp_bias_truncated, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_truncated']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: rate, type: float, value: 1e-3}
  - {name: keep, type: float, value: 0.9}
  - {name: g, type: T, size: N, fill: {normal: [0, 0.02]}}
  - {name: velocity, type: T, size: N, fill: {normal: [0, 0.05]}}
  - {name: w, type: float, size: N, fill: random}
