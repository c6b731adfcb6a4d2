# All-pairs gravity. It is bound by arithmetic, and one thread for each body is too few to fill a large GPU.
source: ../kernels/nbody.cu
kernel: nbody
constants:
  N: 2**14 if device.gpu else 2**11
parameters:
  BLOCK: [8, 16, 32, 64, 128, 256, 512]
  COARSEN: "[1, 2, 3, 4, 6, 8] if device.gpu else [1, 2, 4]"
  SPLIT: [1, 2, 4, 8, 16, 32]
  STAGE: [0, 128, 256, 512, 1024, 2048]
  UNROLL: "[1, 2, 4, 8, 16, 32] if device.gpu else [1, 2, 4]"
default: {BLOCK: 256, COARSEN: 1, SPLIT: 1, STAGE: 256, UNROLL: 1}
constraints:
  - 32 <= BLOCK * SPLIT <= 1024
  - COARSEN * UNROLL <= 128
  - STAGE == 0 or STAGE >= SPLIT * UNROLL
block: [BLOCK, SPLIT]
grid: [ceil(N / (BLOCK * COARSEN))]
arguments:
  - {name: n, type: int32, value: N}
  - {name: softening, type: float, value: 0.01}
  - {name: bodies, type: float4, size: N, fill: {random: [0, 1]}}
  - {name: accelerations, type: float4, size: N, per_block: BLOCK * COARSEN}
reference:
  source: ../kernels/reference/nbody.cu
  kernel: plain_nbody
  block: [64]
  grid: [ceil(N / 64)]
