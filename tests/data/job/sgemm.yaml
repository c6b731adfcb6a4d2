source: sgemm.cu
kernel: sgemm_tiled<float, BM, BN, BK, TM, TN>
constants: {N: 2048 if device.gpu else 128}
parameters:
  BM: [32, 64, 128]
  BN: [32, 64, 128]
  BK: [8, 16]
  TM: [2, 4, 8]
  TN: [2, 4]
default: {BM: 64, BN: 64, BK: 8, TM: 4, TN: 4}
constraints: [32 <= BM * BN // (TM * TN) <= 1024]
block: [BM * BN // (TM * TN)]
grid: [N // BN, N // BM]
arguments:
  - {name: m, type: int, value: N}
  - {name: n, type: int, value: N}
  - {name: k, type: int, value: N}
  - {name: alpha, type: float, value: 1.5}
  - {name: a, type: float, size: N * N, fill: random}
  - {name: b, type: float, size: N * N, fill: random}
  - {name: beta, type: float, value: 0.5}
  - {name: c, type: float, size: N * N, fill: random}
reference: {kernel: sgemm_naive, block: [64], grid: [N // 64, N]}
