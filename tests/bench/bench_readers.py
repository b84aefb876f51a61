"""How fast the formats that Ringside only reads are opened, beside their producers' own reports."""
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Argv, Context, Row, main, run

SIZE = 50_000_000
TARGET_MB_S = 100
TARGET_SPEEDUP = 2
# `callgrind_annotate` takes minutes, and once it is this far behind, the rest would tell nothing new.
PEER_SECONDS = 15

Writer = Callable[[Context, Path], None]

PSTATS_REPORT = "import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats('tottime').print_stats(20)"

JAVA_PROGRAM = """
import java.util.*;
public class Busy {
    public static void main(String[] arguments) {
        Random random = new Random(1);
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end;) {
            TreeMap<String, List<Integer>> groups = new TreeMap<>();
            for (int n : random.ints(5000).toArray())
                groups.computeIfAbsent("%x".formatted(n % 99), key -> new ArrayList<>()).add(n);
            groups.values().forEach(Collections::sort);
        }
    }
}
"""


def write_sample(*shape: str | int) -> Writer:
    """`shape` is the format and the numbers of functions, stacks and samples."""
    def write(context: Context, path: Path) -> None:
        with path.open("wb") as file:
            subprocess.run([context.build / "tests/readers/write-sample", *map(str, shape)], stdout=file, check=True)

    return write


def record_callgrind(context: Context, path: Path) -> None:
    """Telling functions apart by their callers gives a small program the graph of a large one."""
    subprocess.run(["valgrind", "--tool=callgrind", "--separate-callers=12", "--dump-instr=yes",
                    f"--callgrind-out-file={path}", sys.executable, "-S", "-c", "import argparse, json"],
                   check=True, capture_output=True)


def record_java(context: Context, path: Path) -> None:
    """A real recording, whose chunk is repeated, as in that of a program that ran for longer."""
    source = path.with_name("Busy.java")
    source.write_text(JAVA_PROGRAM)
    settings = "settings=profile,jdk.ExecutionSample#period=1ms,jdk.ObjectAllocationInNewTLAB#enabled=true"
    subprocess.run(["java", f"-XX:StartFlightRecording=filename={path},{settings}", source], check=True,
                   capture_output=True)
    chunk = path.read_bytes()
    path.write_bytes(chunk * (SIZE // len(chunk) + 1))


@dataclass(frozen=True)
class Case:
    name: str
    write: Writer
    peer_name: str = ""
    peer: Argv = ()


CASES = [
    Case("callgrind of Python", record_callgrind, "callgrind_annotate", ["callgrind_annotate", "--auto=no"]),
    Case("callgrind, nearly all of it calls", write_sample("callgrind", 170_000, 330_000, 750_000)),
    Case("pstats", write_sample("pstats", 120_000, 700_000, 1_400_000), "pstats",
         [sys.executable, "-c", PSTATS_REPORT]),
    Case("JFR", record_java, "jfr print", ["jfr", "print", "--events", "jdk.ExecutionSample"]),
    Case("Perfetto", write_sample("perfetto", 4000, 20_000, 140_000)),
    Case("Sysprof", write_sample("sysprof", 4000, 20_000, 230_000)),
    Case("simpleperf", write_sample("simpleperf", 4000, 20_000, 460_000)),
]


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
        if case.peer and not shutil.which(case.peer[0]):
            continue
        path = context.scratch / "large.jfr"  # `jfr` insists on the suffix, and the others do not mind.
        case.write(context, path)
        size_mb = path.stat().st_size / 1e6
        cost = run([context.build / "tests/bench/load-profile", path], repeats=3)
        speed = size_mb / cost.wall_s
        yield Row(f"Read {case.name} ({size_mb:.0f} MB)", f"{speed:.0f} MB/s, {cost.peak_mb:.0f} MB", "",
                  f"{TARGET_MB_S} MB/s", speed >= TARGET_MB_S)
        if case.peer:
            ours = run([context.ringside, "report", path], repeats=3).wall_s
            theirs, finished = time_peer([*case.peer, path])
            yield Row("`ringside report` of that file", f"{ours:.2f} s",
                      f"`{case.peer_name}`: {'' if finished else 'over '}{theirs:.1f} s",
                      f"{TARGET_SPEEDUP} times as fast", theirs >= TARGET_SPEEDUP * ours)
        path.unlink()


if __name__ == "__main__":
    main(measure)
