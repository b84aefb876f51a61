"""Equal rounds of work under 100 frames, for one second. Writes the milliseconds of each to a file."""
import sys
import time


def work() -> int:
    return len({str(number * 7919 % 10007): [number] for number in range(60_000)})


def descend(depth: int) -> int:
    return descend(depth - 1) if depth > 0 else work()


times = [time.perf_counter()]
while times[-1] - times[0] < 1:
    descend(100)
    times.append(time.perf_counter())
with open(sys.argv[1], "w", encoding="ascii") as file:
    print(*((end - start) * 1000 for start, end in zip(times, times[1:])), file=file)
