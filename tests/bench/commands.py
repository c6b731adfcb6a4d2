#!/usr/bin/env python3
"""Wall time and peak memory of each command, at a usual size and at ten times that."""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SAXPY = Path(__file__).resolve().parents[2] / "configs/saxpy.yaml"
QUICK = ["--job-parameters-only", "--no-verdict"]
KERNEL = "__global__ void k(int* y, int v) { y[threadIdx.x] = v; }\n"
HEAD = "source: k.cu\nconstants: {N: 1}\n"
LAUNCH = (
    "kernel: k\nblock: [32]\ngrid: [1]\narguments:\n"
    "  - {name: y, type: int32, size: 32, expect: N + A}\n  - {name: v, type: int32, value: N + A}\n"
)


def write(name, text):
    Path(name).write_text(text)
    return name


def small_job(name="job.yaml", values=4, more=""):
    """A kernel that takes next to no time and is compiled once, so that what is timed is gputune."""
    write("k.cu", KERNEL)
    return write(name, f"{HEAD}parameters: {{A: {{values: 'list(range({values}))', macro: false}}}}\n{LAUNCH}{more}")


def git(*words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words], check=True)


# Each of these sets up a folder, and returns commands. The last is the one that is timed.


def with_data(*commands):
    def prepare(megabytes):
        write("workload.yaml", f"tasks: [{{job: '{SAXPY}'}}]\n")
        return [[*words, "--set", f"N={megabytes * 125_000}"] for words in commands]

    return prepare


def tune_trials(count):
    return [["tune", small_job(values=count), "--strategy", "exhaustive", *QUICK]]


def tune_cases(count):
    cases = json.dumps([{"N": size + 1} for size in range(count)])
    return [["tune", small_job(more=f"cases: {cases}\n"), *QUICK]]


def tune_steps(count):
    write("k.cu", KERNEL)
    buffers = [{"name": f"y{step}", "type": "int32", "size": 32} for step in range(count)]
    value = {"name": "v", "type": "int32", "value": 1}
    steps = [{"kernel": "k", "block": [32], "grid": [1], "arguments": [each["name"], value]} for each in buffers]
    return [["tune", write("job.yaml", f"{HEAD}buffers: {json.dumps(buffers)}\nsteps: {json.dumps(steps)}\n"), *QUICK]]


def tune_replay(count):
    draw = random.Random(1)
    # Row by row, since a child's peak memory starts from this process's.
    with open("cache.json", "w") as file:
        file.write('{"device_name": "made up", "kernel_name": "k", "tune_params_keys": ["a", "b", "c"], "cache": {')
        for index in range(count):
            times = [1 + draw.random() for _ in range(7)]
            row = {"a": index % 10, "b": index // 10 % 10, "c": index // 100, "times": times, "time": 1.5}
            file.write(f'{"," if index else ""}"{index}": {json.dumps(row)}\n')
        file.write("}}")
    return [["tune", "--replay", "cache.json", "--trials", "200"]]


def check_jobs(count):
    jobs = [small_job(f"job{index}.yaml") for index in range(count)]
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Add the jobs")
    write("k.cu", f"// An edit that leaves the code as it was.\n{KERNEL}")
    return [["check", *jobs, "--against", "HEAD"]]


def schedule_tasks(count):
    tasks = [{"name": f"task {index}", "job": small_job(), "set": {"N": index}} for index in range(count)]
    return [["schedule", write("workload.yaml", f"tasks: {json.dumps(tasks)}\n")]]


def init_lines(count):
    function = "__device__ int f{0}(int x) {{\n    int y = x * {0};\n    return y + 1;\n}}\n\n"
    return [["init", write("k.cu", "".join(map(function.format, range(count // 5))) + KERNEL)]]


TUNE_SAXPY = ["tune", SAXPY, "--trials", "5", *QUICK]
SAVE = ["check", SAXPY, "--save", "base", "--allow-new"]
ROWS = [
    ("run", 100, "MB", with_data(["run", SAXPY])),
    ("run -o", 100, "MB", with_data(["run", SAXPY, "-o", "out"])),
    ("profile", 100, "MB", with_data(["profile", SAXPY], ["profile", SAXPY])),  # The first measures the ceilings.
    ("tune --trials 5", 100, "MB", with_data(TUNE_SAXPY)),
    ("best", 100, "MB", with_data(TUNE_SAXPY, ["best", SAXPY])),
    ("check --save", 100, "MB", with_data(SAVE)),
    ("check --against", 100, "MB", with_data(SAVE, ["check", SAXPY, "--against", "base"])),
    ("schedule", 100, "MB", with_data(["schedule", "workload.yaml"])),
    ("tune", 200, "trials", tune_trials),
    ("tune", 200, "stored trials", lambda count: 2 * tune_trials(count)),
    ("tune", 10, "cases", tune_cases),
    ("tune", 10, "steps", tune_steps),
    ("tune --replay", 10_000, "configurations", tune_replay),
    ("best --lock", 10, "cases", lambda count: [*tune_cases(count), ["best", "job.yaml", "--lock"]]),
    ("run", 1000, "iterations", lambda count: [["run", small_job(), "--iterations", str(count)]]),
    ("check --against", 10, "jobs", check_jobs),
    ("schedule", 10, "tasks", schedule_tasks),
    ("init", 500, "lines", init_lines),
]


def measure(command):
    """Seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command}: {said.decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def measure_afresh(args, prepare, size):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for words in prepare(size):
            device = [] if words[0] == "init" or "--replay" in words else ["--device", args.device]
            result = measure([args.gputune, *words, *device])
        return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune", type=lambda name: Path(name).resolve())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="the rows whose command or unit contains this")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(GPUTUNE_DB="gputune.db", GPUTUNE_CACHE=cache)
        for title, size, unit, prepare in (row for row in ROWS if args.only in f"{row[0]} {row[2]}"):
            cells = []
            for scale in (1, 10):
                runs = [measure_afresh(args, prepare, scale * size) for _ in range(args.runs)]
                seconds, megabytes = zip(*runs, strict=True)
                cells.append(f"{statistics.median(seconds):.2f} s, {max(megabytes):,.0f} MB |")
            print(f"| `{title}` | {size:,} {unit} |", *cells, flush=True)


if __name__ == "__main__":
    main()
