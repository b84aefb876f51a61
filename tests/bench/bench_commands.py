"""`report`, `diff` and `convert` on hard shapes, and on shapes of a tenth of the size."""
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Argv, Context, Row, main, run

MOST_GROWTH = 15  # Sorting and caches allow for more than 10.
# The options that grow, and those that stay.
SHAPES = {
    "100,000 functions": ({"functions": 100_000, "stacks": 300_000, "samples": 1_000_000}, ["--threads=1"]),
    "stacks 10,000 deep": ({"depth": 10_000, "stacks": 300_000, "samples": 1_000_000}, ["--threads=1"]),
    "5,000 threads": ({"threads": 5_000, "samples": 1_000_000, "markers": 500_000}, ["--stacks=50000"]),
}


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


def measure(context: Context) -> Iterator[Row]:
    for subject, (sizes, options) in SHAPES.items():
        small = list_commands(context, generate(context, sizes, options, 10))
        for title, argv in list_commands(context, generate(context, sizes, options, 1)).items():
            cost = run(argv, 3)
            growth = cost.cpu_s / run(small[title], 3).cpu_s
            yield Row(f"{title}, {subject}", f"{cost.wall_s:.2f} s; {growth:.1f} times the CPU time of a tenth",
                      target=f"{MOST_GROWTH} times", met=growth <= MOST_GROWTH)


if __name__ == "__main__":
    main(measure)
