# Small and large tasks, and a chain that hands a buffer on. With --device cuda:0,cpu, `schedule` places them.
tasks:
  - {name: tiny saxpy, job: ../saxpy.yaml, set: {N: 2**10}, count: 16}
  - {name: small saxpy, job: ../saxpy.yaml, set: {N: 2**16}, count: 16}
  - {name: small matmul, job: ../matmul.yaml, set: {N: 64}, count: 8}
  - {name: large matmul, job: ../matmul.yaml, set: {N: 512}, count: 4}
  - {name: scale, job: ../saxpy.yaml, set: {N: 2**20}, writes: {y: image}}
  - {name: blur, job: ../stencil.yaml, set: {WIDTH: 1024}, after: scale, reads: {input: image}}
