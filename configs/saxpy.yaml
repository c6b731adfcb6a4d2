# y = a * x + y: the smallest job. It is bound by memory, so tuning finds how many loads to keep in flight.
source: ../kernels/saxpy.cu
kernel: saxpy
constants:
  N: 2**24 if device.gpu else 2**20
parameters:
  BLOCK: [64, 128, 256, 512]
  COARSEN: "[2**i for i in range(4)]"
default: {BLOCK: 256, COARSEN: 1}
constraints: [BLOCK * COARSEN <= 2048]
block: [BLOCK]
grid: [ceil(N / (BLOCK * COARSEN))]
# per_block and its kin are optional. They let `schedule` cut the grid into ranges.
arguments:
  - {name: n, type: int32, value: N}
  - {name: a, type: float, value: 2.5}
  - {name: x, type: float, size: N, fill: random, per_block: BLOCK * COARSEN}
  - {name: y, type: float, size: N, fill: random, expect: "a * x[i] + y[i]", per_block: BLOCK * COARSEN}
