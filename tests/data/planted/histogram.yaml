source: histogram.cu
kernel: histogram
x-types: [float, half, bfloat16]
constants: {T: float, N: 20003}
defines: {T: T}
parameters:
  WAY: [plain, right_atomics, right_reversed, bug_clamped, bug_double_count, bug_lost_tail, bug_low_precision,
        bug_off_by_one, bug_skipped_update, bug_small_values_flushed, bug_swapped_index]
default: {WAY: plain}
constraints:
  # The weights have no more precision to lose.
  - T != 'bfloat16' or WAY != 'bug_low_precision'
block: [128]
grid: [8]
arguments:
  - {name: n, type: int32, value: N}
  - {name: place, type: float, size: N, fill: "-6 * log(1 - (i * 7919 % N + 0.5) / N)"}
  - {name: weight, type: T, size: N, fill: {random: [0, 1]}}
  - name: totals
    type: float
    size: 48
    fill: 0
    expect: "sum(weight[k] for k in range(N) if min(int(place[k]), 47) == i)"
