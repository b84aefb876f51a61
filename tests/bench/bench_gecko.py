"""Opening and exporting Gecko profiles, beside the Firefox Profiler's own engine where it is installed."""
import contextlib
import gzip
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import Context, Cost, Row

MB = 1e6


def find_processes(home: Path) -> Iterator[Path]:
    """Those that we started with this home folder. The peer's work is done by a daemon, which is no child."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"HOME={home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                yield process
        except OSError:
            continue


def load_in_peer(file: Path, home: Path) -> Cost:
    argv = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "profiler-cli", "load", str(file)]
    environment = {**os.environ, "HOME": str(home)}
    try:
        start = time.perf_counter()
        subprocess.run(argv, env=environment, check=True, capture_output=True)
        wall_s = time.perf_counter() - start
        peaks = [re.findall(r"VmHWM:\s*(\d+)", (p / "status").read_text()) for p in find_processes(home)]
        return Cost(wall_s, 0, max(int(kb) for found in peaks for kb in found) / 1024)
    finally:
        # Its own "stop" misses a daemon that is still starting.
        for process in find_processes(home):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(process.name), signal.SIGKILL)


def load_in_peer_patiently(file: Path, scratch: Path) -> Cost:
    """On a busy machine the peer gives up on its own daemon, and asks to be run again."""
    for _ in range(3):
        with contextlib.suppress(subprocess.CalledProcessError):
            return load_in_peer(file, Path(tempfile.mkdtemp(dir=scratch)))
    return load_in_peer(file, Path(tempfile.mkdtemp(dir=scratch)))


def report(context: Context, file: Path, repeats: int = 5) -> Cost:
    return harness.run([context.ringside, "report", "--no-symbolicate", file], repeats)


def measure_opening(context: Context, file: Path, name: str, times_faster: int, most_mb: int) -> Iterator[Row]:
    ours = report(context, file)
    if not shutil.which("profiler-cli"):
        yield Row(f"Report on {name}", f"{ours.wall_s:.2f} s, {ours.peak_mb:.0f} MB", "profiler-cli is not installed")
        return
    loads = [load_in_peer_patiently(file, context.scratch) for _ in range(3)]
    peer_s, peer_mb = statistics.median(c.wall_s for c in loads), statistics.median(c.peak_mb for c in loads)
    yield Row(f"Report on {name}: time", f"{ours.wall_s:.2f} s", f"profiler-cli load: {peer_s:.2f} s",
              f"1/{times_faster}", ours.wall_s <= peer_s / times_faster)
    yield Row(f"Report on {name}: memory", f"{ours.peak_mb:.0f} MB", f"profiler-cli load: {peer_mb:.0f} MB",
              f"{most_mb} MB", ours.peak_mb <= most_mb)


def convert(context: Context, source: Path, target: Path | str, form: str) -> list[str | Path]:
    return [context.ringside, "convert", "--no-symbolicate", "--format", form, source, target]


def measure_forms(context: Context, capture: Path) -> Iterator[Row]:
    loading_s = harness.run([context.build / "tests/bench/load-profile", capture], 3).wall_s
    for form, label in (("processed", "processed"), ("gecko", "raw")):
        file = context.scratch / f"{form}.json"
        harness.run_once(convert(context, capture, file, form))
        size_mb = file.stat().st_size / MB
        writing = size_mb / (harness.run(convert(context, capture, "-", form), 3).wall_s - loading_s)
        reading = size_mb / report(context, file, 3).wall_s
        yield Row(f"Export {size_mb:.0f} MB of {label} Gecko, less the time to load", f"{writing:.0f} MB/s",
                  target="300 MB/s", met=writing >= 300)
        yield Row(f"Report on that {label} file", f"{reading:.0f} MB/s", target="200 MB/s", met=reading >= 200)
        file.unlink()


def generate(context: Context, scale: int) -> Path:
    capture = context.scratch / f"generated-{scale}.ringside"
    harness.run_once([context.build / "tests/support/generate-profile", f"--samples={300_000 * scale}",
                      f"--markers={150_000 * scale}", f"--stacks={30_000 * scale}", capture])
    return capture


def measure_growth(context: Context) -> Row:
    sizes, costs = [], []
    for scale in (1, 10):
        file = context.scratch / "grown.json"
        harness.run_once(convert(context, generate(context, scale), file, "processed"))
        sizes.append(file.stat().st_size)
        costs.append(report(context, file).wall_s)
    growth = costs[1] / costs[0] * 10 / (sizes[1] / sizes[0])
    return Row(f"Report on ten times the processed Gecko ({sizes[1] / MB:.0f} MB)", f"{growth:.1f} times the time",
               target="11 times", met=growth <= 11)


def measure(context: Context) -> Iterator[Row]:
    if context.shared:
        packed, file = context.shared / "large/firefox-large.json.gz", context.scratch / "large.json"
        capture = context.scratch / "large.ringside"
        with gzip.open(packed) as source, file.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield from measure_opening(context, file, f"a Firefox profile of {file.stat().st_size / MB:.0f} MB", 8, 200)
        yield from measure_opening(context, packed, "the same, gzipped", 15, 200)
        harness.run_once(convert(context, file, capture, "capture"))
    else:
        capture = generate(context, 5)
    yield from measure_forms(context, capture)
    yield measure_growth(context)


if __name__ == "__main__":
    harness.main(measure)
