source: nbody.cu
kernel: nbody
x-types: [float, half, bfloat16]
constants: {T: float, N: 515}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fast_math, right_kahan, right_other_form, right_reversed, right_split, right_unfused,
        bug_dropped_term_one, bug_lost_tail, bug_low_precision, bug_off_by_one, bug_small_values_flushed,
        bug_swapped_index, bug_wrong_scale, bug_wrong_sign]
default: {WAY: plain}
block: [128]
grid: [ceil(3 * N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: softening, type: float, value: 1e-3}
  - {name: position, type: T, size: 3 * N, fill: {normal: [0, 1]}}
  - {name: mass, type: T, size: N, fill: "10 ** (sin(i * i) - 1)"}
  - {name: acceleration, type: float, size: 3 * N}
reference: {kernel: nbody_reference}
