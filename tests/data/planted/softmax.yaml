source: softmax.cu
kernel: softmax
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 64, COLUMNS: 333}
defines: {T: T}
parameters:
  WAY: [plain, right_fast_math, right_online, right_other_form, right_reversed, bug_clamped, bug_damaged_input,
        bug_dropped_term, bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed, bug_stale_value,
        bug_ulp_bias, bug_ulp_bias_truncated, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias', 'bug_ulp_bias_truncated']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [32]
grid: [ROWS]
arguments:
  - {name: columns, type: int32, value: COLUMNS}
  - {name: x, type: T, size: ROWS * COLUMNS, fill: {random: [-20, 20]}}
  - {name: y, type: T, size: ROWS * COLUMNS}
reference: {kernel: softmax_reference, block: [1], grid: [ROWS]}
