"""Blocks in one situation after another. Before each it prints the thread and the stack that Python sees."""
from __future__ import annotations

import asyncio
import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any


def announce(frame: FrameType | None) -> int:
    fields = [f"{threading.get_native_id()} {threading.current_thread().name}"]
    while frame is not None:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        fields.append(f"{name} {code.co_filename}:{code.co_firstlineno} at {frame.f_lineno}")
        frame = frame.f_back
    sys.stdout.buffer.write("\t".join(fields).encode() + b"\n")
    sys.stdout.buffer.flush()
    return 0


def pause() -> None:
    os.read(announce(sys._getframe()), 1)


class Thing:
    def __init__(self, pauses: bool) -> None:
        if pauses:
            pause()

    @property
    def value(self) -> int:
        pause()
        return 1


def make_things() -> None:
    """Often enough for the interpreter to specialise the call."""
    for i in range(100):
        thing = Thing(i == 99)
    sorted([thing], key=lambda each: each.value)


def generate() -> Iterator[None]:
    pause()
    yield


def delegate() -> Iterator[None]:
    yield from generate()


async def respond() -> None:
    await asyncio.sleep(0)
    pause()


def recurse(depth: int) -> None:
    if depth == 0:
        pause()
    else:
        recurse(depth - 1)


def compare(left: int, right: int) -> int:
    pause()
    return 0


def sort_in_libc() -> None:
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


def run_generated(name: str, file: str, body: str) -> None:
    """The code is freed at once, so the next one is likely to get its address."""
    names: dict[str, Any] = {"pause": pause}
    exec(compile(f"def {name}():\n{body}", file, "exec"), names)
    names.pop(name)()


class Renamed(threading.Thread):
    def run(self) -> None:
        self.name = "renamed to something long, déjà"
        pause()
        vars(self)[1] = "gives the object a dict, with keys of any type"  # type: ignore[index]
        pause()


def run_threads() -> None:
    renamed = Renamed()
    renamed.start()
    renamed.join()
    done = threading.Event()
    thread = threading.Thread(target=lambda: (done.wait(), make_things()))  # type: ignore[func-returns-value]
    thread.start()
    finish = threading.Event()
    for _ in range(10):
        threading.Thread(target=finish.wait).start()
    done.set()
    thread.join()
    pause()
    finish.set()


def main() -> None:
    pause()
    make_things()
    list(delegate())
    asyncio.run(respond())
    recurse(900)
    sort_in_libc()
    for i in range(5):
        run_generated(f"made_{i}", f"made_{i}.py", "\n" * i + " pause()")
    for name in ["größe", "函数", "𠀀" * 100]:
        run_generated(name, f"/{name * 5}.py", " pause()")
    run_generated("long", "long.py", " x = len('')\n" * 1000 + "\n" * 300 + " for _ in 'a':\n  pause()\n pause()")
    run_threads()


main()
