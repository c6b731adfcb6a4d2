"""Streams against their ceiling and a full sweep, and co-scheduling over all unlike pairs of the examples.

usage: schedule_overlap.py GPUTUNE streams|pairs [--large] [--device D] [--configs FILE] [--keep DIR]
"""

import argparse
import json
import math
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

CONFIGS = pathlib.Path(__file__).resolve().parents[2] / "configs"
EXAMPLES = ["matmul", "nbody", "stencil", "saxpy", "transpose", "reduction", "histogram"]
# At their own sizes the tuned compute kernels are one wave of blocks, which leaves little to share out.
LARGE = {"matmul": {"N": 4096}, "nbody": {"N": 2**16}, "stencil": {"WIDTH": 8192}, "saxpy": {"N": 2**26}}
LARGE |= {"transpose": {"ROWS": 8192, "COLUMNS": 8192}, "reduction": {"N": 2**26}, "histogram": {"N": 2**27}}


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.folder = pathlib.Path(folder)
        self.pinned = json.loads(pathlib.Path(options.configs).read_text()) if options.configs else {}

    def call(self, *words, db="bench.db"):
        command = [self.options.gputune, *map(str, words), "--db", str(self.folder / db)]
        device = ["--device", self.options.device] if self.options.device and words[0] != "report" else []
        output = ["--format", "json"] if words[0] == "report" else ["--json"]
        done = subprocess.run(command + device + output, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)}\n{done.stderr}")
        return json.loads(done.stdout)

    def keep(self, name, answer):
        if self.options.keep:
            (pathlib.Path(self.options.keep) / f"{name}{'-large' * self.options.large}.json").write_text(
                json.dumps(answer)
            )

    def config(self, job):
        if job not in self.pinned:
            best = self.call("tune", CONFIGS / f"{job}.yaml", "--job-parameters-only")["best"]["config"]
            self.pinned[job] = {name: value for name, value in best.items() if "." not in name}
        return self.pinned[job] | (LARGE[job] if self.options.large else {})

    def streams(self):
        print("job        count  one stream  tuned     speed-up  ceiling  of it  both ways  sweep's best  tuned/best")
        for job in self.options.jobs or ["saxpy", "stencil", "matmul"]:
            text = re.sub(r"(?m)^(\s*source:) \.\./", rf"\1 {CONFIGS.parent}/", (CONFIGS / f"{job}.yaml").read_text())
            path = self.folder / f"{job}.yaml"
            path.write_text(text + "streams: auto\n")
            tune = ["tune", path, "--no-verdict", "--job-parameters-only"]
            tune += [f"--set={name}={value}" for name, value in self.config(job).items()]
            chosen = self.call(*tune, db=f"{job}.db")["best"]["config"]["STREAMS"]
            plan = self.call("report", db=f"{job}.db")["plans"][0]
            swept = self.call(*tune, "--strategy", "exhaustive", "--set=STREAMS=range(1, 49)", db=f"{job}-sweep.db")
            times = {}
            for trial in swept["trials"]:
                times.setdefault(trial["config"]["STREAMS"], []).append(trial["time_ms"])
            times = {count: statistics.median(visits) for count, visits in times.items()}
            best = min(times, key=times.get)
            stages = plan["plan"]["stages"]
            gain = plan["baseline_ms"] / plan["time_ms"]
            print(
                f"{job:10} {chosen:5}  {plan['baseline_ms']:7.3f} ms  {plan['time_ms']:6.3f} ms {gain:7.2f}x"
                f" {stages['ceiling']:7.2f}x {gain / stages['ceiling']:6.0%} {stages['link_ceiling']:9.2f}x"
                f" {best:13} {times[chosen] / times[best]:11.3f}",
                flush=True,
            )
            self.keep(f"streams-{job}", {"plan": plan, "sweep": times})

    def schedule(self, counts):
        tasks = [
            {"job": str(CONFIGS / f"{job}.yaml"), "count": count, "set": self.config(job)}
            for job, count in counts.items()
        ]
        path = self.folder / "workload.yaml"
        path.write_text(json.dumps({"tasks": tasks}))
        answer = self.call("schedule", path)
        self.keep("-".join(counts), answer)
        return answer

    def pairs(self):
        alone = {task["name"]: task for task in self.schedule(dict.fromkeys(self.options.jobs or EXAMPLES, 1))["tasks"]}
        for name, task in alone.items():
            print(f"{name:10} {task['alone_ms']:8.4f} ms  mix intensity {task['mix_intensity']:.3g}")
        compute = [name for name in alone if alone[name]["mix_intensity"] >= 1]
        memory = [name for name in alone if name not in compute]
        print("pair                      counts    serial   streams    paired  kept     over serial  over streams")
        gains = []
        for pair in [(one, other) for one in compute for other in memory] + [tuple(memory[:2])]:
            # Each side gets about the same time, which is where there is most to gain.
            span_ms = max(alone[name]["alone_ms"] for name in pair)
            counts = {name: round(span_ms / alone[name]["alone_ms"]) for name in pair}
            answer = self.schedule(counts)
            plans = answer["plans"]
            gain = (plans["serial"] / answer["time_ms"], plans["streams"] / answer["time_ms"])
            control = pair[0] in memory
            gains += [] if control else [gain]
            print(
                f"{' + '.join(pair):25} {'+'.join(map(str, counts.values())):6}"
                f" {plans['serial']:9.4f} {plans['streams']:9.4f}"
                f" {plans['paired'] or math.nan:9.4f}  {answer['plan']:8} {gain[0]:10.2f}x {gain[1]:12.2f}x"
                + ("  (alike: a control)" if control else ""),
                flush=True,
            )
        for name, column in zip(["serial", "plain streams"], zip(*gains, strict=True), strict=True):
            print(f"over {name}: mean {statistics.mean(column):.3f}x, from {min(column):.2f}x to {max(column):.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune")
    parser.add_argument("method", choices=["streams", "pairs"])
    parser.add_argument("--device")
    parser.add_argument("--large", action="store_true", help="four times the data")
    parser.add_argument("--jobs", nargs="+")
    parser.add_argument("--configs", help="JSON with each example's best configuration, in place of tuning it first")
    parser.add_argument("--keep", help="a folder for each run's whole answer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        getattr(Bench(options, folder), options.method)()


if __name__ == "__main__":
    main()
