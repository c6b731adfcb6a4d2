#!/usr/bin/env python3
"""Kills `tune` at random moments. Every trial that it had shown must be in the store, and no worker may be left."""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOB = """source: k.cu
kernel: k
parameters: {V: {values: 'list(range(60000))', macro: false}}
block: [32]
grid: [1]
arguments: [{name: y, type: int32, size: 32, expect: V}, {name: v, type: int32, value: V}]
"""


def processes_in(folder):
    count = 0
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            count += link.samefile(folder)
    return count


def kill_once(program, folder, flags, chooser):
    """Returns how many trials were shown, and what is wrong, if anything."""
    store = folder / f"{chooser.random()}.db"
    command = [program, "tune", "job.yaml", "--db", store, *flags]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as tuner:
        time.sleep(chooser.uniform(0, 0.4))
        tuner.send_signal(chooser.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]))
        shown = {int(value) for value in re.findall(r"V=(\d+)", tuner.stderr.read())}
    deadline = time.monotonic() + 5
    while processes_in(folder) and time.monotonic() < deadline:
        time.sleep(0.01)
    if processes_in(folder):
        return len(shown), "a worker was left"
    with contextlib.closing(sqlite3.connect(store)) as database:
        if database.execute("pragma integrity_check").fetchone() != ("ok",):
            return len(shown), "the store is damaged"
    resumed = subprocess.run([*command, "--trials", "1", "--json"], cwd=folder, capture_output=True, check=True)
    kept = {trial["config"]["V"] for trial in json.loads(resumed.stdout)["trials"] if trial["phase"] == "reuse"}
    return len(shown), f"lost {sorted(shown - kept)}" if shown - kept else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune", type=lambda name: Path(name).resolve())
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    flags = ["--device", args.device, "--strategy", "random", "--job-parameters-only", "--no-verdict"]
    # A shell starts a background job with SIGINT ignored, and `tune` would inherit that until it sets its own handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    chooser = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["GPUTUNE_CACHE"] = str(folder / "cache")
        (folder / "k.cu").write_text("__global__ void k(int* y, int v) { y[threadIdx.x] = v; }")
        (folder / "job.yaml").write_text(JOB)
        outcomes = [kill_once(args.gputune, folder, flags, chooser) for _ in range(args.kills)]
    faults = [fault for _, fault in outcomes if fault]
    print(f"{args.kills} kills, {sum(shown for shown, _ in outcomes)} trials shown, {len(faults)} faults", *faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
