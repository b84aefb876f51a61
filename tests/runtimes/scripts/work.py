"""Does what its first argument names."""
from __future__ import annotations

import ctypes
import gc
import os
import select
import sys
import threading
import time
import zlib
from typing import Any


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(i for i in range(500))


def compress() -> None:
    block = os.urandom(100_000)
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        zlib.compress(block)


def rest() -> None:
    time.sleep(0.15)


def in_child() -> None:
    burn(0.15)
    os._exit(0)


def mixed() -> None:
    sorted([0.15], key=lambda seconds: (burn(seconds), 0))  # type: ignore[func-returns-value]
    compress()
    rest()
    if os.fork() == 0:
        in_child()
    os.wait()


def generated() -> None:
    """Each function is freed at once, so the next one is likely to get its address."""
    for i in range(100, 300):
        names: dict[str, Any] = {"burn": burn}
        exec(compile(f"def made_{i}(): burn(0.002)", f"made_{i}", "exec"), names)
        names.pop(f"made_{i}")()
    os._exit(0)


def recurse(depth: int) -> None:
    if depth > 0:
        recurse(depth - 1)
    else:
        burn(0.15)


def deep() -> None:
    recurse(900)


def contend() -> None:
    threads = [threading.Thread(target=burn, args=(0.2,), name=f"a long name for burner {i}") for i in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def collect() -> None:
    kept: list[list[int]] = [[] for _ in range(100_000)]
    end = time.thread_time() + 0.2
    while kept and time.thread_time() < end:
        gc.collect()


def pause() -> None:
    gc.disable()
    kept: list[list[int]] = [[] for _ in range(1_500_000)]
    for _ in range(3):
        start = time.monotonic()
        gc.collect()
        print((time.monotonic() - start) * 1000, flush=bool(kept))
    time.sleep(0.06)
    os._exit(0)


def allocate() -> None:
    for _ in range(20):
        ctypes.CDLL(None).malloc(4 << 20)


def crash() -> None:
    allocate()
    ctypes.string_at(8)


def serve() -> None:
    """Until its input ends."""
    print("ok", flush=True)
    while not select.select([0], [], [], 0.02)[0]:
        burn(0.03)


def serve_with_child() -> None:
    if os.fork() == 0:
        os.read(0, 1)
        os._exit(0)
    serve()


globals()[sys.argv[1]]()
