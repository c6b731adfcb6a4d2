source: moving_average.cu
kernel: moving_average
x-types: [float, half, bfloat16]
constants: {T: float, N: 30011}
defines: {T: T}
parameters:
  WAY: [plain, right_other_form, right_unfused, bug_double_count, bug_dropped_term, bug_lost_tail, bug_off_by_one,
        bug_skipped_update, bug_swapped_index, bug_wrong_scale]
default: {WAY: plain}
block: [256]
grid: [8]
arguments:
  - {name: n, type: int32, value: N}
  - {name: share, type: float, value: 1e-3}
  - {name: w, type: T, size: N, fill: random}
  - {name: average, type: float, size: N, fill: "w[i] + 0.05 * cos(i * i)"}
