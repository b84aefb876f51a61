"""The narrow questions of `report` beside pprof's, at a usual size and ten times that; and what `--event` costs."""
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Argv, Context, Row, main, run, run_once

USUAL = {"samples": 200_000, "markers": 100_000, "functions": 5_000, "stacks": 30_000}
FUNCTION = "module9::step_9"
# Ringside's options, and pprof's if it can answer.
QUESTIONS: dict[str, tuple[list[str], list[str] | None]] = {
    "--lines": (["--lines", FUNCTION], ["-top", "-lines", f"-show=^{FUNCTION}$"]),
    "--callers --callees": (["--callers", FUNCTION, "--callees", FUNCTION], [f"-peek=^{FUNCTION}$"]),
    "--own-code": (["--own-code", "--functions"], ["-top", "-hide=module1"]),
    "--events --search": (["--events", "--search", f"stack:{FUNCTION}, duration>1ms"], None),
}
MOST_GROWTH = 15
N_FAULTS = 400_000


def generate(context: Context, factor: int) -> Path:
    path = context.scratch / f"{factor}.ringside"
    sizes = [f"--{name}={size * factor}" for name, size in USUAL.items()]
    subprocess.run([context.build / "tests/support/generate-profile", "--threads=8", *sizes, path], check=True)
    run_once([context.ringside, "convert", path, path.with_suffix(".pprof")])
    return path


def measure_questions(context: Context) -> Iterator[Row]:
    paths = [generate(context, factor) for factor in (1, 10)]
    for title, (options, peer_options) in QUESTIONS.items():
        what = f"`report {title}`, 0.2 M and 2 M samples"
        usual, large = (run([context.ringside, "report", path, *options]).wall_s for path in paths)
        ours = f"{usual * 1000:.0f} and {large * 1000:.0f} ms"
        if peer_options is None or shutil.which("go") is None:
            yield Row(what, ours, target=f"{MOST_GROWTH} times", met=large <= usual * MOST_GROWTH)
            continue
        peer_usual, peer_large = (
            run(["go", "tool", "pprof", "-symbolize=none", *peer_options, path.with_suffix(".pprof")], 1).wall_s
            for path in paths)
        yield Row(what, ours, f"go tool pprof: {peer_usual:.1f} and {peer_large:.1f} s", "half",
                  2 * usual <= peer_usual and 2 * large <= peer_large)


def measure_event(context: Context) -> Iterator[Row]:
    command: Argv = [context.build / "tests/kernel/faults", "phases", str(N_FAULTS // 4)]
    alone_s = run(command).wall_s
    added_s = run([context.ringside, "record", "--event=page-faults", "-o", "out.ringside", *command], 5,
                  context.scratch).wall_s - alone_s
    what, ours = f"Time that `--event page-faults` adds to {N_FAULTS:,} faults", f"{added_s * 1000:.0f} ms"
    if shutil.which("perf") is None:
        yield Row(what, ours)
        return
    peer_s = run(["perf", "record", "-e", "page-faults", "-F", "2000", "--call-graph=dwarf", *command], 3,
                 context.scratch).wall_s - alone_s
    yield Row(what, ours, f"perf record: {peer_s * 1000:.0f} ms", "half", 2 * added_s <= peer_s)


if __name__ == "__main__":
    main(measure_questions, measure_event)
