# saxpy from and to the host's memory. The time is upload + kernel + download, which streams overlap in chunks.
source: ../kernels/saxpy.cu
kernel: saxpy
constants:
  N: 2**24 if device.gpu else 2**20
parameters:
  BLOCK: [128, 256, 512]
  COARSEN: [1, 4]
default: {BLOCK: 256, COARSEN: 1}
streams: auto
block: [BLOCK]
grid: [ceil(N / (BLOCK * COARSEN))]
arguments:
  - {name: n, type: int32, value: N}
  - {name: a, type: float, value: 2.5}
  - {name: x, type: float, size: N, fill: random, per_block: BLOCK * COARSEN}
  - {name: y, type: float, size: N, fill: random, per_block: BLOCK * COARSEN, expect: "a * x[i] + y[i]"}
