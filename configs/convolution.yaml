# A struct passed by value, with buffers, a null pointer and another struct in it. The compiler gives the layout.
source: ../kernels/convolution.cu
kernel: convolve
constants:
  N: 4096 if device.gpu else 384
parameters:
  BLOCK_X: [16, 32, 64, 128]
  BLOCK_Y: [1, 2, 4, 8, 16]
  ROWS_PER_THREAD: [1, 2, 4, 8]
default: {BLOCK_X: 16, BLOCK_Y: 16, ROWS_PER_THREAD: 1}
constraints: [32 <= BLOCK_X * BLOCK_Y <= 1024]
block: [BLOCK_X, BLOCK_Y]
grid: [ceil(N / BLOCK_X), ceil(N / (BLOCK_Y * ROWS_PER_THREAD))]
symbols: [{name: filter, type: float, size: 7 * 7, fill: random}]
arguments:
  - name: job
    fields:
      - {name: rectify, type: bool, value: true}
      - {name: image, type: float, size: N * N, fill: random}
      - {name: shape, fields: {width: {type: int32, value: N}, height: {type: int32, value: N}}}
      - {name: bias, value: null}
      - {name: gain, type: float, value: 0.5}
      - {name: result, type: float, size: N * N}
reference: {kernel: convolve_naive, block: [128], grid: [ceil(N / 128), N]}
