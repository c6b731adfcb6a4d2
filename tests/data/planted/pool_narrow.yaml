source: pool_narrow.cu
kernel: pool_narrow
x-types: [half, bfloat16]
constants: {T: half, ROWS: 49, COLUMNS: 2000}
defines: {T: T}
parameters:
  WAY: [plain, right_half2, right_other_form, right_reversed, bug_damaged_input, bug_double_count, bug_lost_tail,
        bug_off_by_one, bug_small_values_flushed, bug_swapped_index, bug_wrong_scale]
default: {WAY: plain}
block: [128]
grid: [ceil(COLUMNS / 128)]
arguments:
  - {name: rows, type: int32, value: ROWS}
  - {name: columns, type: int32, value: COLUMNS}
  - {name: x, type: T, size: ROWS * COLUMNS, fill: {random: [0, 2]}}
  - {name: means, type: T, size: COLUMNS, expect: "sum(x[k * COLUMNS + i] for k in range(ROWS)) / ROWS"}
