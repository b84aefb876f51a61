"""The stack views in the real window, on the shapes that are hardest for them, and the critical path."""
from collections.abc import Iterable

from bench_markers import list_rows
from bench_viewer import drive, frames, generate, slowest_query
from harness import Context, Row, main

SHAPES = {
    "100,000 functions, 10 M samples": ["--functions=100000", "--stacks=300000", "--depth=60", "--samples=10000000"],
    "stacks 10,000 deep": ["--functions=1000", "--stacks=300000", "--depth=10000", "--samples=1000000"],
    "100 M traced calls": ["--samples=0", "--spans=100000000"],
}


def measure(context: Context) -> Iterable[Row]:
    yield from list_rows("1 M waits", [context.build / "tests/bench/time-queries", "--waits"])
    for subject, options in SHAPES.items():
        path = generate(context, "shape.ringside", "--threads=1", "--markers=10", *options)
        figures = drive(context, "charts", path)
        yield frames(f"Pan, zoom and hover in the flame graph, p99 frame, {subject}", figures, "flame")
        yield frames(f"Pan, zoom and hover in the stack chart, p99 frame, {subject}", figures, "stacks")
        yield slowest_query(figures, subject)


if __name__ == "__main__":
    main(measure)
