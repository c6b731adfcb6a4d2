"""How many planted bugs a rule of verification catches, and how many right variants of the same kernels it refuses.

Each job in tests/data/planted has one parameter, WAY, which is `plain` (the default), a right variant (`right_...`) or
a bug (`bug_KIND...`). The type of the elements is the constant T, and `x-types` lists its values. As a parameter, T
would leave the default, and so the truth, at the first type.

gputune's verdicts come from tuning each job for each type. A variant that passes as a trial is then tuned alone, to get
the verdict that it would have as the winner. The outputs come from running each variant with verification
off, so they do not depend on the rule. A variant counts only if some bit of its outputs differs from the plain one's.

The allclose rules compare with the plain variant's outputs. They are shown all that gputune should see, the inputs and
a result in a variable included, which is more than their users commonly give them.

Needs numpy, ml_dtypes and PyYAML.
"""

import argparse
import copy
import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np
import yaml

ROOT = Path(__file__).resolve().parents[2]
JOBS = ROOT / "tests/data/planted"
TYPES = {"float": np.float32, "half": np.float16, "bfloat16": ml_dtypes.bfloat16}
KINDS = [
    "clamped",
    "damaged_input",
    "double_count",
    "dropped_term",
    "lost_tail",
    "low_precision",
    "off_by_one",
    "skipped_update",
    "small_values_flushed",
    "stale_value",
    "swapped_index",
    "ulp_bias",
    "unstable_form",
    "wrong_formula",
    "wrong_scale",
    "wrong_sign",
]
# The relative and the absolute tolerance for each type.
ALLCLOSE = {
    "Kernel Tuner": dict.fromkeys(TYPES, (1e-5, 1e-6)),
    "torch.allclose": dict.fromkeys(TYPES, (1e-5, 1e-8)),
    "torch assert_close": {"float": (1.3e-6, 1e-5), "half": (1e-3, 1e-5), "bfloat16": (1.6e-2, 1e-5)},
}


@dataclass
class Variant:
    kernel: str
    type: str
    way: str
    # How its outputs differ from the plain variant's, in words. Empty if no bit does.
    change: str = ""
    # The status and the reason that each rule gave.
    verdicts: dict = field(default_factory=dict)

    @property
    def is_bug(self):
        return self.way.startswith("bug_")

    @property
    def kind(self):
        return next(kind for kind in KINDS if f"{self.way}_".startswith(f"bug_{kind}_"))

    def misjudged_by(self, rule):
        """A crash or a refused job is no catch, since it does not show that the comparison can tell."""
        return self.verdicts[rule][0] != ("wrong" if self.is_bug else "ok")

    def __str__(self):
        return f"{self.kernel} {self.type} {self.way}"


def call(gputune, device, *words):
    """What a command printed as JSON, or None, and its last message. Each gets a new store, so nothing is reused."""
    with tempfile.TemporaryDirectory() as folder:
        command = [gputune, *words, "--device", device, "--db", Path(folder) / "store.db", "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    message = done.stderr[max(done.stderr.rfind("gputune:"), 0) :]
    return json.loads(done.stdout) if done.stdout.strip() else None, " ".join(message.split())


def tune(gputune, device, path, type_name, *more):
    """The status and the reason for each way that was tried, and what to say of any other."""
    flags = ["--strategy", "exhaustive", "--job-parameters-only", "--no-verdict", "--set", f"T={type_name}"]
    answer, message = call(gputune, device, "tune", path, *flags, *more)
    verdicts = {}
    for trial in (answer or {}).get("trials", []):
        # A variant is visited again in the race, and a failure at any visit rules it out.
        if verdicts.get(trial["config"]["WAY"], ("ok",))[0] == "ok":
            verdicts[trial["config"]["WAY"]] = (trial["status"], trial.get("reason", ""))
    return verdicts, ("not tried", message)


def as_winner(gputune, device, path, type_name, way, as_trial):
    if as_trial[0] != "ok":
        return as_trial
    tried, otherwise = tune(gputune, device, path, type_name, "--set", f"WAY={way}")
    return tried.get(way, otherwise)


def ways_of(job, type_name):
    """The constraints are Python, and name nothing but T and WAY."""
    ways = job["parameters"]["WAY"]
    for way in ways:
        if way != "plain" and not f"{way}_".startswith(("right_", *(f"bug_{kind}_" for kind in KINDS))):
            sys.exit(f"{job['source']}: {way} is neither a right variant nor a known kind of bug")
    constraints = job.get("constraints", [])
    return [way for way in ways if all(eval(rule, {"T": type_name, "WAY": way}) for rule in constraints)]


def buffers_of(job):
    """Every buffer that is not scratch space, by name."""
    entries = [*job.get("buffers", []), *job.get("arguments", []), job.get("x-observer", {})]
    return {entry["name"]: entry for entry in entries if "size" in entry and entry.get("verify") is not False}


def unverified(job, type_name, way):
    """A copy of the job that has one variant and no truth."""
    job = copy.deepcopy(job)
    for key in ("reference", "constraints"):
        job.pop(key, None)
    job.update(source=str(JOBS / job["source"]), parameters={"WAY": [way]}, default={"WAY": way})
    job["constants"]["T"] = type_name
    for entry in buffers_of(job).values():
        entry.pop("expect", None)
        entry["verify"] = False
    if observer := job.pop("x-observer", None):
        job["arguments"] = [observer if entry["name"] == observer["name"] else entry for entry in job["arguments"]]
    return job


def copier(job, type_name):
    """A job that copies each filled buffer. `run` saves only the buffers that change, and this gives the others."""
    entries = [entry for entry in buffers_of(job).values() if "fill" in entry and entry["type"] != "int32"]
    filled = [entry | {"verify": False} for entry in entries]
    steps = []
    for entry in filled:
        entry.pop("expect", None)
        target = {"name": f"{entry['name']}_copy", "type": entry["type"], "size": entry["size"], "verify": False}
        count = {"name": f"{entry['name']}_count", "type": "int32", "value": entry["size"]}
        kernel = f"copy_of<{type_name if entry['type'] == 'T' else entry['type']}>"
        steps.append({"kernel": kernel, "block": [128], "grid": [1], "arguments": [count, entry["name"], target]})
    space = {"constants": job["constants"] | {"T": type_name}, "defines": {"T": "T"}, "parameters": {"WAY": ["plain"]}}
    return {"source": str(JOBS / "planted.cuh"), **space, "buffers": filled, "steps": steps}


def saved_outputs(gputune, device, kept, job):
    """The folder of a job's outputs, which is named by a digest of all that they depend on."""
    text = yaml.safe_dump(job, sort_keys=False)
    source = Path(job["source"])
    parts = [text, device, source.read_text(), (JOBS / "planted.cuh").read_text()]
    digest = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
    label = "-".join([source.stem, job["constants"]["T"], *job["parameters"]["WAY"]])
    saved = kept / f"{label}-{digest}"
    if not saved.exists():
        with tempfile.TemporaryDirectory(dir=kept) as name:
            folder = Path(name)
            (folder / "job.yaml").write_text(text)
            (folder / "outputs").mkdir()
            answer, message = call(gputune, device, "run", folder / "job.yaml", "-o", folder / "outputs")
            if not answer or "reason" in answer:
                sys.exit(f"{label} did not run: {message}")
            (folder / "outputs").rename(saved)
    return saved


def outputs(run, job, type_name, way):
    """What each buffer holds after a variant has run, by name."""
    written = run(unverified(job, type_name, way))
    arrays = {}
    for name, entry in buffers_of(job).items():
        element = type_name if entry["type"] == "T" else entry["type"]
        if element in TYPES:
            file = written / f"{name}.npy"
            if not file.exists():
                file = run(copier(job, type_name)) / f"{name}_copy.npy"
            array = np.load(file).view(TYPES[element])
            summed = entry.get("verify") == {"as": "sum"}
            arrays[name] = array.astype(np.float64).sum(keepdims=True).astype(array.dtype) if summed else array
    return arrays


def describe_change(plain, other):
    parts = []
    for name, expected in plain.items():
        bits = f"u{expected.itemsize}"
        changed = expected.view(bits) != other[name].view(bits)
        if changed.any():
            before, after = (array[changed].astype(np.float64) for array in (expected, other[name]))
            limits = ml_dtypes.finfo(expected.dtype)
            ulp = 2 ** np.floor(np.log2(np.maximum(abs(before), float(limits.tiny)))) * float(limits.eps)
            error = abs(after - before)
            size = f"by up to {error.max():.2g} and {(error / ulp).max():.3g} ulp"
            parts.append(f"{changed.sum()} of {changed.size} in {name}, {size}")
    return "; ".join(parts)


def allclose(tolerances, plain, other):
    for name, expected in plain.items():
        relative, absolute = next(tolerances[key] for key, dtype in TYPES.items() if dtype == expected.dtype)
        close = np.isclose(other[name].astype(np.float64), expected.astype(np.float64), relative, absolute)
        if not close.all():
            return "wrong", f"{(~close).sum()} of {close.size} in {name} are not close"
    return "ok", ""


def judge(programs, device, kept, path, type_name):
    job = yaml.safe_load(path.read_text())
    verdicts = {rule: tune(program, device, path, type_name) for rule, program in programs.items()}
    # Any build gives the same outputs, and the last is the old one if there is one.
    run = functools.partial(saved_outputs, list(programs.values())[-1], device, kept)
    plain = outputs(run, job, type_name, "plain")
    variants = []
    for way in ways_of(job, type_name):
        arrays = outputs(run, job, type_name, way)
        variant = Variant(path.stem, type_name, way, describe_change(plain, arrays))
        variant.verdicts = {rule: tried.get(way, otherwise) for rule, (tried, otherwise) in verdicts.items()}
        for rule, program in programs.items():
            as_trial = variant.verdicts[f"{rule}, any trial"] = variant.verdicts[rule]
            variant.verdicts[rule] = as_winner(program, device, path, type_name, way, as_trial)
        variant.verdicts |= {rule: allclose(tolerances, plain, arrays) for rule, tolerances in ALLCLOSE.items()}
        variants.append(variant)
    return variants


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="   ")
    print()


def share(count, total):
    return f"{count} of {total} ({count / max(total, 1):.1%})"


def report(variants, rules, listed):
    bugs = [variant for variant in variants if variant.is_bug and variant.change]
    right = [variant for variant in variants if not variant.is_bug and variant.change]
    plain = [variant for variant in variants if variant.way == "plain"]
    same = Counter(variant.is_bug for variant in variants if not variant.change and variant.way != "plain")
    print(f"{len({variant.kernel for variant in variants})} kernels, {len({bug.kind for bug in bugs})} kinds of bug.")
    print(f"Left out for changing no output: {same[True]} bugs and {same[False]} right variants.\n")

    def misjudged(group, rule):
        return sum(variant.misjudged_by(rule) for variant in group)

    rows = [["rule", "bugs caught", "right variants refused", "defaults refused"]]
    for rule in rules:
        caught = share(len(bugs) - misjudged(bugs, rule), len(bugs))
        refused = share(misjudged(right, rule), len(right))
        rows.append([rule, caught, refused, "" if rule in ALLCLOSE else f"{misjudged(plain, rule)} of {len(plain)}"])
    print_table(rows)

    rows = [["bugs caught", "planted", *rules]]
    for kind in KINDS:
        for type_name in TYPES:
            if group := [bug for bug in bugs if (bug.kind, bug.type) == (kind, type_name)]:
                counts = [len(group), *(len(group) - misjudged(group, rule) for rule in rules)]
                rows.append([f"{kind}, {type_name}", *map(str, counts)])
    print_table(rows)

    for rule in listed:
        for variant in variants:
            if variant.misjudged_by(rule) and (variant.change or not variant.is_bug):
                status, reason = variant.verdicts[rule]
                outcome = f"{rule} {'missed' if variant.is_bug else 'refused'} {variant} ({status})"
                print(f"{outcome}: changes {variant.change or 'nothing'}" + (f"\n    {reason}" if reason else ""))
    for variant in variants:
        if variant.is_bug and not variant.change:
            print(f"{variant} changes no output, so a constraint should rule it out")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gputune", type=Path, nargs="?", default=ROOT / "build/bin/gputune")
    parser.add_argument("--old", type=Path, help="an earlier gputune, to judge beside it")
    parser.add_argument("--device", default="cpu")
    names = sorted(path.stem for path in JOBS.glob("*.yaml"))
    parser.add_argument("--kernels", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--types", nargs="+", choices=list(TYPES), default=list(TYPES))
    parser.add_argument("--keep", type=Path, help="a folder for outputs and compiled code, to use again on a later run")
    parser.add_argument("--list-all", action="store_true", help="list the mistakes of every rule, not only the first")
    arguments = parser.parse_args()
    programs = {"gputune": arguments.gputune.resolve()}
    if arguments.old:
        programs["old gputune"] = arguments.old.resolve()
    variants = []
    with tempfile.TemporaryDirectory() as scratch:
        kept = (arguments.keep or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        os.environ["GPUTUNE_CACHE"] = str(kept / "cache")
        for name in arguments.kernels:
            path = JOBS / f"{name}.yaml"
            for type_name in yaml.safe_load(path.read_text())["x-types"]:
                if type_name in arguments.types:
                    print(name, type_name, file=sys.stderr, flush=True)
                    variants += judge(programs, arguments.device, kept, path, type_name)
    rules = [*programs, *(f"{rule}, any trial" for rule in programs), *ALLCLOSE]
    report(variants, rules, rules if arguments.list_all else rules[:1])


if __name__ == "__main__":
    main()
