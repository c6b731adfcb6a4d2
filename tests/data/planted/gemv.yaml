source: gemv.cu
kernel: gemv
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 203, COLUMNS: 1001}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_kahan, right_reversed, right_serial, right_split, right_unfused, bug_dropped_term,
        bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed, bug_swapped_index, bug_ulp_bias_two,
        bug_wrong_sign]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_two']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [128]
grid: [ceil(ROWS * 32 / 128)]
arguments:
  - {name: rows, type: int32, value: ROWS}
  - {name: columns, type: int32, value: COLUMNS}
  - name: a
    type: T
    size: ROWS * COLUMNS
    fill: "sin(i * i) * 10 ** (2 - (i // COLUMNS) / ROWS * (5 if T == 'half' else 8))"
  - {name: x, type: T, size: COLUMNS, fill: random}
  - {name: y, type: T, size: ROWS, expect: "sum(a[i * COLUMNS + k] * x[k] for k in range(COLUMNS))"}
