"""Makes known calls, on two threads."""
import threading
import weakref
from collections.abc import Iterator


class Loud:
    def __repr__(self) -> str:
        raise SystemExit(1)


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def fail() -> None:
    raise ValueError


def take(text: str, items: list[object], *, table: dict[str, int]) -> int:
    try:
        fail()
    except ValueError:
        pass
    return len(items) << 70


def count(seen: list[int]) -> Iterator[int]:
    for number in (1, 2):
        seen.append(number)
        yield number


def let_go(box: list[Loud]) -> Iterator[None]:
    """A tracer that held on to the argument would keep its content alive."""
    witness = weakref.ref(box[0])
    del box
    assert witness() is None
    yield


release = let_go([Loud()])
next(release)
for _ in count([]):
    pass
thread = threading.Thread(target=fib, args=(10,))
thread.start()
thread.join()
take("é😀", [None, 1.5, {3}, Loud], table={"a": 1})
take("", [Loud()], table={})
