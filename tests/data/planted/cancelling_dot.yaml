source: cancelling_dot.cu
kernel: cancelling_dot
x-types: [float, half, bfloat16]
constants: {T: float, ROWS: 16, N: 4010}
defines: {T: T}
parameters:
  WAY: [plain, right_atomics, right_double, right_kahan, right_reversed, right_serial, right_split, right_unfused,
        bug_dropped_term_one, bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed,
        bug_swapped_index, bug_wrong_sign]
default: {WAY: plain}
block: [64]
grid: [4, ROWS]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: T, size: ROWS * N, fill: "sin((i // N * N + i % (N // 2)) ** 2)"}
  - {name: y, type: T, size: N, fill: "cos(3 * (i % (N // 2)) ** 2) * (1 if i < N // 2 else -0.99)"}
  - {name: dots, type: float, size: ROWS, fill: 0}
