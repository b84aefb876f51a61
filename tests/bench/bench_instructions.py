"""A function's instructions, beside perf annotate, and what keeping them in a capture costs."""
import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench_names import build_program
from bench_recording import SQL, perf_works, tick_hz
from harness import Argv, Context, Row, main, run

OPENING_MS = 100
SQLITE: Argv = ["sqlite3", ":memory:", SQL]


def record(context: Context, name: str, argv: Argv) -> Path:
    capture = context.scratch / f"{name}.ringside"
    subprocess.run([context.ringside, "record", "-q", "-o", capture, "--", *argv], stdout=subprocess.DEVNULL, check=True)
    return capture


def ask(context: Context, file: Path, *options: str) -> bytes:
    return subprocess.check_output([context.ringside, "report", file, "--format=json", *options])


def find_function(context: Context, file: Path, ending: str) -> str:
    """The heaviest whose name has that ending."""
    names: list[str] = [function["name"] for function in json.loads(ask(context, file, "--top=0"))["functions"]]
    return next(name for name in names if name.endswith(ending))


def opening(context: Context, capture: Path, subject: str) -> Row:
    """Each time in a new window. The function is too light to have been kept, so it is read from the program."""
    argv: Argv = [context.build / "tests/bench/drive-code-pane", capture, find_function(context, capture, "::run")]
    runs = [[float(word) for word in subprocess.check_output(argv).split()] for _ in range(5)]
    code_ms, lines_ms = (statistics.median(times_ms) for times_ms in zip(*runs))
    return Row(f"Open a function's instructions in the window, until painted, {subject}",
               f"{code_ms:.0f} ms; with lines and source {lines_ms:.0f} ms", "", f"{OPENING_MS} ms", code_ms <= OPENING_MS)


def annotation(context: Context, argv: Argv, ending: str, subject: str) -> Row:
    """Each tool reads a recording of its own."""
    label, data = f"`report --asm --top 0`, {subject}", context.scratch / "perf.data"
    if not perf_works():
        return Row(label, "", "perf refused")
    subprocess.run(["perf", "record", "-q", "--no-buildid-cache", "-F", str(tick_hz()), "-o", data, *argv],
                   stdout=subprocess.DEVNULL, check=True)
    name, capture = find_function(context, data, ending), record(context, "annotated", argv)
    annotate: Argv = ["perf", "annotate", "--stdio", "-i", data, name]
    own_name = find_function(context, capture, ending)
    if not json.loads(ask(context, capture, "--asm", own_name))["instructions"]:
        raise RuntimeError(f"{own_name} has no instructions")
    if b"Disassembly of section" not in subprocess.check_output(annotate):
        raise RuntimeError(f"perf does not annotate {name}")
    ours_s, peer_s = run([context.ringside, "report", capture, "--asm", own_name, "--top=0"]).wall_s, run(annotate, 3).wall_s
    return Row(label, f"{ours_s * 1000:.0f} ms", f"perf annotate --stdio: {peer_s * 1000:.0f} ms", "half",
               ours_s <= peer_s / 2)


def keeping(context: Context, capture: Path, subject: str) -> Row:
    argv: Argv = [context.build / "tests/bench/time-keeping", capture]
    time_ms = statistics.median(float(subprocess.check_output(argv)) for _ in range(5))
    return Row(f"What keeping hot code and source adds to a recording, {subject}", f"{time_ms:.1f} ms")


def measure(context: Context) -> Iterator[Row]:
    program = build_program(context.scratch)
    subject = f"{program.stat().st_size / 1e6:.0f} MB of C++"
    yield opening(context, record(context, "large", [program]), subject)
    yield annotation(context, [program], "::run", subject)
    yield annotation(context, SQLITE, "sqlite3VdbeExec", "sqlite3's interpreter loop")
    yield keeping(context, record(context, "sqlite", SQLITE), "sqlite3")
    generate: Argv = [context.build / "tests/support/generate-profile", "--samples=3000000", context.scratch / "made.json"]
    yield keeping(context, record(context, "own", generate), "Ringside's writer, with its debug data and source")


if __name__ == "__main__":
    main(measure)
