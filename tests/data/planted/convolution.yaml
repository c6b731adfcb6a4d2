source: convolution.cu
kernel: convolution
x-types: [float, half, bfloat16]
constants: {T: float, N: 12000}
defines: {T: T}
parameters:
  WAY: [plain, right_double, right_kahan, right_reversed, right_split, bug_clamped, bug_dropped_term, bug_lost_tail,
        bug_low_precision, bug_low_precision_sum, bug_off_by_one, bug_small_values_flushed, bug_swapped_index,
        bug_ulp_bias_truncated]
default: {WAY: plain}
constraints:
  - T != 'float' or WAY not in ['bug_ulp_bias_truncated']
  # In a 16-bit type, these are at or near the size of its rounding.
  - T == 'float' or WAY not in ['bug_low_precision']
block: [128]
grid: [ceil(N / 128)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: taps, type: float, size: 63, fill: "cos(0.45 * (i - 30)) * exp(-abs(i - 31) / 8) / 4"}
  - {name: x, type: T, size: N, fill: random}
  - {name: y, type: T, size: N, expect: "sum(taps[k] * x[i + k - 31] for k in range(63) if 0 <= i + k - 31 < N)"}
