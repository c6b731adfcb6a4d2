source: heat.cu
kernel: heat
x-types: [float, half, bfloat16]
constants: {T: float, WIDTH: 100, HEIGHT: 75}
defines: {T: T}
parameters:
  WAY: [plain, right_differences, right_other_form, right_unfused, bug_dropped_term, bug_lost_tail, bug_off_by_one,
        bug_skipped_update_one, bug_swapped_index, bug_ulp_bias_truncated, bug_wrong_formula, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_truncated']
block: [128]
grid: [ceil(WIDTH * HEIGHT / 128)]
arguments:
  - {name: width, type: int32, value: WIDTH}
  - {name: height, type: int32, value: HEIGHT}
  - {name: rate, type: float, value: 0.11}
  - {name: before, type: T, size: WIDTH * HEIGHT, fill: {random: [20, 100]}, verify: false}
  - {name: after, type: T, size: WIDTH * HEIGHT}
repeat: 5
swap: [before, after]
reference: {kernel: heat_reference, repeat: 5, swap: [before, after]}
