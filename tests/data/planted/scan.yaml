source: scan.cu
kernel: scan
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 12, COLUMNS: 2003}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_other_form, right_serial, bug_double_count, bug_dropped_term, bug_dropped_term_one,
        bug_lost_tail, bug_low_precision, bug_off_by_one, bug_stale_value, bug_ulp_bias]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias']
block: [32]
grid: [ROWS]
arguments:
  - {name: columns, type: int32, value: COLUMNS}
  - {name: x, type: T, size: ROWS * COLUMNS, fill: random}
  - {name: y, type: T, size: ROWS * COLUMNS}
reference: {kernel: scan_reference, block: [1], grid: [ROWS]}
