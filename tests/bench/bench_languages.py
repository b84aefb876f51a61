"""What recording costs the script languages, beside each one's own profiler.

Other Pythons than the system's are taken from RINGSIDE_TEST_PYTHONS, which lists them with colons between."""
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench_recording import record, tick_hz
from harness import Argv, Context, Row, main, run_once

SCRIPTS = Path(__file__).resolve().parent / "languages"
REPEATS = 4
CROWD_S = 10
MAX_SLOWDOWN = 0.02
# How far the slowdowns of two commands that do the same may differ.
NOISE = 0.01


@dataclass(frozen=True)
class Burden:
    slowdown: float  # Of the script's rounds of work.
    outside_s: float  # Added before and after them.

    @property
    def added_s(self) -> float:
        """To a second of work."""
        return self.outside_s + max(self.slowdown, 0)

    def __str__(self) -> str:
        return f"{self.slowdown:.1%}, and {self.outside_s * 1000:.0f} ms before and after"


def compare(context: Context, plain: Argv, profiled: dict[str, Argv]) -> dict[str, Burden]:
    """The commands take turns. The median round ignores warming up, and the best run a disturbed machine."""
    commands = {"": plain, **profiled}
    rounds_ms: dict[str, list[float]] = {name: [] for name in commands}
    outside_s: dict[str, list[float]] = {name: [] for name in commands}
    times = context.scratch / "times"
    for _ in range(REPEATS):
        for name, argv in commands.items():
            start = time.perf_counter()
            # py-spy may fail to reap a script that has ended well.
            subprocess.run([*argv, times], cwd=context.scratch, capture_output=True, check=not name.startswith("py-spy"))
            wall_s = time.perf_counter() - start
            each_ms = [float(word) for word in times.read_text().split()]
            times.unlink()
            rounds_ms[name].append(statistics.median(each_ms))
            outside_s[name].append(wall_s - sum(each_ms) / 1000)
    return {name: Burden(min(rounds_ms[name]) / min(rounds_ms[""]) - 1,
                         statistics.median(outside_s[name]) - statistics.median(outside_s[""]))
            for name in profiled}


def measure_slowdown(context: Context, title: str, plain: Argv, peer_name: str = "",
                     peer: Argv | None = None) -> Iterator[Row]:
    burdens = compare(context, plain, {"ours": record(context, "--", *plain), **({peer_name: peer} if peer else {})})
    ours, theirs = burdens["ours"], burdens.get(peer_name)
    if theirs is None:
        yield Row(f"Slowdown of {title}", str(ours), f"{peer_name} is not installed" if peer_name else "", "2%",
                  ours.slowdown <= MAX_SLOWDOWN)
    else:
        yield Row(f"Slowdown of {title}", str(ours), f"{peer_name} {theirs}", "2%; the peer’s, within 1 point",
                  ours.slowdown <= MAX_SLOWDOWN and ours.slowdown <= theirs.slowdown + NOISE)


def list_pythons() -> dict[int, str]:
    """By minor version; those with a GIL."""
    paths = [*filter(None, os.environ.get("RINGSIDE_TEST_PYTHONS", "").split(":")), "/usr/bin/python3"]
    versions = {path: subprocess.check_output([path, "-VV"], text=True) for path in paths}
    return {int(text.split(".")[1]): path for path, text in versions.items() if "free-threading" not in text}


def beside_py_spy(context: Context) -> Iterator[Row]:
    plain: Argv = ["/usr/bin/python3", SCRIPTS / "rounds.py"]
    spy: Argv = ["py-spy", "record", "--rate", str(tick_hz()), "--format", "raw", "-o", context.scratch / "spy.txt"]
    peers: dict[str, Argv] = {"py-spy -n": [*spy, "-n", "--", *plain], "py-spy": [*spy, "--", *plain]}
    burdens = compare(context, plain, {"ours": record(context, "--", *plain), **(peers if shutil.which("py-spy") else {})})
    ours = burdens.pop("ours")
    title = "Time added to 1 s of Python until a mixed profile is on disk"
    if burdens:
        yield Row(title, f"{ours.added_s * 1000:.0f} ms",
                  "; ".join(f"`{name}` {burden.added_s * 1000:.0f} ms" for name, burden in burdens.items()), "1/5; half",
                  ours.added_s <= min(burdens["py-spy -n"].added_s / 5, burdens["py-spy"].added_s / 2))
    else:
        yield Row(title, f"{ours.added_s * 1000:.0f} ms", "py-spy is not installed", "1/5; half")
    yield Row("Slowdown of Python", str(ours), "; ".join(f"`{name}` {burden.slowdown:.1%}" for name, burden in burdens.items()),
              "2%", ours.slowdown <= MAX_SLOWDOWN)


def measure_runtimes(context: Context) -> Iterator[Row]:
    rate, period_ms = str(tick_hz()), 1000 // tick_hz()
    if python := list_pythons().get(15):
        script = SCRIPTS / "rounds.py"
        yield from measure_slowdown(context, "Python 3.15", [python, script], "`profiling.sampling`",
                                    [python, "-m", "profiling.sampling", "run", "-r", rate, "--collapsed", "-o", "out.txt", script])
    if shutil.which("node"):
        script = SCRIPTS / "rounds.js"
        yield from measure_slowdown(context, "Node.js", ["node", script], "`--cpu-prof`",
                                    ["node", "--cpu-prof", f"--cpu-prof-interval={period_ms * 1000}", script])
    if shutil.which("javac"):
        run_once(["javac", "-d", context.scratch, SCRIPTS / "Rounds.java"])
        yield from measure_slowdown(context, "Java", ["java", "Rounds"], "JFR",
                                    ["java", f"-XX:StartFlightRecording=filename=out.jfr,jdk.ExecutionSample#period={period_ms}ms", "Rounds"])
    if shutil.which("ruby"):
        ruby: Argv = ["ruby", SCRIPTS / "rounds.rb"]
        rbspy: Argv = ["rbspy", "record", "--silent", "--rate", rate, "--format", "collapsed", "--file", "out.txt",
                       "--raw-file", "out.gz", "--", *ruby]
        yield from measure_slowdown(context, "Ruby", ruby, "rbspy", rbspy if shutil.which("rbspy") else None)
    if shutil.which("php"):
        # Without its settings, which may load a debugger.
        yield from measure_slowdown(context, "PHP", ["php", "-n", SCRIPTS / "rounds.php"])
    if shutil.which("perl"):
        yield from measure_slowdown(context, "Perl", ["perl", SCRIPTS / "rounds.pl"])


def measure_crowd(context: Context, minor: int, python: str) -> Row:
    start = time.perf_counter()
    with subprocess.Popen(record(context, "--", python, SCRIPTS / "crowd.py", str(CROWD_S))) as collector:
        # Until it is reaped, its own time is still there to read, apart from the script's.
        os.waitid(os.P_PID, collector.pid, os.WEXITED | os.WNOWAIT)
        user, system = Path(f"/proc/{collector.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    share = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK") / (time.perf_counter() - start)
    report = subprocess.check_output([context.ringside, "report", context.scratch / "out.ringside", "--format=json"])
    n_lost = json.loads(report)["lost_records"]
    return Row(f"200 busy threads of Python 3.{minor}, each 900 deep, for {CROWD_S} s",
               f"{n_lost} records lost; the collector takes {share:.1%} of a core", "", "none lost; 10%",
               n_lost == 0 and share < 0.1)


def measure(context: Context) -> Iterator[Row]:
    yield from beside_py_spy(context)
    yield from measure_runtimes(context)
    # Before 3.11 each Python frame also has native ones.
    pythons = list_pythons()
    for minor in sorted({min(pythons), max(pythons)}):
        yield measure_crowd(context, minor, pythons[minor])


if __name__ == "__main__":
    main(measure)
