"""What recording costs, beside perf."""
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Argv, Context, Row, main, run, run_once

SQL = """
create table t(a, b, c);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 800000)
  insert into t select i, printf('%x', i * 2654435761 % 4294967291), i * 7919 % 1000 from n;
create index by_b on t(b);
select count(distinct b) from t;
select c, avg(a) from t group by c order by 2 limit 1;
"""
# Ten minutes would not fit the benchmark's time; this forgets as many windows as they do with --keep-last 30s.
FLIGHT_S = float(os.environ.get("RINGSIDE_BENCH_FLIGHT_SECONDS", "20"))
FLIGHT_WINDOW = "1s"


def tick_hz() -> int:
    monotonic_coarse = 6
    return round(1 / time.clock_getres(monotonic_coarse))


def record(context: Context, *words: str | Path) -> list[str | Path]:
    return [context.ringside, "record", "-q", "-o", context.scratch / "out.ringside", *words]


def program(context: Context, name: str) -> Path:
    return context.build / "tests/collector" / name


def report(context: Context) -> tuple[int, int]:
    """How many threads the last recording has, and how many records it lost."""
    text = subprocess.check_output([context.ringside, "report", context.scratch / "out.ringside", "--format=json"])
    summary = json.loads(text)
    return len(summary["threads"]), summary["lost_records"]


def perf_works() -> bool:
    return bool(shutil.which("perf")) and subprocess.run(
        ["perf", "stat", "-e", "task-clock", "true"], capture_output=True, check=False).returncode == 0


def list_namers(data: Path) -> Iterator[tuple[str, Argv]]:
    """The installed tools that turn what perf recorded into stacks. Hotspot's is a program of its own."""
    yield "perf script", ["perf", "script", "--no-inline", "-i", data]
    if shutil.which("samply"):
        yield "samply import", ["samply", "import", "--save-only", "-o", data.with_suffix(".json"), data]
    for parser in Path("/usr/lib").glob("*/libexec/hotspot-perfparser"):
        yield "Hotspot's parser", [parser, "--input", data, "--output", data.with_suffix(".hotspot")]


def until_named(context: Context) -> Iterator[Row]:
    data = context.scratch / "perf.data"
    command = ["sqlite3", ":memory:", SQL]
    perf: Argv = ["perf", "record", "--call-graph", "dwarf", "-F", str(tick_hz()), "-o", data]
    has_perf = perf_works()

    def added_s(recorder: Argv) -> float:
        """Beyond the command's own time in the same run, which varies by more than a recorder adds."""
        times = context.scratch / "times"
        timed = ["bash", "-c", 'TIMEFORMAT=%3R; { time "$@"; } 2>"$0"', str(times), *command]
        return statistics.median(run_once([*recorder, "--", *timed]).wall_s - float(times.read_text())
                                 for _ in range(3))

    ours_s = added_s(record(context))
    size = (context.scratch / "out.ringside").stat().st_size
    ours_true_s = run(record(context, "true"), repeats=9).wall_s
    if not has_perf:
        yield Row("Time added to sqlite3 until a named profile is on disk", f"{ours_s * 1000:.0f} ms", "perf refused")
        return

    perf_added_s = added_s(perf)
    namers_s = {name: run(argv, repeats=3).wall_s for name, argv in list_namers(data)}
    peer_s = perf_added_s + min(namers_s.values())
    peer_size = data.stat().st_size
    peer_true_s = run(["perf", "record", "-o", data, "true"], repeats=3).wall_s
    yield Row("Time added to sqlite3 until a named profile is on disk", f"{ours_s * 1000:.0f} ms",
              f"perf record {perf_added_s * 1000:.0f} ms, then "
              + " or ".join(f"{name} {time_s * 1000:.0f} ms" for name, time_s in namers_s.items()), "half", ours_s <= peer_s / 2)
    yield Row("Size of that capture", f"{size / 1000:.1f} kB", f"perf.data {peer_size / 1000:.0f} kB", "1/50",
              size <= peer_size / 50)
    yield Row("`record -- true`", f"{ours_true_s * 1000:.1f} ms", f"perf {peer_true_s * 1000:.0f} ms", "a fifth",
              ours_true_s <= peer_true_s / 5)


def slowdown(context: Context) -> Row:
    def interrupted_share(argv: Argv) -> float:
        return float(subprocess.check_output(argv))

    probe = program(context, "interruptions")
    runs: list[Argv] = [[probe], record(context, probe)]
    if perf_works():
        runs.append(["perf", "record", "-q", "--no-buildid", "--no-bpf-event", "--call-graph", "dwarf", "-F",
                     str(tick_hz()), "-o", context.scratch / "perf.data", probe])
    # A virtual machine's host takes time too, unevenly, so each recorded run is set against the one just before.
    alone, *recorded = zip(*([interrupted_share(argv) for argv in runs] for _ in range(41)))
    ours, *peer = (statistics.median(((1 - a) / (1 - b) - 1) * 100 for a, b in zip(alone, shares))
                   for shares in recorded)
    return Row("Slowdown of a busy thread", f"{ours:.2f}%", f"perf {peer[0]:.2f}%" if peer else "", "1%", ours <= 1)


@dataclass(frozen=True)
class Usage:
    time_s: float
    cpu_s: float
    private_mb: float


def watch(argv: Argv, *moments_s: float) -> list[Usage]:
    """What the collector itself has used at these times after its start."""
    start = time.monotonic()
    usages = []
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as collector:
        proc = Path(f"/proc/{collector.pid}")
        # Linux's clock of a process's CPU time, which also counts the threads that have ended.
        cpu_clock = (~collector.pid << 3) | 2
        try:
            for moment_s in moments_s:
                time.sleep(max(0, start + moment_s - time.monotonic()))
                status = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
                private_kb = int(status["RssAnon"].split()[0]) + int(status["RssShmem"].split()[0])
                usages.append(Usage(time.monotonic(), time.clock_gettime(cpu_clock), private_kb / 1000))
        finally:
            collector.terminate()
    return usages


def collector_cpu(context: Context, n_idle: int, limit: int) -> Row:
    first, last = watch(record(context, program(context, "many_threads"), str(n_idle), "0", "60000"), 1, 4)
    percent = (last.cpu_s - first.cpu_s) / (last.time_s - first.time_s) * 100
    beside = f" and {n_idle:,} idle ones" if n_idle else ""
    return Row(f"Collector CPU after start-up, one busy thread{beside}", f"{percent:.1f}%", "", f"{limit}%",
               percent <= limit)


def without_loss(context: Context, what: str, argv: Argv, n_expected: int) -> Row:
    alone_s, recorded_s = run(argv, repeats=3).wall_s, run(record(context, *argv), repeats=3).wall_s
    n_threads, n_lost = report(context)
    return Row(what, f"{n_threads:,} of {n_expected:,} threads, {n_lost} records lost; {recorded_s:.2f} s",
               f"unrecorded {alone_s:.2f} s", "none lost", n_threads == n_expected and n_lost == 0)


def build(context: Context) -> Row:
    """Ringside's own build, without the viewer and unoptimised, so that its processes are short."""
    folder = context.scratch / "build"
    script = 'rm -rf "$0" && CC=gcc meson setup "$0" "$1" -Dgui=false -Doptimization=0 && ninja -C "$0"'
    argv: Argv = ["sh", "-c", script, folder, Path(__file__).resolve().parents[2]]
    alone, recorded = run_once(argv), run_once(record(context, *argv))
    n_threads, n_lost = report(context)
    size = (context.scratch / "out.ringside").stat().st_size
    return Row("A build of Ringside, which keeps every core busy",
               f"{n_threads:,} threads, {n_lost} records lost, {size / 1e6:.1f} MB; {recorded.wall_s:.1f} s",
               f"unrecorded {alone.wall_s:.1f} s", "none lost", n_lost == 0)


def flight(context: Context, what: str, *argv: str | Path) -> Row:
    usages = watch(record(context, "--keep-last", FLIGHT_WINDOW, *argv), *(FLIGHT_S * (i + 1) / 80 for i in range(80)))
    early_mb, late_mb = (max(usage.private_mb for usage in half) for half in (usages[:40], usages[40:]))
    _, n_lost = report(context)
    return Row(f"Peak memory with `--keep-last {FLIGHT_WINDOW}` and ever new {what}, in each half of {FLIGHT_S:.0f} s",
               f"{early_mb:.1f} and {late_mb:.1f} MB, {n_lost} records lost", "", "flat (within 5%)",
               late_mb <= early_mb * 1.05 and n_lost == 0)


def measure(context: Context) -> Iterator[Row]:
    yield from until_named(context)
    yield slowdown(context)
    yield collector_cpu(context, 0, 2)
    yield collector_cpu(context, 1000, 5)
    yield without_loss(context, "2,000 short processes", ["sh", "-c", "for i in $(seq 2000); do env true; done"], 2002)
    yield without_loss(context, "500 threads that work in bursts",
                       [program(context, "many_threads"), "0", "500", "2000"], 501)
    yield without_loss(context, "5,000 threads at once", [program(context, "many_threads"), "4900", "100", "1000"], 5001)
    yield build(context)
    yield flight(context, "processes", "sh", "-c", 'while "$0" 4 0 10; do :; done', program(context, "many_threads"))
    yield flight(context, "texts and stacks", program(context, "churn"), "1000000000")


if __name__ == "__main__":
    main(measure)
