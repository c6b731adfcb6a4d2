source: gradient_norm.cu
kernel: gradient_norm
x-types: [float, half, bfloat16]
constants: {T: float, N: 3001}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fast_math, right_other_form, right_reversed, right_serial, bug_dropped_term,
        bug_lost_tail, bug_low_precision, bug_off_by_one, bug_skipped_update, bug_wrong_formula, bug_wrong_scale]
default: {WAY: plain}
block: [128]
grid: [1]
arguments:
  - {name: n, type: int32, value: N}
  - {name: unscale, type: float, value: 1e-3}
  - {name: scaled, type: T, size: N, fill: {normal: [0, 0.3]}}
  - {name: gradients, type: float, size: N}
  - {name: copy, value: null}
# What the benchmark passes in place of the null pointer when it saves the outputs.
x-observer: {name: copy, type: float, size: 1}
