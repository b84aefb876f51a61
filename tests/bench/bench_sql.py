"""SQL on a large profile. Each time is that of the whole command, less what it takes to load the profile."""
from collections.abc import Iterable

from bench_viewer import generate
from harness import Context, Row, main, run

SCAN = "SELECT sum(cpu_ns) FROM samples"
OTHERS = {
    "CPU time by thread": "SELECT thread, sum(cpu_ns) FROM samples GROUP BY thread",
    "CPU time by function": "SELECT function, sum(cpu_ns) FROM samples GROUP BY function",
}


def measure(context: Context) -> Iterable[Row]:
    path = generate(context, "large.ringside", "--samples=10000000")

    def time(sql: str) -> float:
        return run([context.ringside, "query", path, sql], repeats=3).wall_s

    load_s = time("SELECT 1")
    scan_s = time(SCAN) - load_s
    yield Row("Load 10 M samples for SQL", f"{load_s:.2f} s")
    yield Row("SQL scan of 10 M samples", f"{scan_s:.2f} s", target="1 s", met=scan_s <= 1)
    for subject, sql in OTHERS.items():
        yield Row(f"SQL {subject}, 10 M samples", f"{time(sql) - load_s:.2f} s")


if __name__ == "__main__":
    main(measure)
