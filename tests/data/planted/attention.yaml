source: attention.cu
kernel: attention
x-types: [float, half, bfloat16]
constants: {T: float, LENGTH: 150}
defines: {T: T}
parameters:
  WAY: [plain, right_fast_math, right_narrow_weights, right_other_form, right_reversed, right_two_passes,
        bug_dropped_term, bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed, bug_stale_value,
        bug_swapped_index, bug_ulp_bias_two, bug_wrong_scale]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_narrow_weights', 'bug_ulp_bias_two']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [32]
grid: [LENGTH]
arguments:
  - {name: length, type: int32, value: LENGTH}
  - {name: q, type: T, size: LENGTH * 32, fill: {normal: [0, 1.2]}}
  - {name: k, type: T, size: LENGTH * 32, fill: {normal: [0, 1.2]}}
  - {name: v, type: T, size: LENGTH * 32, fill: {normal: [0, 1]}}
  - {name: out, type: T, size: LENGTH * 32}
