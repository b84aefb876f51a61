"""What it costs to start processes under the recorder, and to count system calls beside strace."""
import json
import os
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Argv, Context, Row, main, run, run_once

N_PROCESSES = 1500
N_CALLS = 600_000  # As tests/kernel/programs/calls.c makes them.
N_FILES_PER_CORE = 40
SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int compare(const void *a, const void *b) { return strcmp(*(char **) a, *(char **) b); }
void print_sorted_%d(char **words, int n) { qsort(words, n, sizeof *words, compare); while (n--) puts(*words++); }
"""


def record(context: Context, *words: str | Path) -> Argv:
    return [context.ringside, "record", "-q", "-o", context.scratch / "out.ringside", *words]


def slowdown(context: Context, what: str, argv: list[str], limit: float) -> Row:
    """Until the profile is saved. The machine's speed drifts, so each run is set against the one just before."""
    pairs = [(run_once(argv).wall_s, run_once(record(context, *argv)).wall_s) for _ in range(7)]
    ratio = statistics.median(recorded_s / alone_s for alone_s, recorded_s in pairs)
    return Row(what, f"{ratio:.2f} times", f"unrecorded {statistics.median(s for s, _ in pairs):.2f} s",
               f"{limit} times", ratio <= limit)


def script(context: Context) -> Row:
    loop = f"i=0; while [ $i -lt {N_PROCESSES} ]; do /bin/true; i=$((i + 1)); done"
    return slowdown(context, f"A script that runs {N_PROCESSES:,} processes", ["sh", "-c", loop], 1.2)


def build(context: Context) -> Row:
    n_cores = len(os.sched_getaffinity(0))
    n_files = N_FILES_PER_CORE * n_cores
    for i in range(n_files):
        (context.scratch / f"{i}.c").write_text(SOURCE % i)
    (context.scratch / "Makefile").write_text(
        "all.so: $(patsubst %.c,%.o,$(wildcard *.c))\n\tgcc -shared -o $@ $^\n%.o: %.c\n\tgcc -O2 -fPIC -c $<\n")
    return slowdown(context, f"A build of {n_files} small files on all cores",
                    ["make", "-sB", f"-j{n_cores}", "-C", str(context.scratch)], 1.08)


def syscalls(context: Context) -> Row:
    command: Argv = [context.build / "tests/kernel/calls", "many"]
    alone_s = run(command).wall_s
    added_s = run(record(context, "--syscalls", *command), repeats=3).wall_s - alone_s
    report = json.loads(subprocess.check_output(
        [context.ringside, "report", context.scratch / "out.ringside", "--format=json"]))
    count = sum(call["count"] for call in report["syscalls"] if call["name"] == "getppid")
    what, ours = f"Time that `--syscalls` adds to {N_CALLS:,} calls", f"{added_s:.2f} s; {count:,} counted"
    if not shutil.which("strace"):
        return Row(what, ours)
    peer_s = run_once(["strace", "-f", "-c", *command]).wall_s - alone_s
    return Row(what, ours, f"strace -c {peer_s:.1f} s", "exact; a twentieth",
               count == N_CALLS and added_s <= peer_s / 20)


def measure(context: Context) -> Iterator[Row]:
    yield script(context)
    yield build(context)
    yield syscalls(context)


if __name__ == "__main__":
    main(measure)
