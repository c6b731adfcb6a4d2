# A 7 x 7 stencil with its weights in constant memory. Tiling trades loads against registers and occupancy.
source: ../kernels/stencil.cu
kernel: stencil
constants:
  WIDTH: 4096 if device.gpu else 512
  HEIGHT: WIDTH
  R: 3
defines: {RADIUS: R}
parameters:
  BLOCK_X: [16, 32, 48, 64, 96, 128, 192, 256]
  BLOCK_Y: [1, 2, 4, 8, 16]
  TILE_X: "range(1, 5) if device.gpu else [1, 2]"
  TILE_Y: "range(1, 9) if device.gpu else [1, 2, 4]"
  ADJACENT: [0, 1]
  STAGED: [0, 1]
  PAD: [0, 1]
default: {BLOCK_X: 16, BLOCK_Y: 16, TILE_X: 1, TILE_Y: 1, ADJACENT: 0, STAGED: 1, PAD: 0}
constraints:
  - 32 <= BLOCK_X * BLOCK_Y <= 1024
  - TILE_X > 1 or not ADJACENT
  - STAGED or not PAD
  - not STAGED or 4 * (BLOCK_X * TILE_X + 2 * R + PAD) * (BLOCK_Y * TILE_Y + 2 * R) <= 48 * 1024
block: [BLOCK_X, BLOCK_Y]
grid: [ceil(WIDTH / (BLOCK_X * TILE_X)), ceil(HEIGHT / (BLOCK_Y * TILE_Y))]
symbols: &weights
  - {name: weights, type: float, size: (2 * R + 1)**2, fill: random}
arguments:
  - {name: width, type: int32, value: WIDTH}
  - {name: height, type: int32, value: HEIGHT}
  - {name: input, type: float, size: WIDTH * HEIGHT, fill: random, per_block: BLOCK_Y * TILE_Y * WIDTH, halo: R * WIDTH}
  - {name: output, type: float, size: WIDTH * HEIGHT, per_block: BLOCK_Y * TILE_Y * WIDTH}
reference:
  source: ../kernels/reference/stencil.cu
  kernel: plain_stencil
  symbols: *weights
  block: [256]
  grid: [ceil(WIDTH * HEIGHT / 256)]
