#!/usr/bin/env python3
"""What gputune itself costs: starting, one trial, and how compiling scales with the pool."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(command, **environment):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | environment)
    return done.stdout, 1000 * (time.perf_counter() - start)


def trial_cost(program, folder, device):
    """Everything but the compile, for a kernel whose launches and verification take next to nothing."""
    (folder / "k.cu").write_text("__global__ void k(int* y, int v) { y[threadIdx.x] = v; }")
    (folder / "job.yaml").write_text(
        "source: k.cu\nkernel: k\nblock: [32]\ngrid: [1]\n"
        "parameters: {A: {values: 'list(range(100))', macro: false}, B: {values: 'list(range(100))', macro: false}}\n"
        "arguments:\n  - {name: y, type: int32, size: 32, expect: 100 * A + B}\n"
        "  - {name: v, type: int32, value: 100 * A + B}\n"
    )
    flags = ["--device", device, "--trials", "200", "--job-parameters-only", "--no-verdict", "--json"]
    tuned = json.loads(run([program, "tune", folder / "job.yaml", *flags])[0])
    ends = [trial["elapsed_ms"] for trial in tuned["trials"] if trial["phase"] == "explore"]
    return (ends[-1] - ends[4]) / (len(ends) - 5), tuned["choosing_ms"] / len(ends)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, with the target bench_compile built")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    program = args.build / "bin/gputune"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(GPUTUNE_DB=str(folder / "db"), GPUTUNE_CACHE=str(folder / "cache"))
        whole, choosing = trial_cost(program, folder, args.device)
        print(f"a trial, with its launches and verification: {whole:.2f} ms, of which choosing it {choosing:.2f} ms")
        for words in (["--help"], ["report"]):
            print(f"gputune {words[0]}: {statistics.median(run([program, *words])[1] for _ in range(21)):.1f} ms")
        bench = [args.build / "libexec/gputune/bench_compile", ROOT / "configs/nbody.yaml", "40"]
        if not bench[0].exists():
            raise SystemExit("to time the compilers too, build the target bench_compile")
        rates = [float(run(bench, GPUTUNE_COMPILERS=str(count))[0]) for count in (1, 2)]
        print(f"NVRTC: {rates[0]:.1f} a second with one compiler, {rates[1]:.1f} with two: {rates[1] / rates[0]:.2f}x")


if __name__ == "__main__":
    main()
