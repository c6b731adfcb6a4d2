# Real data and several shapes: a script makes each matrix and its product, and the files give the buffers' sizes.
source: ../kernels/spmv.cu
kernel: sparse::csr_spmv<LANES>
constants:
  N: 2**20 if device.gpu else 2**16  # entries, roughly
  ROWS: max(1, N // PER_ROW)
cases: [{PER_ROW: 4}, {PER_ROW: 64}]
prepare: python3 spmv_data.py
parameters:
  LANES: [1, 2, 4, 8, 16, 32]
  BLOCK: {values: [64, 128, 256, 512], macro: false}
default: {LANES: 32, BLOCK: 128}
block: [BLOCK]
grid: [ceil(ROWS * LANES / BLOCK)]
arguments:
  - {name: rows, type: int32, value: ROWS}
  - {name: row_starts, type: int32, size: ROWS + 1, fill: {file: row_starts.bin}}
  - {name: columns, type: int32, fill: {file: columns.bin}}
  - {name: values, type: float, fill: {file: values.bin}}
  - {name: x, type: float, size: ROWS, fill: {file: x.bin}}
  - {name: y, type: float, size: ROWS, expect: {file: y.bin}}
