source: layer_norm.cu
kernel: layer_norm
constants: {ROWS: 8192 if device.gpu else 64, COLS: 768}
parameters:
  BLOCK: {values: [32, 64, 128, 256, 512, 1024], macro: false}
default: {BLOCK: 256}
block: [BLOCK]
grid: [ROWS]
shared: BLOCK // 32 * 4
arguments:
  - {name: out, type: half, size: ROWS * COLS}
  - {name: in, type: half, size: ROWS * COLS, fill: {normal: [1, 2]}}
  - {name: weight, type: float, size: COLS, fill: random}
  - {name: bias, type: float, size: COLS, fill: random}
  - {name: cols, type: int, value: COLS}
  - {name: eps, type: float, value: 1e-5}
reference:
  kernel: layer_norm_reference
  block: [32]
  grid: [ROWS // 32]
  arguments: [{name: out, type: float}, in, weight, bias, cols, eps]
