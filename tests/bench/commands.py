#!/usr/bin/env python3
"""Wall time and peak memory of each command that runs kernels, with 100 MB of buffers and with 1 GB."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

JOB = Path(__file__).resolve().parents[2] / "configs/saxpy.yaml"
COMMANDS = {
    "run": ["run", JOB],
    "profile": ["profile", JOB],
    "tune --trials 5": ["tune", JOB, "--trials", "5", "--job-parameters-only", "--no-verdict"],
    "best": ["best", JOB],
    "check --save": ["check", JOB, "--save", "base", "--allow-new"],
    "check --against": ["check", JOB, "--against", "base"],
    "schedule": ["schedule", "workload.yaml"],
}


def measure(command, folder):
    """Seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(said.decode())
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune", type=lambda name: Path(name).resolve())
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(GPUTUNE_DB=str(folder / "db"), GPUTUNE_CACHE=str(folder / "cache"))
        (folder / "workload.yaml").write_text(f"tasks: [{{job: '{JOB}'}}]\n")
        # The device's ceilings are measured once, and belong to no command.
        measure([args.gputune, "profile", JOB, "--device", args.device], folder)
        for title, words in COMMANDS.items():
            command = [args.gputune, *words, "--device", args.device, "--set"]
            cells = [measure([*command, f"N={count}"], folder) for count in (12_500_000, 125_000_000)]
            print(f"| `{title}` |", *(f"{seconds:.2f} s, {size:,.0f} MB |" for seconds, size in cells), flush=True)


if __name__ == "__main__":
    main()
