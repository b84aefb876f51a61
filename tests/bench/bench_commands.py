"""`report`, `diff` and `convert` on hard shapes and on a tenth of their size, and how often `diff` is right."""
import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Argv, Context, Row, main, run

MOST_GROWTH = 15  # Sorting and caches allow for more than 10.
# The options that grow, and those that stay.
SHAPES = {
    "100,000 functions": ({"functions": 100_000, "stacks": 300_000, "samples": 1_000_000}, ["--threads=1"]),
    "stacks 10,000 deep": ({"depth": 10_000, "stacks": 300_000, "samples": 1_000_000}, ["--threads=1"]),
    "5,000 threads": ({"threads": 5_000, "samples": 1_000_000, "markers": 500_000}, ["--stacks=50000"]),
}
TEXT_BYTES = 3_000_000  # For about 100 ms of gzip.
UNCHANGED_TRIALS, MOST_FALSE_VERDICTS = 40, 2
PLANTED_TRIALS, LEAST_FOUND = 20, 19


def generate(context: Context, sizes: dict[str, int], options: list[str], divisor: int) -> Path:
    path = context.scratch / f"shape-{divisor}.ringside"
    sized = [f"--{name}={size // divisor}" for name, size in sizes.items()]
    subprocess.run([context.build / "tests/support/generate-profile", *sized, *options, path], check=True)
    return path


def list_commands(context: Context, path: Path) -> dict[str, Argv]:
    return {
        "The summary": [context.ringside, "report", path],
        "Every function as JSON": [context.ringside, "report", path, "--format=json", "--top=0"],
        "`diff`": [context.ringside, "diff", path, path],
        "`convert` to processed Gecko": [context.ringside, "convert", path, "-", "--format=processed"],
    }


def measure_growth(context: Context) -> Iterator[Row]:
    for subject, (sizes, options) in SHAPES.items():
        small = list_commands(context, generate(context, sizes, options, 10))
        for title, argv in list_commands(context, generate(context, sizes, options, 1)).items():
            cost = run(argv, 3)
            growth = cost.cpu_s / run(small[title], 3).cpu_s
            yield Row(f"{title}, {subject}", f"{cost.wall_s:.2f} s; {growth:.1f} times the CPU time of a tenth",
                      target=f"{MOST_GROWTH} times", met=growth <= MOST_GROWTH)


def write_text(path: Path, size: int) -> Path:
    """A longer text begins with a shorter one, and is as hard to compress."""
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(1, 4)).hex() for _ in range(2000)]
    path.write_text(" ".join(chance.choices(words, k=size // 3))[:size])
    return path


def compare_gzip(context: Context, before: Path, after: Path) -> Any:
    argv = [context.ringside, "diff", "--repeat=5", "--fail-above=5%", "--format=json", "--top=0",
            f"gzip -c {before}", f"gzip -c {after}"]
    return json.loads(subprocess.run([str(word) for word in argv], stdout=subprocess.PIPE, check=False).stdout)


def has_verdict(diff: Any) -> bool:
    changes = [diff[key] for key in ("elapsed", "cpu", "peak_memory", "total") if key in diff]
    changes += [function[key] for function in diff["functions"] for key in ("self", "total")]
    return any(change["verdict"] != "same" for change in changes)


def describe_count(count: int, diffs: list[Any]) -> str:
    overloaded = sum(diff["overloaded"] for diff in diffs)
    return f"{count} of {len(diffs)}" + (f"; {overloaded} on an overloaded machine" if overloaded else "")


def measure_verdicts(context: Context) -> Iterator[Row]:
    text = write_text(context.scratch / "text", TEXT_BYTES)
    longer = write_text(context.scratch / "longer", TEXT_BYTES * 11 // 10)
    diffs = [compare_gzip(context, text, text) for _ in range(UNCHANGED_TRIALS)]
    false = sum(map(has_verdict, diffs))
    yield Row("`diff --repeat 5` of gzip with itself: comparisons with any verdict", describe_count(false, diffs),
              target=f"at most {MOST_FALSE_VERDICTS}", met=false <= MOST_FALSE_VERDICTS)
    diffs = [compare_gzip(context, text, longer) for _ in range(PLANTED_TRIALS)]
    found = sum(diff["regression"] for diff in diffs)
    yield Row("The same with 10% more input: comparisons that fail `--fail-above 5%`", describe_count(found, diffs),
              target=f"at least {LEAST_FOUND}", met=found >= LEAST_FOUND)


def measure(context: Context) -> Iterator[Row]:
    yield from measure_growth(context)
    yield from measure_verdicts(context)


if __name__ == "__main__":
    main(measure)
