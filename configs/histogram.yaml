# A histogram of bytes. Each block pays to clear and merge its counters, so coarsening matters most.
source: ../kernels/histogram.cu
kernel: histogram
constants:
  N: 2**25 if device.gpu else 2**20
parameters:
  BLOCK: [64, 128, 256, 512, 1024]
  WIDTH: [1, 4, 16]
  COARSEN: [1, 4, 16, 64]
  COPIES: [1, 2, 4, 8]
default: {BLOCK: 256, WIDTH: 1, COARSEN: 4, COPIES: 1}
block: [BLOCK]
grid: [ceil(N / (BLOCK * WIDTH * COARSEN))]
arguments:
  - {name: n, type: int32, value: N}
  - {name: data, type: uint8, size: N, fill: {random: [0, 255]}, per_block: BLOCK * WIDTH * COARSEN}
  - {name: counts, type: uint32, size: 256, fill: 0, merge: sum}
reference:
  source: ../kernels/reference/histogram.cu
  kernel: plain_histogram
  block: [256]
  grid: [ceil(N / 256)]
