source: accesses.cu
constants: {THREADS: 4096 * 256}
buffers:
  - {name: zeros, type: float, size: 8 * THREADS, fill: 0}
  - {name: out, type: float, size: 2 * THREADS, fill: 0, verify: false}
  - {name: doubles, type: double, size: THREADS, fill: 0, verify: false}
  - {name: pairs, type: half, size: 2 * THREADS, fill: 0, verify: false}
steps:
  - {kernel: strided, grid: 4096, block: 256, arguments: [zeros, out, {name: stride, type: int32, value: 8}]}
  - {kernel: banks, grid: 4096, block: 256, arguments: [out, {name: stride, type: int32, value: 32}]}
  - {kernel: generic, grid: 4096, block: 256, arguments: [doubles, doubles, {name: limit, type: int32, value: 1000}]}
  - {kernel: guarded, grid: 4096, block: 256, arguments: [zeros, out, {name: limit, type: int32, value: 1000}]}
  - {kernel: halves, grid: 4096, block: 256, arguments: [pairs, pairs, {name: steps, type: int32, value: 7}]}
  - {kernel: tensor, grid: 4096, block: 256, arguments: [pairs, out, {name: steps, type: int32, value: 7}]}
