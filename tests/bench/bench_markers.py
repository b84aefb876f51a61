"""Queries without the window: on ten million markers, on a million stacks, and the large profile's summary."""
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator

from harness import Argv, Context, Row, main

QUERY_TARGET_MS = 200
SUMMARY_TARGET_MS = 50
# Done once, behind a usable window, so no target applies.
UNTARGETED = ("first packing into lanes", "summary")


def median_laps(argv: Argv, repeats: int) -> dict[str, float]:
    laps: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(repeats):
        for line in subprocess.run(argv, check=True, capture_output=True, text=True).stdout.splitlines():
            milliseconds, what = line.split("\t")
            laps[what].append(float(milliseconds))
    return {what: statistics.median(times) for what, times in laps.items()}


def timed_row(measure_name: str, milliseconds: float, target_ms: int) -> Row:
    return Row(measure_name, f"{milliseconds:.0f} ms", target=f"{target_ms} ms", met=milliseconds <= target_ms)


def list_rows(subject: str, argv: Argv) -> Iterator[Row]:
    for what, milliseconds in median_laps(argv, 3).items():
        row = timed_row(f"{subject}: {what}", milliseconds, QUERY_TARGET_MS)
        yield Row(row.measure, row.ours) if what in UNTARGETED else row


def measure(context: Context) -> Iterator[Row]:
    program = context.build / "tests/bench/time-queries"
    stacks = context.scratch / "stacks.ringside"
    yield from list_rows("10 M markers", [program])
    subprocess.run([context.build / "tests/support/generate-profile", "--stacks=1000000", "--samples=10000000", stacks],
                   check=True)
    yield from list_rows("10 M samples, 1 M stacks", [program, stacks])
    if context.shared is not None:
        laps = median_laps([program, context.shared / "large/firefox-large.json.gz"], 5)
        yield timed_row("Summary of the large profile", laps["summary"], SUMMARY_TARGET_MS)


if __name__ == "__main__":
    main(measure)
