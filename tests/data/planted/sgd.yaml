source: sgd.cu
kernel: sgd
x-types: [float, half, bfloat16]
constants: {T: float, N: 20003}
defines: {T: T}
parameters:
  WAY: [plain, right_half2, right_other_form, right_unfused, bug_damaged_input, bug_dropped_term, bug_lost_tail,
        bug_skipped_update, bug_skipped_update_all, bug_skipped_update_one, bug_small_values_flushed, bug_swapped_index,
        bug_wrong_scale, bug_wrong_sign]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['right_half2']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_dropped_term', 'bug_skipped_update_one']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  # A 16-bit weight needs a larger step to move at all.
  - {name: rate, type: float, value: "1e-4 if T == 'float' else 1e-3 if T == 'half' else 5e-3"}
  - {name: decay, type: float, value: 0.1}
  - {name: g, type: T, size: N, fill: {normal: [0, 0.5]}}
  - {name: w, type: T, size: N, fill: {normal: [0, 0.25]}, expect: "w[i] - rate * (g[i] + decay * w[i])"}
