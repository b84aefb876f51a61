"""How fast the formats that Ringside only reads are opened, beside their producers' own reports."""
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Argv, Context, Row, main, run

SIZE = 50_000_000
TARGET_MB_S = 100
TARGET_SPEEDUP = 2
# `callgrind_annotate` takes minutes, and once it is this far behind, the rest would tell nothing new.
PEER_SECONDS = 15

PSTATS_REPORT = "import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats('tottime').print_stats(20)"

JAVA_PROGRAM = """
import java.util.*;
public class Busy {
    public static void main(String[] arguments) {
        Random random = new Random(1);
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end;) {
            TreeMap<String, List<Integer>> groups = new TreeMap<>();
            random.ints(5000).forEach(n -> groups.computeIfAbsent("%x".formatted(n % 99), k -> new ArrayList<>()).add(n));
            groups.values().forEach(Collections::sort);
        }
    }
}
"""


@dataclass(frozen=True)
class Case:
    format: str
    shape: tuple[int, int, int] | None  # Functions, stacks and samples, which come to about SIZE.
    peer_name: str = ""
    peer: Argv = ()


CASES = [
    Case("callgrind", (200_000, 400_000, 900_000), "callgrind_annotate", ["callgrind_annotate", "--auto=no"]),
    Case("pstats", (100_000, 600_000, 1_200_000), "pstats", [sys.executable, "-c", PSTATS_REPORT]),
    Case("jfr", None, "jfr print", ["jfr", "print", "--events", "jdk.ExecutionSample"]),
    Case("perfetto", (4000, 20_000, 140_000)),
    Case("sysprof", (4000, 20_000, 240_000)),
    Case("simpleperf", (4000, 20_000, 530_000)),
]


def record_java(path: Path) -> None:
    """A real recording, whose chunk is repeated, as in that of a program that ran for longer."""
    source = path.with_name("Busy.java")
    source.write_text(JAVA_PROGRAM)
    settings = "settings=profile,jdk.ExecutionSample#period=1ms,jdk.ObjectAllocationInNewTLAB#enabled=true"
    subprocess.run(["java", f"-XX:StartFlightRecording=filename={path},{settings}", source], check=True,
                   capture_output=True)
    chunk = path.read_bytes()
    path.write_bytes(chunk * (SIZE // len(chunk) + 1))


def time_peer(argv: Argv) -> tuple[float, bool]:
    """Its seconds, and whether it finished."""
    try:
        return run(["timeout", str(PEER_SECONDS), *argv], repeats=1).wall_s, True
    except subprocess.CalledProcessError as error:
        if error.returncode != 124:
            raise
        return PEER_SECONDS, False


def measure(context: Context) -> Iterator[Row]:
    for case in CASES:
        path = context.scratch / f"large.{case.format}"
        if case.shape is not None:
            with path.open("wb") as file:
                subprocess.run([context.build / "tests/readers/write-sample", case.format, *map(str, case.shape)],
                               stdout=file, check=True)
        elif shutil.which("java"):
            record_java(path)
        else:
            continue
        size_mb = path.stat().st_size / 1e6
        cost = run([context.build / "tests/bench/load-profile", path], repeats=3)
        speed = size_mb / cost.wall_s
        yield Row(f"Read {case.format}, {size_mb:.0f} MB", f"{speed:.0f} MB/s, {cost.peak_mb:.0f} MB", "",
                  f"{TARGET_MB_S} MB/s", speed >= TARGET_MB_S)
        if case.peer and shutil.which(case.peer[0]):
            ours = run([context.ringside, "report", path], repeats=3).wall_s
            theirs, finished = time_peer([*case.peer, path])
            yield Row("`ringside report` of that file", f"{ours:.2f} s",
                      f"`{case.peer_name}`: {'' if finished else 'over '}{theirs:.1f} s",
                      f"{TARGET_SPEEDUP} times as fast", theirs >= TARGET_SPEEDUP * ours)
        path.unlink()


if __name__ == "__main__":
    main(measure)
