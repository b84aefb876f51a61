"""The real window at 1600x900 with the software renderer: frames, queries, starting and the live view."""
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Argv, Context, Row, main

FRAME_MS = 16
QUERY_MS = 200
CHARTS = {"timeline": "timeline", "flame": "flame graph", "stacks": "stack chart", "markers": "marker chart"}
QUERIES = ["range", "inversion", "transform", "search", "sort"]
BUSY_PROGRAM = "import json\nwhile True: json.loads(json.dumps([{'n': n} for n in range(1000)]))"


def drive(context: Context, *arguments: str | Path) -> dict[str, float]:
    argv: Argv = [context.build / "tests/bench/drive-viewer", *arguments]
    output = subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: float(value) for name, value in (line.split("\t") for line in output.splitlines())}


def generate(context: Context, name: str, *options: str) -> Path:
    path = context.scratch / name
    subprocess.run([str(context.build / "tests/support/generate-profile"), *options, str(path)], check=True)
    return path


def unpack(packed: Path, path: Path) -> Path:
    with gzip.open(packed) as source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return path


def timed(measure: str, time_ms: float, target_ms: int, remark: str = "") -> Row:
    return Row(measure, f"{time_ms:.1f} ms{remark}", target=f"{target_ms} ms", met=time_ms <= target_ms)


def frames(measure: str, figures: dict[str, float], name: str) -> Row:
    return timed(measure, figures[f"{name} p99"], FRAME_MS, f" (median {figures[f'{name} p50']:.1f})")


def slowest_query(figures: dict[str, float], subject: str) -> Row:
    slowest = max(QUERIES, key=lambda name: figures[name])
    return timed(f"Slowest query until painted, {subject}", figures[slowest], QUERY_MS, f" ({slowest})")


def chart_rows(context: Context, path: Path, subject: str, query_ms: int) -> Iterable[Row]:
    figures = drive(context, "charts", path)
    for name, title in CHARTS.items():
        yield frames(f"Pan, zoom and hover in the {title}, p99 frame, {subject}", figures, name)
    for name in QUERIES:
        yield timed(f"New {name} until painted, all threads, {subject}", figures[name], query_ms)


@contextmanager
def compositor(scale: float) -> Iterator[Path]:
    """The socket of a Sway without a screen, whose output has room for 1600x900 at this scale."""
    user = "nobody" if os.geteuid() == 0 else None  # Sway is not for root.
    with tempfile.TemporaryDirectory() as folder:
        config, socket = Path(folder, "config"), Path(folder, "wayland-1")
        config.write_text("xwayland disable\nswaybg_command -\ndefault_border none\n"
                          f"output * mode {1600 * scale:.0f}x{900 * scale:.0f} scale {scale}\n")
        if user is not None:
            shutil.chown(folder, user)
        settings = {"XDG_RUNTIME_DIR": folder, "WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman"}
        with subprocess.Popen(["sway", "--config", str(config)], env=os.environ | settings, user=user,
                              group="nogroup" if user else None, stderr=subprocess.DEVNULL) as sway:
            try:
                while not socket.exists():
                    if sway.poll() is not None:
                        raise subprocess.CalledProcessError(sway.returncode, "sway")
                    time.sleep(0.05)
                yield socket
            finally:
                sway.terminate()


def scaled_rows(context: Context, path: Path, subject: str) -> Iterable[Row]:
    """Before 4.14, GTK draws at the next whole scale, and the compositor shrinks that."""
    for scale in (1.25, 1.5) if shutil.which("sway") else ():
        with compositor(scale) as socket:
            figures = drive(context, "scaled", path, socket)
        slowest = max(CHARTS, key=lambda name: figures[f"{name} p99"])
        yield frames(f"Pan, zoom and hover in the slowest chart at a scale of {scale:.0%} (drawn at "
                     f"{figures['scale']:.0%}), p99 frame, {subject}", figures, slowest)


def measure(context: Context) -> Iterable[Row]:
    small = generate(context, "small.ringside", "--samples=5000", "--stacks=2000", "--markers=1000")
    yield timed("Start to first chart, small file", drive(context, "start", small)["start"], 250)

    if context.shared is not None:
        large = unpack(context.shared / "large/firefox-large.json.gz", context.scratch / "large.json")
        yield timed("Start to first chart, large profile", drive(context, "start", large)["start"], 700)
        yield from chart_rows(context, large, "large profile", 50)
        yield from scaled_rows(context, large, "large profile")

    huge = generate(context, "huge.ringside", "--samples=10000000", "--markers=10000000", "--threads=1000")
    yield from chart_rows(context, huge, "10 M samples, 10 M markers, 1,000 threads", QUERY_MS)

    crowd = generate(context, "crowd.ringside", "--samples=5000000", "--markers=1000000", "--threads=5000")
    figures = drive(context, "charts", crowd)
    slowest = max(CHARTS, key=lambda name: figures[f"{name} p99"])
    yield frames("Pan, zoom and hover in the slowest chart, p99 frame, 5,000 threads", figures, slowest)
    yield slowest_query(figures, "5,000 threads")

    live = drive(context, "live", "--", sys.executable, "-c", BUSY_PROGRAM)
    yield Row("Live view, share of a core", f"{live['core']:.1f}%", target="10%", met=live["core"] <= 10)
    yield frames("Live view, p99 frame", live, "frame")


if __name__ == "__main__":
    main(measure)
