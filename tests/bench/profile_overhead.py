"""How much `gputune profile -- PROGRAM` slows a PyTorch training loop. Needs a GPU and PyTorch."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune")
    parser.add_argument("--pairs", type=int, default=3, help="runs with and without tracing, taken in turn")
    arguments = parser.parse_args()
    training = [sys.executable, Path(__file__).with_name("profile_training.py")]
    runs = {"plain": [], "traced": []}
    with tempfile.TemporaryDirectory() as folder:
        tracer = [arguments.gputune, "profile", "--db", f"{folder}/store.db", "-o", f"{folder}/profile.txt", "--"]
        for _ in range(arguments.pairs):
            for name, command in (("plain", training), ("traced", tracer + training)):
                runs[name].append(json.loads(subprocess.check_output(command)))
        print(Path(folder, "profile.txt").read_text())
    for model in runs["plain"][0]:
        plain, traced = ([run[model] * 1e3 for run in runs[name]] for name in runs)
        slowdown = statistics.median(traced) / statistics.median(plain) - 1
        print(f"{model}: {slowdown:+.1%}; ms a step, plain {[round(ms, 2) for ms in plain]}", end="")
        print(f", traced {[round(ms, 2) for ms in traced]}")


if __name__ == "__main__":
    main()
