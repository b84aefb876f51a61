"""Allocates known amounts, from CPython's own pools and from beyond them."""
import os
import sys

kept: list[object] = [None] * 20_200


def keep_small() -> None:
    for i in range(20_000):
        kept[i] = bytes(200)


def keep_large() -> None:
    for i in range(100):
        kept[20_000 + i] = bytes(50_000)


def keep_from_made_functions() -> None:
    """Each is likely to get the address of the one before, which has been freed."""
    for i in range(30):
        names: dict[str, object] = {"kept": kept}
        exec(f"def made_{i:02}(): kept[{20_100 + i}] = bytes(10_000)\nmade_{i:02}()", names)
        names.clear()


keep_small()
keep_large()
keep_from_made_functions()
print(sys.getsizeof(bytes(200)), sys.getsizeof(bytes(50_000)), flush=True)
os._exit(0)
