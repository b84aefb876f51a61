"""What --allocations adds to a program's run, and whether its leak and peak are heaptrack's."""
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Argv, Context, Row

# heaptrack loads libstdc++, has it and libc free their own caches at the end, and misses what is freed after that.
RUNTIME_BYTES = 100_000
# heaptrack prints as few as three digits.
TOLERANCE = 0.01
UNITS = {"B": 1.0, "K": 1e3, "M": 1e6, "G": 1e9}
QUERY = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 300000)
  select i, hex(i * 7919 % 100003) as name from n;
create index by_name on t(name);
select count(*), max(length(names)) from (select group_concat(i) as names from t group by name);
"""


@dataclass(frozen=True)
class Figures:
    peak: float
    leak: float

    def __str__(self) -> str:
        return f"{self.peak / 1e6:.2f} MB, {self.leak / 1e6:.2f} MB"

    def agrees_with(self, other: "Figures") -> bool:
        return all(abs(ours - theirs) <= RUNTIME_BYTES + TOLERANCE * theirs
                   for ours, theirs in ((self.peak, other.peak), (self.leak, other.leak)))


def list_real_programs(context: Context) -> Iterator[tuple[str, Argv]]:
    records, source = context.scratch / "records.json", context.scratch / "source.cpp"
    records.write_text(json.dumps([{"id": i, "name": f"user{i % 977}", "tags": [i % 7, str(i)]} for i in range(60_000)]))
    source.write_text('#include <regex>\nint main() { return std::regex_match("a", std::regex("a*")); }\n')
    yield "jq", ["jq", "group_by(.name) | map({name: .[0].name, tags: map(.tags | tostring)})", records]
    yield "sqlite3", ["sqlite3", ":memory:", QUERY]
    yield "clang++", ["clang++", "-fsyntax-only", source]


def read_ours(context: Context, capture: Path) -> Figures:
    def total(weight: str) -> float:
        folded = subprocess.run([context.ringside, "report", capture, "--format=folded", "--weight", weight],
                                check=True, capture_output=True, text=True).stdout
        return sum(float(line.rsplit(" ", 1)[1]) for line in folded.splitlines())
    return Figures(total("peak"), total("retained"))


def read_heaptrack(stem: Path) -> Figures:
    argv: Argv = ["heaptrack_print", "--disable-builtin-suppressions", "--print-peaks=0", "--print-allocators=0",
                  "--print-temporary=0", next(stem.parent.glob(stem.name + ".*"))]
    text = subprocess.run(argv, check=True, capture_output=True, text=True).stdout
    found = {label: float(number) * UNITS[unit] for label, number, unit
             in re.findall(r"^(peak heap memory consumption|total memory leaked): ([\d.]+)([BKMG])", text, re.MULTILINE)}
    return Figures(found["peak heap memory consumption"], found["total memory leaked"])


def measure_program(context: Context, name: str, job: Argv, is_real: bool) -> Iterator[Row]:
    capture, stem = context.scratch / "heap.ringside", context.scratch / "heaptrack"
    plain_s = harness.run(job, repeats=3).wall_s
    peer_s = harness.run(["heaptrack", "-o", stem, *job], repeats=3).wall_s - plain_s
    for option, target, share in (("--allocations", "a fifth", 0.2), ("--allocations=exact", "half", 0.5)):
        added_s = harness.run([context.ringside, "record", "-o", capture, option, "--", *job], repeats=3).wall_s - plain_s
        yield Row(f"Time that `{option}` adds to {name}", f"{added_s:.3f} s", f"heaptrack: {peer_s:.3f} s",
                  f"{target} of that", added_s <= peer_s * share)
    if is_real:
        ours, theirs = read_ours(context, capture), read_heaptrack(stem)
        yield Row(f"Peak and leak of {name}", str(ours), f"heaptrack: {theirs}", "the same", ours.agrees_with(theirs))


def measure(context: Context) -> Iterator[Row]:
    if shutil.which("heaptrack") is None:
        yield Row("Allocations", "", "heaptrack is not installed")
        return
    yield from measure_program(context, "5 M allocations", [context.build / "tests/bench/api-costs", "allocate", "5000000"],
                               is_real=False)
    for name, job in list_real_programs(context):
        if shutil.which(name) is not None:
            yield from measure_program(context, name, job, is_real=True)
        else:
            yield Row(f"Allocations of {name}", "it is not installed")


if __name__ == "__main__":
    harness.main(measure)
