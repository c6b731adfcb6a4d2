source: gelu.cu
kernel: gelu
x-types: [float, half, bfloat16]
constants: {T: float, CHANNELS: 300, N: 101 * CHANNELS}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_fma, right_other_form, bug_dropped_term, bug_lost_tail, bug_small_values_flushed,
        bug_swapped_index, bug_ulp_bias, bug_wrong_formula, bug_wrong_scale, bug_wrong_sign]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_wrong_scale']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: channels, type: int32, value: CHANNELS}
  - {name: x, type: T, size: N, fill: {normal: [0, 1.5]}}
  - {name: bias, type: T, size: CHANNELS, fill: {normal: [0, 0.2]}}
  - name: y
    type: T
    size: N
    expect: "(x[i] + bias[i % CHANNELS]) * (1 + erf((x[i] + bias[i % CHANNELS]) / sqrt(2))) / 2"
