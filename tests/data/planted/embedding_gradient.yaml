source: embedding_gradient.cu
kernel: embedding_gradient
x-types: [float, half, bfloat16]
constants: {T: float, TOKENS: 1003, ROWS: 100, WIDTH: 32}
defines: {T: T}
parameters:
  WAY: [plain, right_in_pairs, right_reversed, bug_damaged_input, bug_dropped_term_one, bug_lost_tail, bug_off_by_one,
        bug_skipped_update, bug_small_values_flushed, bug_swapped_index, bug_wrong_scale]
default: {WAY: plain}
block: [128]
grid: [ceil(TOKENS * WIDTH / 128)]
arguments:
  - {name: tokens, type: int32, value: TOKENS}
  - {name: width, type: int32, value: WIDTH}
  - {name: rows, type: int32, size: TOKENS, fill: {random: [0, ROWS - 1]}}
  - {name: gradient, type: T, size: TOKENS * WIDTH, fill: {normal: [0, 0.01]}}
  - {name: table, type: T, size: ROWS * WIDTH, fill: {normal: [0, 0.01]}}
reference: {kernel: embedding_reference, block: [WIDTH], grid: [ROWS]}
