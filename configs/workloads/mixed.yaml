# Kernels that lean on the cores beside kernels that lean on memory. On one device, `schedule` pairs them.
tasks:
  - {job: ../matmul.yaml}
  - {job: ../nbody.yaml}
  - {job: ../saxpy.yaml, count: 6}
  - {job: ../transpose.yaml, count: 4}
