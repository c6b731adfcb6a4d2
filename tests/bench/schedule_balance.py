"""Dynamic balance on two cores: how soon it settles, what it gains, and how it takes a loaded core and a killed worker.

usage: schedule_balance.py GPUTUNE
"""

import contextlib
import json
import os
import pathlib
import signal
import statistics
import subprocess
import sys
import tempfile
import time

JOB = pathlib.Path(__file__).resolve().parents[2] / "configs" / "allocation.yaml"
SECOND_CORE = sorted(os.sched_getaffinity(0))[1]


def run(store, split, iterations, half_way=None):
    """Calls `half_way` with the process, once its second device has done about half of its work."""
    command = [sys.argv[1], "run", JOB, "--device=cpu:0,cpu:1", "--set=COLUMNS=2**16", "--json", f"--db={store}"]
    command += [f"--split={split}", f"--iterations={iterations}", f"--verify-every={iterations}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        with contextlib.ExitStack() as stack:
            if half_way:
                seconds, action = half_way
                while not (worker := second_worker(process.pid)) or cpu_seconds(worker) < seconds:
                    time.sleep(0.02)
                action(worker, stack)
            return json.loads(process.communicate()[0])


def second_worker(parent):
    for listing in pathlib.Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, listing.read_text().split()):
                if os.sched_getaffinity(child) == {SECOND_CORE}:
                    return child
    return None


def cpu_seconds(process):
    fields = pathlib.Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def load_the_core(_worker, stack):
    spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
    stack.callback(spinner.kill)
    os.sched_setaffinity(spinner.pid, {SECOND_CORE})


def show(answer):
    for number, iteration in enumerate(answer["iterations"], 1):
        share, imbalance = iteration["shares"][1], iteration["imbalance"]
        print(f"  {number:3} {iteration['time_ms']:7.1f} ms  cpu:1 has {share:6.1%}  imbalance {imbalance:4.0%}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        store = pathlib.Path(folder) / "bench.db"
        gains, settled, costs = [], [], []
        for _ in range(5):
            even, balanced = run(store, "even", 12), run(store, "fresh", 12)
            iterations = balanced["iterations"]
            gains.append(even["time_ms"] / balanced["time_ms"])
            settled.append(next((n for n, one in enumerate(iterations, 1) if one["imbalance"] < 0.1), None))
            costs += [one["balancing_ms"] / one["time_ms"] for one in iterations]
        print(f"even split {even['time_ms']:.1f} ms, balanced {balanced['time_ms']:.1f} ms, the last of 5 pairs")
        print(f"speed-up: median {statistics.median(gains):.3f}x, from {min(gains):.3f}x to {max(gains):.3f}x")
        print(f"first iteration within 10%: {settled}")
        print(f"the balancer's share of an iteration: median {statistics.median(costs):.4%}, at most {max(costs):.4%}")

        seconds = 12 * balanced["time_ms"] / 1000
        print("a busy loop joins cpu:1 half way through:")
        show(run(store, "fresh", 24, (seconds, load_the_core)))
        print("the worker of cpu:1 is killed half way through:")
        answer = run(store, "fresh", 16, (seconds / 2, lambda worker, _stack: os.kill(worker, signal.SIGKILL)))
        show(answer)
        print(f"  lost: {answer['lost']}, verified: {answer['verified']}")


if __name__ == "__main__":
    main()
