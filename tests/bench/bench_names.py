"""Naming the code of a large C++ program, beside perf, addr2line and llvm-symbolizer."""
import json
import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import harness
from bench_recording import perf_works, tick_hz
from harness import Argv, Context, Row

N_UNITS = 200
FUNCTIONS_PER_UNIT = 500
N_ADDRESSES = 20_000
PEER_LIMIT_S = 20

PROLOGUE = """
#include <algorithm>
#include <map>
#include <memory>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>
namespace { namespace unit000 {
std::vector<unsigned> numbers(2000, 3);
std::unordered_map<std::string, std::shared_ptr<std::map<int, std::string>>> registry;
"""
FUNCTION = """
struct Task{n} {{
  unsigned total = {n};
  __attribute__((noinline)) void run() {{
    std::for_each(numbers.begin(), numbers.end(), [this](unsigned &x) {{ total = x = std::max(x, total) * 3 / 5 + {n}; }});
  }}
}};
"""


def build_program(scratch: Path) -> Path:
    """One unit is compiled, and linked many times under other names, which takes seconds instead of minutes."""
    source, unit, program = scratch / "unit.cpp", scratch / "unit.o", scratch / "large"
    numbers = range(FUNCTIONS_PER_UNIT)
    source.write_text(PROLOGUE + "".join(FUNCTION.format(n=n) for n in numbers)
                      + 'bool has_run = [] { registry["a"];'
                      + "".join(f"Task{n}().run();" for n in numbers) + "return true; }(); } }\n")
    subprocess.run(["g++", "-O2", "-g", "-c", source, "-o", unit], check=True)
    units = [scratch / f"unit{i:03}.o" for i in range(N_UNITS)]
    for copy in units:
        copy.write_bytes(unit.read_bytes().replace(b"unit000", copy.stem.encode()))
    subprocess.run(["g++", "-Wl,--build-id", *units, "-x", "c++", "-", "-o", program], input=b"int main() {}", check=True)
    return program


def pick_addresses(program: Path) -> list[int]:
    symbols = re.findall(r"^(\w+) (\w+) [tT] ", subprocess.check_output(["nm", "-S", program], text=True), re.M)
    chooser = random.Random(1)
    return [int(start, 16) + chooser.randrange(int(size, 16)) for start, size in chooser.sample(symbols, N_ADDRESSES)]


def write_unnamed_profile(file: Path, program: Path, addresses: list[int]) -> None:
    """As samply writes them."""
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    rows = list(range(len(addresses)))
    file.write_text(json.dumps({
        "meta": {"preprocessedProfileVersion": 49},
        "libs": [{"name": program.name, "path": str(program), "codeId": re.findall(r"Build ID: (\w+)", notes)[0]}],
        "threads": [{"stringArray": [hex(address) for address in addresses], "samples": {"stack": rows, "time": rows},
                     "stackTable": {"frame": rows}, "frameTable": {"func": rows, "address": addresses},
                     "funcTable": {"name": rows, "resource": [0] * len(rows)}, "resourceTable": {"lib": [0]}}]}))


def check_names(context: Context, file: Path) -> None:
    stacks = subprocess.check_output([context.ringside, "report", file, "--format", "folded"], text=True)
    if "::run;" not in stacks:
        raise RuntimeError(f"{file.name} has no inlined calls")


def run_peer(name: str, argv: Argv) -> tuple[float, str]:
    try:
        cost = harness.run_once(["timeout", str(PEER_LIMIT_S), *argv])
    except subprocess.CalledProcessError as failure:
        if failure.returncode != 124:
            raise
        return PEER_LIMIT_S, f"{name}: over {PEER_LIMIT_S} s"
    return cost.wall_s, f"{name}: {cost.wall_s:.2f} s, {cost.peak_mb:.0f} MB"


def measure_addresses(context: Context, program: Path) -> Row:
    addresses, profile = pick_addresses(program), context.scratch / "unnamed.json"
    write_unnamed_profile(profile, program, addresses)
    check_names(context, profile)
    ours = harness.run([context.ringside, "report", profile], 3)
    peers = [run_peer(name, [name, "-fiC", "-e", program, *map(hex, addresses)])
             for name in ("addr2line", "llvm-addr2line") if shutil.which(name)]
    return Row(f"Name {N_ADDRESSES:,} addresses, with inlined calls, in {program.stat().st_size / 1e6:.0f} MB of C++ "
               f"with {N_UNITS * FUNCTIONS_PER_UNIT:,} functions", f"{ours.wall_s:.2f} s, {ours.peak_mb:.0f} MB",
               "; ".join(text for _, text in peers), "half", ours.wall_s <= min(time_s for time_s, _ in peers) / 2)


def measure_recording(context: Context, program: Path) -> Row:
    capture, data = context.scratch / "out.ringside", context.scratch / "perf.data"
    label = "Time added to that program until a profile with inlined calls is on disk"
    alone_s = harness.run([program], 3).wall_s
    ours = harness.run([context.ringside, "record", "-o", capture, "--", program], 3)
    check_names(context, capture)
    figures = f"{ours.wall_s - alone_s:.2f} s, {ours.peak_mb:.0f} MB"
    if not perf_works():
        return Row(label, figures, "perf refused")
    added_s = harness.run_once(["perf", "record", "--no-buildid-cache", "--call-graph", "dwarf", "-F", str(tick_hz()),
                                "-o", data, program]).wall_s - alone_s
    naming_s, naming = run_peer("perf script", ["perf", "script", "--inline", "-i", data])
    return Row(label, figures, f"perf record: {added_s:.2f} s, then {naming}", "half",
               ours.wall_s - alone_s <= (added_s + naming_s) / 2)


def measure(context: Context) -> Iterator[Row]:
    program = build_program(context.scratch)
    yield measure_addresses(context, program)
    yield measure_recording(context, program)


if __name__ == "__main__":
    harness.main(measure)
