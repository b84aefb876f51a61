"""Call tracing beside uftrace and cProfile."""
import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Context, Row, main, run, run_once

PROGRAMS = Path(__file__).parent / "tracing"
FIB_CALLS = 11_405_773
SCRIPT = "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(31)\n"


def record(context: Context, *words: str | Path) -> list[str | Path]:
    return [context.ringside, "record", "-q", "--trace-calls", "-o", context.scratch / "out.ringside", "--", *words]


def report(context: Context, weight: str = "traced") -> list[str | Path]:
    return [context.ringside, "report", context.scratch / "out.ringside", "--weight", weight]


def count_calls(context: Context, name: str | None = None) -> int:
    """Of the last recording, which must have lost nothing."""
    summary = json.loads(subprocess.check_output([*report(context, "calls"), "--format=json", "--top=0"]))
    assert summary["lost_records"] == 0
    return sum(round(function["self"]) for thread in summary["threads"] for function in thread["functions"]
               if name in (None, function["name"]))


def build(context: Context, source: str, *flags: str) -> Path:
    program = context.scratch / "program"
    subprocess.run(["g++" if source.endswith(".cpp") else "gcc", *flags, PROGRAMS / source, "-o", program], check=True)
    return program


def compared(title: str, ours: float, peer: float | None, unit: str, divisor: int) -> Row:
    if peer is None:
        return Row(title, f"{ours:.2f} {unit}", "uftrace is not installed", f"1/{divisor}")
    return Row(title, f"{ours:.2f} {unit}", f"uftrace {peer:.2f} {unit}", f"1/{divisor}", ours * divisor <= peer)


def beside_uftrace(context: Context, title: str, program: Path, *peer_options: str, whole: bool) -> Iterator[Row]:
    data = context.scratch / "uftrace.data"
    has_peer = shutil.which("uftrace") is not None
    ours = run(record(context, program), 3, context.scratch).wall_s
    peer_runs = []
    for _ in range(3 if has_peer else 0):
        shutil.rmtree(data, ignore_errors=True)
        peer_runs.append(run_once(["uftrace", "record", "--no-libcall", "--no-event", *peer_options, program],
                                  context.scratch).wall_s)
    yield compared(f"Trace {title} ({count_calls(context) / 1e6:.1f} M calls)", ours,
                   sorted(peer_runs)[1] if has_peer else None, "s", 2)
    if whole:
        yield compared("… its size", (context.scratch / "out.ringside").stat().st_size / 1e6,
                       sum(file.stat().st_size for file in data.iterdir()) / 1e6 if has_peer else None, "MB", 10)
        yield compared("… its report", run(report(context), 3).wall_s,
                       run(["uftrace", "report"], 1, context.scratch).wall_s if has_peer else None, "s", 5)


def measure_native(context: Context) -> Iterator[Row]:
    for flag in ("-pg", "-finstrument-functions", "-fpatchable-function-entry=5"):
        peer_options = ["-P", "."] if "patchable" in flag else []
        program = build(context, "fib.c", "-O2", flag)
        yield from beside_uftrace(context, f"fib(33), `{flag}`", program, *peer_options, whole=flag == "-pg")
        assert count_calls(context, "fib") == FIB_CALLS

    run_once(record(context, context.scratch / "program", "9"))
    cost = run_once(report(context))
    yield Row(f"Open and report {9 * FIB_CALLS / 1e6:.0f} M calls", f"{cost.wall_s:.2f} s, {cost.peak_mb:.0f} MB", "",
              "3 s, 2 GB", cost.wall_s <= 3 and cost.peak_mb <= 2048)
    yield from beside_uftrace(context, "`std::regex`, `-O0 -pg`", build(context, "words.cpp", "-pg"), whole=True)


def measure_values(context: Context) -> Iterator[Row]:
    script = 'my %h; $h{"k" . $_ * 7919 % 100003} .= chr(97 + $_ % 26) for 1 .. 1500000; join ",", sort keys %h'
    commands: dict[str, list[str | Path]] = {"`std::regex`, `-O0 -g -pg`": [build(context, "words.cpp", "-g", "-pg")],
                                             "Perl's calls into libraries": ["/usr/bin/perl", "-e", script]}
    for title, command in commands.items():
        ours = run([context.ringside, "record", "-q", "--args=*", "-o", "out.ringside", *command], 3, context.scratch)
        peer = None
        if shutil.which("uftrace") is not None:
            peer = run(["uftrace", "record", "--force", "--auto-args", "--no-event", *command], 3, context.scratch).wall_s
        yield compared(f"`--args '*'` on {title} ({count_calls(context) / 1e6:.1f} M calls)", ours.wall_s, peer, "s", 2)


def measure_python(context: Context) -> Iterator[Row]:
    python = "/usr/bin/python3"
    headers = subprocess.check_output([python, "-c", "import sysconfig; print(sysconfig.get_path('include'))"], text=True).strip()
    if not (context.build / "src/recorder/python/python.so").exists() or not Path(headers, "Python.h").exists():
        return
    build(context, "clock-hook.c", "-O2", "-shared", "-fPIC", f"-I{headers}").rename(context.scratch / "clock_hook.so")
    (context.scratch / "plain.py").write_text(SCRIPT)
    (context.scratch / "hooked.py").write_text("import clock_hook\n" + SCRIPT)

    plain = run([python, "plain.py"], 3, context.scratch).wall_s
    ours = run(record(context, python, "plain.py"), 3, context.scratch).wall_s - plain
    profiled = run([python, "-m", "cProfile", "plain.py"], 3, context.scratch).wall_s - plain
    hooked = run([python, "hooked.py"], 3, context.scratch).wall_s - plain
    yield Row("Time that tracing adds to Python's fib(31)", f"{ours:.2f} s",
              f"cProfile {profiled:.2f} s; a hook that reads the clock {hooked:.2f} s",
              "below cProfile; 1.3 × the hook", ours < profiled and ours <= 1.3 * hooked)


def measure(context: Context) -> Iterator[Row]:
    yield from measure_native(context)
    yield from measure_values(context)
    yield from measure_python(context)


if __name__ == "__main__":
    main(measure)
