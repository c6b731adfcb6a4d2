# A matrix transpose. The default has bank conflicts, which padding removes.
source: ../kernels/transpose.cu
kernel: transpose
constants:
  ROWS: 4096 if device.gpu else 768
  COLUMNS: 4096 if device.gpu else 1024
parameters:
  TILE: [16, 32, 64]
  BLOCK_X: [8, 16, 32, 64]
  BLOCK_Y: [2, 4, 8, 16, 32]
  PAD: [0, 1, 2]
default: {TILE: 32, BLOCK_X: 32, BLOCK_Y: 32, PAD: 0}
constraints:
  - TILE % BLOCK_X == 0 and TILE % BLOCK_Y == 0
  - 32 <= BLOCK_X * BLOCK_Y <= 1024
  - TILE**2 <= 32 * BLOCK_X * BLOCK_Y # at most 32 elements for a thread
block: [BLOCK_X, BLOCK_Y]
grid: [ceil(COLUMNS / TILE), ceil(ROWS / TILE)]
arguments:
  - {name: rows, type: int32, value: ROWS}
  - {name: columns, type: int32, value: COLUMNS}
  - {name: input, type: float, size: ROWS * COLUMNS, fill: random}
  - {name: output, type: float, size: ROWS * COLUMNS, expect: "input[i % ROWS * COLUMNS + i // ROWS]"}
