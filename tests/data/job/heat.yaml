source: heat.cu
kernel: heat_tiled<TILE, STEPS>
constants: {N: 2**24 if device.gpu else 2**16}
parameters:
  TILE: [128, 256, 512]
  STEPS: [1, 2, 3, 8]
default: {TILE: 256, STEPS: 1}
objective: time / STEPS
block: [TILE]
grid: [ceil(N / (TILE - 2 * STEPS))]
arguments:
  - {name: before, type: float, size: N, fill: random, verify: false}
  - {name: after, type: float, size: N}
  - {name: n, type: int, value: N}
  - {name: rate, type: float, value: 0.25}
reference:
  kernel: heat_naive
  block: [256]
  grid: [ceil(N / 256)]
  repeat: STEPS
  swap: [before, after]
