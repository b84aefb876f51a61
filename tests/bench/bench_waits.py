"""What timing every wait costs the program."""
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Argv, Context, Row, main

N_PAIRS = 11
N_REQUESTS = 50_000
SQL = ("pragma synchronous=off; pragma cache_size=50; drop table if exists t; create table t as with recursive n(i) as "
       "(select 1 union all select i + 1 from n where i < 300000) select i, hex(i * 7919 % 100003) k from n; "
       "create index by_key on t(k); select count(*) from t a join t b using (k);")
CPP = "#include <regex>\nbool matches(const char *text) { return std::regex_match(text, std::regex(\"a+\")); }\n"
# The program's own time, without the recorder's start and end.
TIMED = 'start=$EPOCHREALTIME; "$@" >/dev/null; echo $((${EPOCHREALTIME//[.,]} - ${start//[.,]}))'


def printed(argv: Argv) -> float:
    return float(subprocess.check_output(argv))


def slowdown(context: Context, what: str, cost: Callable[[Argv], float], limit: float, unit: str = "") -> Row:
    """@cost takes what to put before the command. The machine's speed drifts, so runs are compared in pairs."""
    record: Argv = [context.ringside, "record", "-q", "-o", context.scratch / "out.ringside", "--"]
    pairs = [(cost([]), cost(record)) for _ in range(N_PAIRS)]
    change = statistics.median(recorded / alone for alone, recorded in pairs) - 1
    alone = f"unrecorded {statistics.median(alone for alone, _ in pairs):,.0f} {unit}" if unit else ""
    return Row(what, f"{change:.1%}", alone, f"{limit:.0%}", change <= limit)


def command_slowdown(context: Context, what: str, argv: Argv) -> Row:
    return slowdown(context, what, lambda prefix: printed([*prefix, "bash", "-c", TIMED, "bash", *argv]) / 1000, 0.01, "ms")


def serve_requests(prefix: Argv, folder: Path) -> float:
    socket = folder / "redis.sock"
    with subprocess.Popen([*prefix, "redis-server", "--port", "0", "--unixsocket", socket, "--save", ""],
                          stdout=subprocess.DEVNULL):
        while not socket.exists():
            time.sleep(0.01)
        start = time.perf_counter()
        subprocess.run(["redis-benchmark", "-s", socket, "-n", str(N_REQUESTS), "-t", "set,get", "-q"],
                       stdout=subprocess.DEVNULL, check=True)
        elapsed_s = time.perf_counter() - start
        subprocess.run(["redis-cli", "-s", socket, "shutdown"], check=True)
    return elapsed_s * 1000


def measure(context: Context) -> Iterator[Row]:
    locks = context.build / "tests/bench/locks"
    yield slowdown(context, "Slowdown of a free lock", lambda prefix: printed([*prefix, locks, "free"]), 0.05, "ns")
    yield slowdown(context, "Slowdown of two threads that only hand off",
                   lambda prefix: printed([*prefix, locks, "hand-off"]), 0.15, "ns")
    if shutil.which("sqlite3"):
        yield command_slowdown(context, "Slowdown of sqlite3", ["sqlite3", context.scratch / "db", SQL])
    (context.scratch / "a.cpp").write_text(CPP)
    yield command_slowdown(context, "Slowdown of g++", ["g++", "-S", context.scratch / "a.cpp", "-o", "/dev/null"])
    if shutil.which("redis-server"):
        yield slowdown(context, "Slowdown of `redis-benchmark`, with the server recorded",
                       lambda prefix: serve_requests(prefix, context.scratch), 0.03, "ms")


if __name__ == "__main__":
    main(measure)
