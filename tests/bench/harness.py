"""What the benchmarks share. Each bench_*.py has a `measure(context)` that yields rows."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Argv = Sequence[str | Path]


@dataclass(frozen=True)
class Context:
    build: Path
    scratch: Path
    shared: Path | None  # The folder of public profiles, if it is there.

    @property
    def ringside(self) -> Path:
        return self.build / "src/cli/ringside"


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None

    def markdown(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}[self.met]
        return f"| {self.measure} | {self.ours} | {self.peer} | {self.target} | {verdict} |"


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def run_once(argv: Argv, cwd: Path | None = None) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                             stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall_s = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, [str(word) for word in argv])
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(argv: Argv, repeats: int = 5, cwd: Path | None = None) -> Cost:
    """The median of each figure over several runs."""
    costs = [run_once(argv, cwd) for _ in range(repeats)]
    return Cost(statistics.median(c.wall_s for c in costs), statistics.median(c.cpu_s for c in costs),
                statistics.median(c.peak_mb for c in costs))


def main(*benchmarks: Callable[[Context], Iterable[Row]]) -> None:
    """Prints the table. The one argument is the build folder."""
    root = Path(__file__).resolve().parents[2]
    build = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else root / "build"
    shared = root.parent / "shared"
    print("| Measure | Ringside | Peer | Target | Met |\n|---|---|---|---|---|", flush=True)
    for measure in benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            for row in measure(Context(build, Path(scratch), shared if shared.is_dir() else None)):
                print(row.markdown(), flush=True)
