source: spmv.cu
kernel: spmv
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 700, ENTRIES: sum(k * 37 % 127 for k in range(ROWS))}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_reversed, right_serial, right_unfused, bug_clamped, bug_double_count, bug_lost_tail,
        bug_low_precision_sum, bug_off_by_one, bug_skipped_update, bug_small_values_flushed, bug_swapped_index,
        bug_ulp_bias]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias']
block: [128]
grid: [ceil(ROWS * 32 / 128)]
arguments:
  - {name: rows, type: int32, value: ROWS}
  - {name: starts, type: int32, size: ROWS + 1, fill: "sum(k * 37 % 127 for k in range(ROWS) if k < i)"}
  - {name: columns, type: int32, size: ENTRIES, fill: {random: [0, ROWS - 1]}}
  - {name: values, type: T, size: ENTRIES, fill: random}
  - {name: x, type: T, size: ROWS, fill: random}
  - {name: y, type: T, size: ROWS}
