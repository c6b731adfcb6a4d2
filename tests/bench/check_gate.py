"""How often `gputune check` is right about edits whose effect is known, and how long it takes to say so.

Every edit gives machine code of its own, through a branch of a random length that is never taken. It comes before the
kernel's loop, which it moves, or with --keep-loop after it.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

KERNEL = """
__global__ void work(int n, const float* x, float* y) {{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (n < 0) {{ {before} }}
    float sum = 0;
    #pragma unroll 1
    for (int step = 0; step < {steps}; ++step) {{ {body} }}
    y[i] = sum;
    if (n < 0) {{ {after} }}
}}
"""
# Each sum settles long before the last step, so the output does not depend on their number.
BODIES = {
    "arithmetic": "sum = 0.5f * sum + x[i]; sum = 0.5f * sum + 1.0f; sum = 0.25f * sum - 2.0f;",
    "memory": "sum = 0.5f * sum + x[(i + ({steps} - step) * 4099) & (n - 1)];",
}
JOB = """
source: {name}.cu
kernel: work
constants: {{N: 2**22 if device.gpu else 2**16, THREADS: 2**18 if device.gpu else 2**10}}
block: [128]
grid: [THREADS // 128]
arguments:
  - {{name: n, type: int32, value: N}}
  - {{name: x, type: float, size: N, fill: random}}
  - {{name: y, type: float, size: THREADS}}
"""


def kernel(body, steps, before="", after=""):
    return KERNEL.format(before=before, after=after, steps=steps, body=body.format(steps=steps))


def compare_edits(arguments, folder, work, count):
    """The results of `count` edits that do `work` times as many steps, and the seconds that each took."""
    generator = random.Random(f"{arguments.seed} {work}")
    names = [f"edit{index}" for index in range(count)]
    bodies = [list(BODIES.values())[index % len(BODIES)] for index in range(count)]
    for name, body in zip(names, bodies, strict=True):
        (folder / f"{name}.cu").write_text(kernel(body, arguments.steps))
        (folder / f"{name}.yaml").write_text(JOB.format(name=name))
    flags = ["--device", arguments.device, "--db", "store.db", "--json"]
    check = [arguments.gputune.resolve(), "check", *flags]
    subprocess.run([*check, ".", "--save", "before"], cwd=folder, check=True, capture_output=True)
    for name, body in zip(names, bodies, strict=True):
        stores = (f"y[i + {place}] = x[i] * {generator.random()}f;" for place in range(generator.randint(1, 12)))
        unused = {"after" if arguments.keep_loop else "before": " ".join(stores)}
        (folder / f"{name}.cu").write_text(kernel(body, round(arguments.steps * work), **unused))
    results, seconds = [], []
    for first in range(0, count, arguments.together):
        jobs = [f"{name}.yaml" for name in names[first : first + arguments.together]]
        start = time.perf_counter()
        command = [*check, *jobs, "--against", "before", "--budget", arguments.budget]
        answer = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)["jobs"]
        overhead = time.perf_counter() - start - sum(job["elapsed_ms"] for job in answer) / 1e3
        seconds += [job["elapsed_ms"] / 1e3 + overhead / len(answer) for job in answer]
        results += answer
    return results, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune", type=Path)
    parser.add_argument("--device", default="cpu:0")
    parser.add_argument("--count", type=int, default=100, help="comparisons of equal speed, and of a slowdown")
    parser.add_argument("--slowdown", type=float, default=15, help="percent more steps; the speed-up is as many fewer")
    parser.add_argument("--together", type=int, default=1, help="jobs for each run of gputune")
    parser.add_argument("--steps", type=int, default=400, help="of the loop, which sets how long the kernel runs")
    parser.add_argument("--keep-loop", action="store_true", help="on a GPU, moving a loop can change its speed")
    parser.add_argument("--budget", default="60s")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    change = arguments.slowdown / 100
    kinds = [("equal", 1, arguments.count), ("slower", 1 + change, arguments.count)]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["GPUTUNE_CACHE"] = cache
        for label, work, count in [*kinds, ("faster", 1 - change, arguments.count // 5)]:
            with tempfile.TemporaryDirectory() as folder:
                results, seconds = compare_edits(arguments, Path(folder), work, count)
            timed = [job for job in results if job["rounds"] > 0]
            ratios = sorted(job["ratio"] for job in timed)
            print(
                f"{label}: {dict(Counter(job['outcome'] for job in results))}; {len(timed)} timed; "
                f"ratio {statistics.median(ratios):.3f} ({ratios[0]:.3f} to {ratios[-1]:.3f}); "
                f"median {statistics.median(job['rounds'] for job in timed):.0f} rounds of a "
                f"{statistics.median(job['baseline']['time_ms'] for job in timed):.3f} ms kernel; "
                f"verdict in {statistics.median(seconds):.2f} s (longest {max(seconds):.1f} s)",
                flush=True,
            )


if __name__ == "__main__":
    main()
