source: layer_norm.cu
kernel: layer_norm
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 48, COLUMNS: 300}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fast_math, right_half2, right_one_pass, right_other_form, right_reversed,
        right_unfused, bug_dropped_term, bug_dropped_term_one, bug_lost_tail, bug_low_precision, bug_off_by_one,
        bug_swapped_index, bug_ulp_bias, bug_wrong_formula, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2', 'bug_ulp_bias']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [64]
grid: [ROWS]
arguments:
  - {name: columns, type: int32, value: COLUMNS}
  - {name: epsilon, type: float, value: 1e-5}
  - {name: x, type: T, size: ROWS * COLUMNS, fill: "(0.3 + sin(i * i)) * 10 ** (1 - i // COLUMNS % 4)"}
  - {name: weight, type: T, size: COLUMNS, fill: {random: [0.5, 1.5]}}
  - {name: bias, type: T, size: COLUMNS, fill: {normal: [0, 0.2]}}
  - {name: y, type: T, size: ROWS * COLUMNS}
reference:
  kernel: layer_norm_reference
  block: [1]
  grid: [ROWS]
  arguments: [columns, epsilon, x, weight, bias, {name: y, type: float}]
