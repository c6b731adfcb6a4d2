# A tiled matrix multiply. The default is the textbook kernel: 16 x 16 tiles, and one element for each thread.
source: ../kernels/matmul.cu
kernel: matmul
constants:
  N: 2048 if device.gpu else 256
  M: N
  K: N
parameters:
  BLOCK_X: [8, 16, 32]
  BLOCK_Y: [4, 8, 16, 32]
  TILE_X: "[1, 2, 4, 8] if device.gpu else [1, 2, 4]"
  TILE_Y: "[1, 2, 4, 8, 16] if device.gpu else [1, 2, 4, 8]"
  TILE_K: [8, 16, 32]
  VECTOR: [1, 2, 4]
  PAD: [0, 1, 4]
  PREFETCH: [0, 1]
default: {BLOCK_X: 16, BLOCK_Y: 16, TILE_X: 1, TILE_Y: 1, TILE_K: 16, VECTOR: 1, PAD: 0, PREFETCH: 0}
constraints:
  - 64 <= BLOCK_X * BLOCK_Y <= 1024
  - TILE_X % VECTOR == 0 and N % VECTOR == 0 and K % VECTOR == 0
  - BLOCK_X * BLOCK_Y * TILE_X * TILE_Y <= 32768 # the sums get at most half of an SM's registers
  - 4 * TILE_K * (BLOCK_Y * TILE_Y + PAD + BLOCK_X * TILE_X) <= 48 * 1024
block: [BLOCK_X, BLOCK_Y]
grid: [ceil(N / (BLOCK_X * TILE_X)), ceil(M / (BLOCK_Y * TILE_Y))]
arguments:
  - {name: m, type: int32, value: M}
  - {name: n, type: int32, value: N}
  - {name: k, type: int32, value: K}
  - {name: a, type: float, size: M * K, fill: random, per_block: BLOCK_Y * TILE_Y * K}
  - {name: b, type: float, size: K * N, fill: random}
  - {name: c, type: float, size: M * N, per_block: BLOCK_Y * TILE_Y * N}
reference:
  source: ../kernels/reference/matmul.cu
  kernel: plain_matmul
  block: [32, 8]
  grid: [ceil(N / 32), ceil(M / 8)]
