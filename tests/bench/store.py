#!/usr/bin/env python3
"""Times the store, libgputune and `report` on made-up stores. Build the target bench_store first."""

import argparse
import os
import statistics
import subprocess
from pathlib import Path

SHAPES = [(10, 200), (1000, 1000), (1, 1_000_000)]  # Tunings, and trials in each.


def measure(command):
    """The median of three runs' processor time, which other programs hardly disturb, and the most megabytes of any."""
    seconds, megabytes = [], 0
    for _ in range(3):
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit(f"{command} failed")
        seconds.append(usage.ru_utime + usage.ru_stime)
        megabytes = max(megabytes, usage.ru_maxrss / 1024)
    return statistics.median(seconds), megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folder", type=Path, help="keeps the stores, 1.2 GB, from one run to the next")
    arguments = parser.parse_args()
    bench = arguments.build / "libexec/gputune/bench_store"
    arguments.folder.mkdir(exist_ok=True)
    subprocess.run([bench, "online"], check=True)
    subprocess.run([bench, "balance"], check=True)
    for tunings, trials in SHAPES:
        print(f"\n{tunings} x {trials} trials", flush=True)
        store = arguments.folder / f"{tunings}x{trials}.db"
        if not store.exists():
            subprocess.run([bench, "fill", store, str(tunings), str(trials)], check=True)
        runs = [map(float, subprocess.check_output([bench, "lookup", store]).split()) for _ in range(9)]
        first, repeated, new = map(statistics.median, zip(*runs, strict=True))
        print(f"look-up: first {first / 1e6:.2f} ms, repeated {repeated:.0f} ns, new size {new / 1e3:.1f} us")
        for form in ["text", "markdown", "json", "html", "csv", "t4"]:
            one = ["--job", "job0", "--set", "N=1000"] if form == "t4" else []
            seconds, megabytes = measure(
                [arguments.build / "bin/gputune", "report", "--db", store, "--format", form, *one]
            )
            print(f"report {form}: {1e3 * seconds:.0f} ms, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
