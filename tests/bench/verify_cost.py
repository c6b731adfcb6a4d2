#!/usr/bin/env python3
"""What verifying one trial costs, and the peak memory of a search, for each gputune that is named.

A search runs configurations that share one compile. The same search with `verify: false` on every buffer gives the cost
of a launch and of the rest of a trial, and what is left is verification.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

SOURCE = """#include <cuda_fp16.h>
__global__ void k(const T* x, T* y, int unused) {
    const int i = blockIdx.x * 256 + threadIdx.x;
    y[i] = T(RESULT);
}
"""
# The type, the kernel's result, and the keys of its output.
CASES = {
    "float, against the default": ("float", "1.1f * x[i] + 0.3f", {}),
    "float, against `expect`": ("float", "1.1f * x[i] + 0.3f", {"expect": "1.1 * x[i] + 0.3"}),
    "float, an update": ("float", "y[i] - 0.1f * x[i]", {"fill": "random", "expect": "y[i] - 0.1 * x[i]"}),
    "double, against `expect`": ("double", "x[i] / 3 + 0.3", {"expect": "(x[i] + 0.9) / 3"}),
    "half, against `expect`": ("half", "1.1f * float(x[i]) + 0.3f", {"expect": "1.1 * x[i] + 0.3"}),
    "half, an update": ("half", "float(y[i]) - 0.1f * float(x[i])", {"fill": "random", "expect": "y[i] - 0.1 * x[i]"}),
    "half arithmetic, measured": ("half", "x[i] * T(1.1f) + T(0.3f)", {"expect": "1.1 * x[i] + 0.3"}),
}


def search(gputune, device, folder, case, size, verified):
    """The milliseconds and launches of each trial after the first two, and the largest process's megabytes."""
    type_name, result, keys = case
    off = {} if verified else {"verify": False}
    output = {key: value for key, value in keys.items() if verified or key == "fill"}
    job = {
        "source": "k.cu",
        "kernel": "k",
        "parameters": {"A": {"values": list(range(12)), "macro": False}},
        "block": [256],
        "grid": [size // 256],
        "arguments": [
            {"name": "x", "type": type_name, "size": size, "fill": "random", **off},
            {"name": "y", "type": type_name, "size": size, **output, **off},
            {"name": "unused", "type": "int32", "value": "A"},
        ],
    }
    (folder / "k.cu").write_text(f"#define T {type_name}\n#define RESULT {result}\n{SOURCE}")
    (folder / "job.yaml").write_text(json.dumps(job))
    with tempfile.TemporaryDirectory() as store:
        flags = ["--strategy", "exhaustive", "--job-parameters-only", "--no-verdict", "--json", "--device", device]
        command = [gputune, "tune", folder / "job.yaml", *flags, "--db", Path(store) / "store.db"]
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        answer = json.load(child.stdout)
        megabytes = os.wait4(child.pid, 0)[2].ru_maxrss / 1000
    trials = [trial for trial in answer["trials"] if trial["phase"] == "explore"]
    assert all(trial["status"] == "ok" for trial in trials), trials
    pairs = zip(trials[1:], trials[2:], strict=False)
    return [(trial["elapsed_ms"] - last["elapsed_ms"], trial["launches"]) for last, trial in pairs], megabytes


def cost(*arguments):
    plain, _ = search(*arguments, verified=False)
    launch_ms = statistics.median(ms / launches for ms, launches in plain)
    trials, megabytes = search(*arguments, verified=True)
    # The launch that is verified counts as verification.
    return statistics.median(ms - (launches - 1) * launch_ms for ms, launches in trials), megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=2**24, help="elements in each buffer")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="the rows whose title contains this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["GPUTUNE_CACHE"] = name
        for title, case in CASES.items():
            if arguments.only not in title:
                continue
            runs = [
                [cost(program, arguments.device, Path(name), case, arguments.size) for program in arguments.programs]
                for _ in range(arguments.runs)
            ]
            cells = [map(statistics.median, zip(*own, strict=True)) for own in zip(*runs, strict=True)]
            print(f"{title:28}", *(f"{ms:7.1f} ms {megabytes:5.0f} MB" for ms, megabytes in cells), flush=True)


if __name__ == "__main__":
    main()
