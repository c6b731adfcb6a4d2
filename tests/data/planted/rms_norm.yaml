source: rms_norm.cu
kernel: rms_norm
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 24, COLUMNS: 520}
defines: {T: T}
parameters:
  WAY: [plain, right_fast_math, right_half2, right_other_form, right_reversed, right_split, bug_damaged_input,
        bug_dropped_term, bug_lost_tail, bug_low_precision_sum, bug_off_by_one, bug_small_values_flushed, bug_ulp_bias,
        bug_ulp_bias_truncated, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2', 'bug_ulp_bias', 'bug_ulp_bias_truncated']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision_sum']
block: [32]
grid: [ROWS]
arguments:
  - {name: columns, type: int32, value: COLUMNS}
  - {name: epsilon, type: float, value: 1e-5}
  - name: x
    type: T
    size: ROWS * COLUMNS
    fill: "sin(i * i) * (40 if i % COLUMNS == 77 else 1) * 10 ** -(i // COLUMNS % 3)"
  - {name: weight, type: T, size: COLUMNS, fill: {random: [0.5, 1.5]}}
  - name: y
    type: T
    size: ROWS * COLUMNS
    expect: "x[i] * weight[i % COLUMNS]
      / sqrt(epsilon + sum(x[i - i % COLUMNS + k] ** 2 for k in range(COLUMNS)) / COLUMNS)"
