"""What ringside.h and the automatic markers cost the program."""
import json
import shutil
import statistics
import subprocess
from collections.abc import Iterator

import harness
from harness import Argv, Context, Row

SYSPROF_MARK_NS = 83  # Measured apart: its library is not among the benchmark's packages.


class Costs:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.program = context.build / "tests/bench/api-costs"
        self.capture = context.scratch / "api.ringside"
        self.record: Argv = [context.ringside, "record", "-q", "-o", self.capture]

    def once(self, prefix: Argv, *job: str) -> float:
        done = subprocess.run([*prefix, self.program, *job], cwd=self.context.scratch, capture_output=True,
                              text=True, check=True)
        return float(done.stdout)

    def idle(self, *job: str) -> float:
        return statistics.median(self.once([], *job) for _ in range(5))

    def recorded(self, *job: str, repeats: int = 5) -> tuple[float, bool]:
        """The writer's CPU time per use, and whether the last run lost no record."""
        cost_ns = statistics.median(self.once([*self.record, "--"], *job) for _ in range(repeats))
        report = subprocess.run([self.context.ringside, "report", self.capture, "--format", "json"],
                                capture_output=True, check=True)
        return cost_ns, json.loads(report.stdout)["lost_records"] == 0


def measure_events(costs: Costs) -> Iterator[Row]:
    ticks_ns = costs.idle("ticks", "5000000")
    scope_ns, whole = costs.recorded("scope", "10000000")
    yield Row("A scope, CPU time in a run of 10 M", f"{scope_ns:.1f} ns", f"two `rdtsc`: {ticks_ns:.1f} ns",
              f"1.3 times that, and a third of {SYSPROF_MARK_NS} ns",
              whole and scope_ns <= min(1.3 * ticks_ns, SYSPROF_MARK_NS / 3))
    both_ns, whole = costs.recorded("scope", "10000000", "2")
    yield Row("The same in two threads at once", f"{both_ns:.1f} ns", f"one thread: {scope_ns:.1f} ns",
              "the same, within 15%", whole and both_ns <= 1.15 * scope_ns)
    for millions in (1, 5):
        typed_ns, whole = costs.recorded("typed", f"{millions}000000")
        yield Row(f"A marker with three fields, CPU time in a run of {millions} M", f"{typed_ns:.1f} ns", "", "40 ns",
                  whole and typed_ns <= 40)
    for label, job in (("A change of a counter", "count"), ("A task's dispatch, beginning and end", "task")):
        cost_ns, whole = costs.recorded(job, "1000000", repeats=3)
        yield Row(f"{label}, CPU time in a run of 1 M", f"{cost_ns:.1f} ns", "", "no record lost", whole)
    crowd = {job: costs.recorded(job, "20000", "64", repeats=1) for job in ("scope", "typed", "count", "task")}
    yield Row("A scope, a marker, a counter and a task in 64 threads at once",
              ", ".join(f"{cost_ns:.0f}" for cost_ns, _ in crowd.values()) + " ns", "", "no record lost",
              all(whole for _, whole in crowd.values()))
    flood = harness.run([*costs.record, "--", costs.program, "typed", "5000000"], repeats=3)
    yield Row("A marker with three fields, wall time until the capture is written", f"{flood.wall_s * 200:.0f} ns")
    for label, job, target_ns in (("marker", "mark", 1), ("scope", "scope", 3)):
        idle_ns = costs.idle(job, "50000000")
        yield Row(f"An idle {label}", f"{idle_ns:.2f} ns", "", f"{target_ns} ns", idle_ns <= target_ns)


def measure_automatic(costs: Costs) -> Iterator[Row]:
    pairs = [(costs.once([], "io", "30000"), costs.once([*costs.record, "--"], "io", "30000")) for _ in range(9)]
    slowdown = statistics.median(recorded / plain for plain, recorded in pairs) - 1
    yield Row("Slowdown of file I/O, with sampling and automatic markers", f"{slowdown:.1%}", "", "3%", slowdown <= 0.03)


def measure(context: Context) -> Iterator[Row]:
    costs = Costs(context)
    yield from measure_events(costs)
    yield from measure_automatic(costs)


if __name__ == "__main__":
    harness.main(measure)
