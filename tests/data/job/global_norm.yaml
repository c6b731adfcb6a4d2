source: global_norm.cu
kernel: norm_squared<float>
constants: {N: 2**24 if device.gpu else 2**16}
parameters:
  WAVES: [1, 2, 4, 8]
  BLOCK: {values: [128, 256, 512, 1024], macro: false}
default: {WAVES: 2, BLOCK: 512}
block: [BLOCK]
grid: [device.sms * WAVES]
arguments:
  # The gradients run from -8 to 7 again and again, and their squares add up to 344 each time.
  - {name: partials, type: float, size: device.sms * WAVES, verify: {as: sum}, expect: 344 * N / 16}
  - {name: gradients, type: float, size: N, fill: i % 16 - 8}
  - {name: count, type: size_t, value: N}
