source: rotary.cu
kernel: rotary
x-types: [float, half, bfloat16]
constants: {T: float, POSITIONS: 257}
defines: {T: T}
parameters:
  WAY: [plain, right_fast_math, right_half2, right_other_form, right_unfused, bug_lost_tail, bug_low_precision,
        bug_off_by_one, bug_skipped_update, bug_small_values_flushed, bug_stale_value, bug_swapped_index,
        bug_ulp_bias_two, bug_wrong_scale, bug_wrong_sign]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2', 'bug_ulp_bias_two']
block: [128]
grid: [ceil(POSITIONS * 32 / 128)]
arguments:
  - {name: positions, type: int32, value: POSITIONS}
  - {name: x, type: T, size: POSITIONS * 64, fill: {normal: [0, 1]}}
reference: {kernel: rotary_reference}
