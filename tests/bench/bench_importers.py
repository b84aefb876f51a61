"""How fast other tools' formats are read and written, and whether the cost grows with the size."""
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Context, Row, main, run

SMALL_MB = 15
READ_TARGET_MB_S = 200
DENSE_TARGET_MB_S = 100
WRITE_TARGET_MB_S = 300

Writer = Callable[[Path, int], None]


def make_stacks(count: int) -> list[list[str]]:
    """Call paths that share their callers, as a program's do."""
    chance = random.Random(1)
    names = [f"module{n % 37}::Class{n % 211}::method_{n}" for n in range(4000)]
    stacks = [["_start", "main"]]
    while len(stacks) < count:
        callers = chance.choice(stacks)
        stacks.append([*callers[:chance.randint(len(callers) * 3 // 4, len(callers))], *chance.choices(names, k=3)])
    return stacks


def fill(path: Path, size: int, records: Iterator[str], head: str = "", tail: str = "") -> None:
    with path.open("w") as file:
        written = file.write(head)
        while written < size:
            written += file.write(next(records))
        file.write(tail)


def write_folded(path: Path, size: int) -> None:
    """Every line is another stack."""
    lines = sorted(";".join(stack) for stack in make_stacks(size // 250))
    fill(path, size, (f"{line};leaf{turn} {len(line)}\n" for turn in range(100) for line in lines))


def write_perf(path: Path, size: int) -> None:
    chance = random.Random(2)
    chains = ["".join(f"\t{int(name.rpartition('_')[2]) * 64:16x} {name}+0x1c (/usr/lib/libapp.so)\n"
                      for name in reversed(stack[2:])) for stack in make_stacks(20000)]
    fill(path, size, (f"worker {n % 8} 100/{100 + n % 8} [{n % 4:03}] {500 + n / 4000:.6f}:"
                      f"     250000 cpu-clock:ppp: \n{chance.choice(chains)}\n" for n in range(size)))


def write_slices(path: Path, size: int) -> None:
    """Short begin and end events, as uftrace writes them."""
    def events() -> Iterator[str]:
        chance, time = random.Random(3), 0
        stacks = make_stacks(2000)
        while True:
            stack, tid = chance.choice(stacks), chance.randrange(4)
            for phase, name in [*(("B", name) for name in stack), *(("E", name) for name in reversed(stack))]:
                time += 137
                yield (f'{{"ts":{time // 1000}.{time % 1000:03},"ph":"{phase}","pid":100,"tid":{tid},'
                       f'"name":"{name.rpartition(":")[2]}"}},\n')

    fill(path, size, events(), "[")


def write_browser_trace(path: Path, size: int) -> None:
    """Slices with args, instants, asynchronous events and counters, as Chromium writes them."""
    def events(n: int) -> str:
        where = f'"cat":"devtools.timeline","pid":100,"tid":{n % 16},"tts":{n * 7}'
        return (f'{{"args":{{}},"dur":40,"name":"RunTask","ph":"X",{where},"ts":{n * 50}}},\n'
                f'{{"args":{{"data":{{"frame":"2055814542BD986C","line":{n % 900}}}}},"dur":20,"name":"Call{n % 50}",'
                f'"ph":"X",{where},"ts":{n * 50 + 5}}},\n'
                f'{{"args":{{"id":{n}}},"name":"Paint","ph":"I","s":"t",{where},"ts":{n * 50 + 9}}},\n'
                f'{{"args":{{}},"id":"0x{n:x}","name":"Frame","ph":"b",{where},"ts":{n * 50 + 11}}},\n'
                f'{{"args":{{}},"id":"0x{n:x}","name":"Frame","ph":"e",{where},"ts":{n * 50 + 90}}},\n'
                f'{{"args":{{"used":{n % 977}}},"name":"Heap","ph":"C",{where},"ts":{n * 50}}},\n')

    fill(path, size, map(events, range(size)), '{"traceEvents":[', "{}]}")


def write_cpuprofile(path: Path, size: int) -> None:
    """Half of it is nodes, and half samples."""
    chance = random.Random(4)
    n_nodes, n_samples = size // 350, size // 22
    children: list[list[int]] = [[] for _ in range(n_nodes + 1)]
    for node in range(2, n_nodes + 1):
        children[chance.randrange(max(1, node // 2), node)].append(node)
    nodes = ",".join(f'{{"id":{n},"callFrame":{{"functionName":"method_{n % 4000}","scriptId":"{n % 50}","url":'
                     f'"file:///app/module{n % 50}.js","lineNumber":{n % 4000},"columnNumber":12}},"hitCount":1,'
                     f'"children":{children[n]}}}' for n in range(1, n_nodes + 1))
    samples = ",".join(map(str, chance.choices(range(1, n_nodes + 1), k=n_samples)))
    deltas = ",".join(chance.choices([str(delta) for delta in range(990, 1100)], k=n_samples))
    path.write_text(f'{{"nodes":[{nodes}],"startTime":0,"samples":[{samples}],"timeDeltas":[{deltas}]}}')


SPEEDSCOPE_HEAD = '{"shared":{"frames":[%s]},"profiles":[{"name":"main","unit":"seconds",' % ",".join(
    f'{{"name":"method_{n}","file":"/app/module{n % 50}.py","line":{n % 900}}}' for n in range(4000))


def number_stacks(count: int) -> list[list[int]]:
    return [[int(name.rpartition("_")[2]) for name in stack[2:]] for stack in make_stacks(count)[1:]]


def write_speedscope_samples(path: Path, size: int) -> None:
    """As py-spy writes them, but each unlike the one before."""
    stacks = [str(stack).replace(" ", "") for stack in number_stacks(20000)]
    samples = random.Random(5).choices(stacks, k=size * len(stacks) // sum(len(stack) + 6 for stack in stacks))
    path.write_text(f'{SPEEDSCOPE_HEAD}"type":"sampled","samples":[{",".join(samples)}],'
                    f'"weights":[{",".join(["0.01"] * len(samples))}]}}]}}')


def write_speedscope_events(path: Path, size: int) -> None:
    def calls() -> Iterator[str]:
        chance, stacks = random.Random(6), number_stacks(2000)
        for turn in range(size):
            stack = chance.choice(stacks)
            edges = [*(("O", frame) for frame in stack), *(("C", frame) for frame in reversed(stack))]
            yield ("," if turn else "") + ",".join(f'{{"type":"{kind}","at":{turn + n / 1000:.6f},"frame":{frame}}}'
                                                   for n, (kind, frame) in enumerate(edges))

    fill(path, size, calls(), SPEEDSCOPE_HEAD + '"type":"evented","events":[', "]}]}")


def write_dhat(path: Path, size: int) -> None:
    """Every point is another stack, cut to Valgrind's twelve frames."""
    frames = ",".join(f'"0x{n * 64:X}: method_{n} (module{n % 50}.c:{n % 900})"' for n in range(4000))
    stacks = [",".join(map(str, stack[:-12:-1])) for stack in number_stacks(20000)]
    points = (f'{"," if n else ""}{{"tb":{n * 8},"tbk":{n % 99 + 1},"tl":{n * 977},"mb":{n},"mbk":1,"gb":0,"gbk":0,'
              f'"eb":0,"ebk":0,"rb":{n * 3},"wb":{n * 2},"fs":[{n // len(stacks)},{stacks[n % len(stacks)]}]}}\n'
              for n in range(size))
    fill(path, size, points, '{"dhatFileVersion":2,"mode":"heap","pps":[', f'],"ftbl":[{frames}]}}')


READERS: dict[str, Writer] = {
    "folded stacks": write_folded,
    "`perf script` text": write_perf,
    "a V8 profile": write_cpuprofile,
    "a Chrome trace of calls": write_slices,
    "a Chrome trace of a browser": write_browser_trace,
    "speedscope's samples": write_speedscope_samples,
    "speedscope's events": write_speedscope_events,
    "a DHAT profile": write_dhat,
}
# Nearly every number in these is a frame to look up.
DENSE = (write_speedscope_samples, write_speedscope_events, write_dhat)


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def load_seconds(context: Context, path: Path) -> float:
    return run([context.build / "tests/bench/load-profile", path], repeats=3).cpu_s


def measure_reader(context: Context, name: str, path: Path) -> Iterator[Row]:
    speeds = []
    for size_mb in (SMALL_MB, SMALL_MB * 10):
        READERS[name](path, size_mb * 1_000_000)
        speeds.append(megabytes(path) / load_seconds(context, path))
    growth = 10 * speeds[0] / speeds[1]
    target = DENSE_TARGET_MB_S if READERS[name] in DENSE else READ_TARGET_MB_S
    yield Row(f"Read {name}, {megabytes(path):.0f} MB (CPU time)", f"{speeds[1]:.0f} MB/s",
              target=f"{target} MB/s", met=speeds[1] >= target)
    yield Row(f"Cost of {name} ten times the size", f"{growth:.1f}×", target="11×", met=growth <= 11)


def measure_writer(context: Context, source: Path, name: str, kind: str) -> Row:
    """To standard output, which is discarded; the time of reading is taken off."""
    capture, output = context.scratch / "source.ringside", context.scratch / "output"
    convert: list[str | Path] = [context.ringside, "convert", "--no-symbolicate"]
    subprocess.run([*convert, source, capture], check=True, capture_output=True)
    subprocess.run([*convert, capture, output, "--format", kind], check=True, capture_output=True)
    seconds = run([*convert, capture, "-", "--format", kind], repeats=3).cpu_s - load_seconds(context, capture)
    speed = megabytes(output) / seconds
    return Row(f"Write {name}, {megabytes(output):.0f} MB (CPU time)", f"{speed:.0f} MB/s",
               target=f"{WRITE_TARGET_MB_S} MB/s", met=speed >= WRITE_TARGET_MB_S)


def measure_pprof(context: Context, source: Path) -> Iterator[Row]:
    path = context.scratch / "profile.pprof"
    subprocess.run([context.ringside, "convert", source, path], check=True, capture_output=True)
    ours = run([context.ringside, "report", path, "--no-symbolicate"], repeats=3).wall_s
    if shutil.which("go") is None:
        yield Row(f"Report on {megabytes(path):.0f} MB of pprof", f"{ours:.2f} s")
        return
    peer = run(["go", "tool", "pprof", "-top", "-symbolize=none", path], repeats=1).wall_s
    yield Row(f"Report on {megabytes(path):.0f} MB of pprof", f"{ours:.2f} s", f"go tool pprof -top: {peer:.2f} s",
              "2× faster", 2 * ours <= peer)


def measure(context: Context) -> Iterator[Row]:
    path = context.scratch / "input"
    for name, writer in READERS.items():
        yield from measure_reader(context, name, path)
        if writer is write_folded:
            yield measure_writer(context, path, name, "folded")
        elif writer is write_perf:
            yield from measure_pprof(context, path)
        elif writer in (write_slices, write_browser_trace):
            yield measure_writer(context, path, name, "chrome")


if __name__ == "__main__":
    main(measure)
