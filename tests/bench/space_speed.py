#!/usr/bin/env python3
"""How long a search space takes to build: all of `gputune tune --dry-run` against Kernel Tuner's Searchspace alone.

    space_speed.py build/bin/gputune FOLDER_OF_T1_FILES

Needs kernel_tuner and GNU time. Exits 1 if the two count a space differently.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kernel_tuner.searchspace import Searchspace


def least_seconds(action, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - started)
    return min(times), result


def peer_count(path):
    space = json.loads(path.read_text())["ConfigurationSpace"]
    values = {parameter["Name"]: list(eval(parameter["Values"])) for parameter in space["TuningParameters"]}
    return Searchspace(values, [condition["Expression"] for condition in space.get("Conditions", [])], 1024).size


def write_space(path, lengths, conditions):
    parameters = [
        {"Name": f"p{at}", "Type": "int", "Values": f"list(range(1, {n + 1}))"} for at, n in enumerate(lengths)
    ]
    space = {"TuningParameters": parameters, "Conditions": [{"Expression": text} for text in conditions]}
    path.write_text(json.dumps({"ConfigurationSpace": space}))
    return path


def measure(program, path, peer_repeats):
    """Prints a row, and returns whether the counts agree."""
    command = [program, "tune", str(path), "--dry-run", "--json"]
    ours, output = least_seconds(lambda: subprocess.run(command, capture_output=True, check=True).stdout, 9)
    valid = json.loads(output)["space"]["valid"]
    peak = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True).stderr.split()[-1]
    theirs, count = least_seconds(lambda: peer_count(path), peer_repeats) if peer_repeats else (None, valid)
    peer = f"{1000 * theirs:16.1f}{theirs / ours:7.1f}x" if theirs else ""
    print(
        f"{path.stem:16}{valid:>17,}{1000 * ours:12.1f}{int(peak) / 1000:6.0f}{peer}",
        "" if count == valid else f"peer: {count}",
    )
    return count == valid


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    print(f"{'space':16}{'valid':>17}{'gputune ms':>12}{'MB':>6}{'Kernel Tuner ms':>16}{'ratio':>8}")
    agree = [measure(options.program, path, 3) for path in sorted(options.folder.glob("*.json"))]
    with tempfile.TemporaryDirectory() as folder:
        chain = [f"p{at} + p{at + 1} > 2" for at in range(10)]
        agree.append(measure(options.program, write_space(Path(folder, "two_million.json"), [4] * 11, chain), 1))
        total = " + ".join(f"p{at}" for at in range(12))
        measure(options.program, write_space(Path(folder, "product_1e12.json"), [10] * 12, [f"{total} <= 60"]), 0)
    return 0 if all(agree) else 1


if __name__ == "__main__":
    sys.exit(main())
