source: scale.cu
kernel: scale
constants: {N: 2**22}
parameters:
  BLOCK: {values: [64, 128, 256, 512], macro: false}
  ITEMS: [1, 2, 4]
default: {BLOCK: 256, ITEMS: 1}
block: [BLOCK]
grid: [ceil(N / (BLOCK * ITEMS))]
arguments:
  - {name: n, type: int32, value: N}
  - {name: a, type: float, value: 3}
  - {name: x, type: float, size: N, fill: random}
  - {name: y, type: float, size: N, expect: "a * x[i]"}
