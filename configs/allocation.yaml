# Resource allocation by dynamic programming. Each iteration of `gputune run` is one row, which feeds the next.
source: ../kernels/allocation.cu
kernel: allocate
constants:
  COLUMNS: 2**17 if device.gpu else 2**14
  ACTIVITIES: 16
parameters:
  BLOCK: [32, 64, 128, 256]
  UNROLL: [1, 2, 4, 8]
default: {BLOCK: 64, UNROLL: 1}
block: [BLOCK]
grid: [ceil(COLUMNS / BLOCK)]
arguments:
  - {name: columns, type: int32, value: COLUMNS}
  - {name: activities, type: int32, value: ACTIVITIES}
  # Returns diminish, unevenly, and at another rate for each activity.
  - name: gains
    type: int32
    size: ACTIVITIES * COLUMNS
    fill: floor((40 + 7 * (i // COLUMNS)) * sqrt(i % COLUMNS)) + i * 7919 % 101
  - {name: previous, type: int32, size: COLUMNS, fill: floor(30 * sqrt(i))}
  - {name: best, type: int32, size: COLUMNS, per_block: BLOCK, feeds: previous}
  - {name: row, type: int32, size: 1, fill: 0}
  - {name: next_row, type: int32, size: 1, fill: 0, merge: max, feeds: row}
reference:
  source: ../kernels/reference/allocation.cu
  kernel: plain_allocate
  block: [64]
  grid: [ceil(COLUMNS / 64)]
