source: softmax.cu
kernel: softmax
constants: {ROWS: 256 if device.gpu else 4, COLS: 50000}
parameters:
  THREADS: [32, 64, 128, 256, 512, 1024]
default: {THREADS: 128}
block: [THREADS]
grid: [ROWS]
arguments:
  # Each row is a ramp, so its sum is a geometric series.
  - {name: logits, type: float, size: ROWS * COLS, fill: i // COLS - i % COLS / 8192}
  - name: probabilities
    type: float
    size: ROWS * COLS
    expect: exp(-(i % COLS) / 8192) * (1 - exp(-1 / 8192)) / (1 - exp(-COLS / 8192))
  - {name: cols, type: int, value: COLS}
