source: k.cu
kernel: twice
constants: {N: 4096}
parameters: {BLOCK: [64, 128]}
block: [BLOCK]
grid: [N // BLOCK]
arguments:
  - {name: x, type: float, size: N, fill: random}
  - {name: y, type: float, size: N, expect: "2 * x[i]"}
