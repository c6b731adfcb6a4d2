source: partial_sums.cu
kernel: partial_sums
x-types: [float, half, bfloat16]
constants: {T: float, N: 5003, BLOCKS: 6}
defines: {T: T}
parameters:
  WAY: [plain, right_contiguous, right_double, right_other_form, right_reversed, right_serial, bug_damaged_input,
        bug_double_count, bug_lost_tail, bug_low_precision_sum, bug_off_by_one, bug_small_values_flushed,
        bug_swapped_index, bug_wrong_sign]
default: {WAY: plain}
block: [64]
grid: [BLOCKS]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: T, size: N, fill: random}
  - {name: y, type: T, size: N, fill: random}
  - {name: partials, type: float, size: BLOCKS, verify: {as: sum}}
