#!/usr/bin/env python3
"""Wall-clock time to within 5% of the best configuration on a real GPU: gputune against Kernel Tuner.

    live_race.py build/bin/gputune configs/matmul.yaml configs/stencil.yaml configs/nbody.yaml

Needs kernel_tuner, cuda-bindings, CuPy and PyYAML. Each run starts with empty caches and notes when its leader changed.
Afterwards one timer, which is neither tuner's, times every leader; the best is the fastest that any run found.

Where the two cannot be treated alike, Kernel Tuner has the advantage. Its clock leaves out starting Python and making
the data, it verifies nothing, and for each kernel its quickest strategy counts. It uses one core, so several of its
runs go at once; they take turns on the GPU, and the wait is taken off their clocks. A run that is stopped before it
reaches the target counts as reaching it then, so the ratio is a lower bound.
"""

import argparse
import contextlib
import fcntl
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from live_job import Judge, LiveJob

TARGET = 1.05
# A leader that its own tuner timed at more than this many times its winner cannot be on target, and is not timed again.
WORTH_JUDGING = 1.25


@dataclass
class Run:
    job: str
    tuner: str
    seed: int
    leaders: list = field(
        default_factory=list
    )  # (seconds, configuration, the tuner's own time); the last is the winner
    seconds: float = 0
    trials: int = 0
    valid: int = 0

    def contenders(self):
        return [config for _, config, own in self.leaders if own <= WORTH_JUDGING * self.leaders[-1][2]]

    def seconds_to(self, target, judged):
        return next((when for when, config, _ in self.leaders if judged.get(config, math.inf) <= target), None)


def run_gputune(program, path, seed, cap):
    job = LiveJob(path)
    with tempfile.TemporaryDirectory() as folder:
        caches = {"GPUTUNE_CACHE": folder, "CUDA_CACHE_PATH": f"{folder}/cuda"}
        command = [
            program,
            "tune",
            path,
            "--json",
            "--device",
            "cuda:0",
            "--db",
            f"{folder}/store.db",
            "--seed",
            str(seed),
        ]
        started = time.perf_counter()
        output = subprocess.run(
            [*command, "--budget", f"{cap}s"], env=os.environ | caches, capture_output=True, text=True
        )
        run = Run(path, "gputune", seed, seconds=time.perf_counter() - started)
    if output.returncode != 0:
        sys.exit(output.stderr)
    result = json.loads(output.stdout)
    trials = result["trials"]

    def key(config):
        return tuple((name, config[name]) for name in job.parameters)

    own = {key(trial["config"]): trial["time_ms"] for trial in trials if trial["status"] == "ok"}
    for trial in trials:
        if trial["leader"] and (not run.leaders or run.leaders[-1][1] != key(trial["leader"])):
            run.leaders.append((trial["elapsed_ms"] / 1000, key(trial["leader"]), own[key(trial["leader"])]))
    run.leaders.append((run.seconds, key(result["best"]["config"]), result["best"]["time_ms"]))
    run.trials, run.valid = len({key(trial["config"]) for trial in trials}), result["space"]["valid"]
    return run


class OutOfTime(BaseException):
    """Not an Exception, so that no strategy catches it."""


def run_kernel_tuner(path, strategy, seed, cap, folder):
    os.environ["CUDA_CACHE_PATH"] = tempfile.mkdtemp(dir=folder)
    os.chdir(folder)
    sys.modules["torch"] = None  # Optional, and seconds to import.
    import kernel_tuner
    from kernel_tuner.core import DeviceInterface
    from kernel_tuner.searchspace import Searchspace

    job = LiveJob(path)
    run = Run(path, strategy, seed)
    random.seed(seed)
    np.random.seed(seed)
    arguments, symbols = job.arguments(), job.symbols()
    # Kernel Tuner's solver is quickest on restrictions as text, which can name only parameters.
    restrictions = [kernel_tuner.util.replace_param_occurrences(text, job.names) for text in job.spec["constraints"]]
    run.valid = Searchspace(job.parameters, list(restrictions), 1024).size
    benchmark, attempt = DeviceInterface.benchmark, DeviceInterface.compile_and_benchmark
    started = time.perf_counter()

    def benchmark_in_turn(*arguments, **options):
        nonlocal started
        with open(f"{folder}/gpu.lock", "w") as lock:
            asked = time.perf_counter()
            fcntl.flock(lock, fcntl.LOCK_EX)
            started += time.perf_counter() - asked
            return benchmark(*arguments, **options)

    def attempt_and_note(device, source, data, config, *rest):
        result = attempt(device, source, data, config, *rest)
        run.seconds, run.trials = time.perf_counter() - started, run.trials + 1
        if "__error__" not in result and (not run.leaders or result["time"] < run.leaders[-1][2]):
            run.leaders.append(
                (run.seconds, tuple((name, int(config[name])) for name in job.parameters), float(result["time"]))
            )
        if run.seconds > cap:
            raise OutOfTime
        return result

    DeviceInterface.benchmark, DeviceInterface.compile_and_benchmark = benchmark_in_turn, attempt_and_note
    with contextlib.suppress(OutOfTime):
        kernel_tuner.tune_kernel(
            job.kernel,
            job.source,
            lambda config: job.axes("grid", config),
            arguments,
            job.parameters,
            grid_div_x=[],
            grid_div_y=[],
            block_size_names=list(job.spec["block"]),
            restrictions=restrictions,
            cmem_args=symbols,
            compiler_options=job.options,
            lang="NVCUDA",
            strategy=strategy,
            strategy_options={"max_fevals": max(100, round(5 * cap))},
            quiet=True,
        )
    return run


def report(path, runs, judged):
    """Prints one job's table, and returns how many times sooner gputune is than the quickest strategy."""
    best = min(judged.values())
    sizes = {run.valid for run in runs}
    if len(sizes) != 1:
        sys.exit(f"{path}: the tuners disagree on the size of the space: {sizes}")
    print(f"\n{Path(path).stem}: {sizes.pop()} configurations, best {best:.4f} ms: {dict(min(judged, key=judged.get))}")
    print(f"  {'tuner':24}{'median s':>9}{'trials/s':>10}{'winner/best':>13}  seconds to the target, by seed")
    medians = {}
    for tuner in dict.fromkeys(run.tuner for run in runs):
        own = [run for run in runs if run.tuner == tuner]
        reached = [run.seconds_to(TARGET * best, judged) for run in own]
        missed = [math.inf if tuner == "gputune" else run.seconds for run in own]
        medians[tuner] = statistics.median(when or stop for when, stop in zip(reached, missed, strict=True))
        winner = statistics.median(judged[run.leaders[-1][1]] for run in own) / best
        rate = sum(run.trials for run in own) / sum(run.seconds for run in own)
        each = " ".join(
            f"{when:.1f}" if when else f">{run.seconds:.0f}" for when, run in zip(reached, own, strict=True)
        )
        print(f"  {tuner:24}{medians[tuner]:9.1f}{rate:10.1f}{winner:13.3f}  {each}")
    ours = medians.pop("gputune")
    print(f"  gputune is {min(medians.values()) / ours:.1f}x sooner than the quickest strategy")
    return min(medians.values()) / ours


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("jobs", nargs="+", type=lambda path: str(Path(path).resolve()))
    parser.add_argument(
        "--strategies", nargs="+", default=["hybrid_vndx", "simulated_annealing", "adaptive_tabu_greywolf"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cap", type=float, default=10, help="seconds for a run of gputune")
    parser.add_argument("--peer-cap", type=float, default=120, help="seconds for a run of Kernel Tuner")
    parser.add_argument("--at-once", type=int, default=max(1, os.cpu_count() // 2), help="runs of Kernel Tuner")
    parser.add_argument("--save", type=Path, help="write every run and every judged time here, as JSON")
    options = parser.parse_args()

    seeds = range(1, options.seeds + 1)
    runs = [run_gputune(options.program, path, seed, options.cap) for path in options.jobs for seed in seeds]
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(options.at_once, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        peers = [
            pool.submit(run_kernel_tuner, path, strategy, seed, options.peer_cap, folder)
            for seed in seeds
            for path in options.jobs
            for strategy in options.strategies
        ]
        runs += [peer.result() for peer in peers]
    record = {"runs": [asdict(run) for run in runs], "judged": {}}

    judge = Judge()
    ratios = []
    try:
        for path in options.jobs:
            own = [run for run in runs if run.job == path]
            judged = judge.times(LiveJob(path), sorted({config for run in own for config in run.contenders()}))
            record["judged"][path] = list(judged.items())
            ratios.append(report(path, own, judged))
    finally:
        if options.save:
            options.save.write_text(json.dumps(record))
    print(f"\ngeometric mean: {math.prod(ratios) ** (1 / len(ratios)):.1f}x")


if __name__ == "__main__":
    main()
