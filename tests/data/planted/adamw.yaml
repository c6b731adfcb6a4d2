source: adamw.cu
kernel: adamw
x-types: [float, half, bfloat16]
constants: {T: float, N: 12007}
defines: {T: T}
parameters:
  WAY: [plain, right_fast_math, right_other_form, right_unfused, bug_dropped_term, bug_lost_tail, bug_low_precision,
        bug_off_by_one, bug_skipped_update, bug_small_values_flushed, bug_stale_value, bug_wrong_formula,
        bug_wrong_scale, bug_wrong_sign]
default: {WAY: plain}
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: step, type: int32, value: 20}
  - {name: rate, type: float, value: 1e-4}
  - {name: decay, type: float, value: 0.1}
  - {name: g, type: T, size: N, fill: "sin(i * i) * 10 ** (-1 - i % 31 / 10)"}
  - {name: m, type: float, size: N, fill: "0.3 * cos(3 * i * i) * 10 ** (-1 - i % 31 / 10)"}
  - {name: v, type: float, size: N, fill: "(0.02 + 0.01 * sin(7 * i)) * 100 ** (-1 - i % 31 / 10)"}
  - {name: w, type: float, size: N, fill: {normal: [0, 0.1]}}
reference: {kernel: adamw_reference}
