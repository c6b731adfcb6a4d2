"""How many trials a second rank 0 can hand out and store, and how fast a job's data reaches the ranks.

The kernel does next to nothing and its parameters change only the launch, so what is timed is the coordination.
All ranks run on this machine, over TCP on loopback, and compete with rank 0 for its cores.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

KERNEL = "__global__ void k(const float* x, float* y, int a, int b) { y[threadIdx.x] = x[threadIdx.x] + (a + b < 0); }"
JOB = """
source: k.cu
kernel: k
constants: {N: 32}
parameters:
  A: {values: list(range(60)), macro: false}
  B: {values: list(range(50)), macro: false}
block: [32]
grid: [1]
arguments:
  - {name: x, type: float, size: N, fill: 1}
  - {name: y, type: float, size: 32, expect: 1}
  - {name: a, type: int32, value: A}
  - {name: b, type: int32, value: B}
"""
LOOPBACK = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}


def tune(gputune, ranks, flags):
    """The answer of one search with a fresh store, and the seconds that the whole command took."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text(KERNEL)
        Path(folder, "job.yaml").write_text(JOB)
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
        command = [*launcher, gputune, "tune", "--json", "--no-verdict", "--job-parameters-only", *flags]
        environment = {**os.environ, **LOOPBACK, "GPUTUNE_CACHE": f"{folder}/cache"}
        start = time.perf_counter()
        finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if finished.returncode != 0:
        raise SystemExit(finished.stderr[-2000:])
    return json.loads(finished.stdout), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune", type=Path)
    parser.add_argument("--ranks", type=int, nargs="+", default=[3, 9])
    parser.add_argument("--recording", type=Path, help="also replay this one, exhaustively")
    arguments = parser.parse_args()
    gputune = arguments.gputune.resolve()
    live = ["job.yaml", "--device", "cpu"]
    for ranks in arguments.ranks:
        for strategy, trials in (("exhaustive", "3000"), ("ucb", "600")):
            answer, _ = tune(gputune, ranks, [*live, "--strategy", strategy, "--trials", trials])
            ends = [trial["elapsed_ms"] / 1e3 for trial in answer["trials"] if trial["phase"] == "explore"]
            print(
                f"{ranks} ranks, CPU device, {strategy}: {(len(ends) - 1) / (ends[-1] - ends[0]):.0f} trials a second"
            )
        if arguments.recording:
            answer, seconds = tune(
                gputune, ranks, ["--replay", arguments.recording.resolve(), "--strategy", "exhaustive"]
            )
            print(f"{ranks} ranks, replay: {len(answer['trials']) / seconds:.0f} trials a second, start-up included")
    for ranks in (1, 3):
        small, large = (tune(gputune, ranks, [*live, "--trials", "4", "--set", f"N={size}"])[1] for size in (32, 2**26))
        print(f"{ranks} ranks, 4 trials: {small:.1f} s with next to no data, {large:.1f} s with 256 MB of input")


if __name__ == "__main__":
    main()
