source: log_softmax.cu
kernel: log_softmax
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 96, COLUMNS: 500}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fast_math, right_other_form, right_reversed, bug_double_count, bug_dropped_term,
        bug_lost_tail, bug_off_by_one, bug_small_values_flushed, bug_ulp_bias_two, bug_unstable_form, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_two']
block: [64]
grid: [ROWS]
arguments:
  - {name: columns, type: int32, value: COLUMNS}
  - {name: x, type: T, size: ROWS * COLUMNS, fill: {normal: [-12, 6]}}
  - {name: y, type: T, size: ROWS * COLUMNS}
