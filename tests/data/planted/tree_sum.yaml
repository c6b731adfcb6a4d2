source: tree_sum.cu
x-types: [float, half, bfloat16]
constants: {T: float, N: 6007, BLOCKS: 4}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_reversed, right_serial, bug_double_count, bug_dropped_term, bug_lost_tail,
        bug_low_precision, bug_low_precision_sum, bug_off_by_one, bug_skipped_update, bug_small_values_flushed]
default: {WAY: plain}
buffers:
  - {name: x, type: T, size: N, fill: {random: [0, 1]}}
  - {name: partials, type: float, size: BLOCKS, verify: false}
  - {name: total, type: float, size: 1, expect: "sum(x)"}
steps:
  - {kernel: first_pass, block: [256], grid: [BLOCKS], arguments: [{name: n, type: int32, value: N}, x, partials]}
  - kernel: second_pass
    block: [256]
    grid: [1]
    arguments: [{name: count, type: int32, value: BLOCKS}, partials, total]
