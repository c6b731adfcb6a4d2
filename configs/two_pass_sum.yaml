# A pipeline: two kernels that share their parameters, timed as one and verified at the end.
source: ../kernels/two_pass_sum.cu
constants:
  N: 2**24 if device.gpu else 2**20
parameters:
  BLOCK_SIZE: [64, 128, 256, 512, 1024]
  ITEMS_PER_THREAD: [1, 2, 4, 8, 16, 32]
default: {BLOCK_SIZE: 256, ITEMS_PER_THREAD: 4}
buffers:
  - {name: input, type: float, size: N, fill: {random: [0, 1]}}
  - {name: partials, type: float, size: ceil(N / (BLOCK_SIZE * ITEMS_PER_THREAD)), verify: false}
  - {name: total, type: float, size: 1, expect: sum(input), tolerance: {relative: 5e-6}}
steps:
  - kernel: partial_sums
    block: [BLOCK_SIZE]
    grid: [ceil(N / (BLOCK_SIZE * ITEMS_PER_THREAD))]
    arguments: [input, partials, {name: n, type: int32, value: N}]
  - kernel: final_sum
    block: [BLOCK_SIZE]
    grid: [1]
    arguments: [partials, total, {name: count, type: int32, value: ceil(N / (BLOCK_SIZE * ITEMS_PER_THREAD))}]
