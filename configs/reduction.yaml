# The sum of an array. SYNC is a token and not a number: the kernel uses it as the name of an enumerator.
source: ../kernels/reduction.cu
kernel: reduce
constants:
  N: 2**24 if device.gpu else 2**20
parameters:
  BLOCK: [64, 128, 256, 512, 1024]
  COARSEN: [1, 2, 4, 8, 16, 32]
  SYNC: [tree, shuffle, atomic]
default: {BLOCK: 256, COARSEN: 1, SYNC: tree}
block: [BLOCK]
grid: [ceil(N / (BLOCK * COARSEN))]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: float, size: N, fill: {random: [0, 1]}, per_block: BLOCK * COARSEN}
  # Blocks add in float, so the total has a float's accuracy and not a double's.
  - {name: total, type: double, size: 1, fill: 0, expect: sum(x), tolerance: {relative: 2e-6}, merge: sum}
