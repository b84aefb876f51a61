#!/usr/bin/env python3
"""Checks the shape of src/: which folder may include from which, their sizes, and that names are unique."""
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A folder may include only from itself and from those before it. A layer's own files come after its folders.
FOLDERS = [f"{layer}/{room}".rstrip("/") for layer, rooms in {
    "recorder": "include protocol arch core calls api waits interpose syscalls companions heap python old-libc",
    "model": "base profile memory stacks markers waits timeline analysis compare",
    "symbols": "",
    "formats": "io capture gecko chrome perf pprof text speedscope dhat callgraph jfr perfetto sysprof simpleperf",
    "code": "",
    "collector": "arch unwind account options host output calls runtimes/core runtimes/cpython runtimes/v8 "
                 "runtimes/hotspot runtimes/ruby runtimes/php runtimes/perl runtimes follow events sampling "
                 "lifecycle",
    "sql": "",
    "cli": "",
    "app": "widgets document chart table stacks markers timeline listings workspace recording",
}.items() for room in [*rooms.split(), ""]]
# All that the other layers may see of the library that goes into programs.
RECORDER_INTERFACE = ("recorder/include", "recorder/protocol")
MAX_C_FILES = 30

SOURCE = Path(__file__).resolve().parents[1] / "src"


def folder_of(path: Path) -> str:
    return path.parent.relative_to(SOURCE).as_posix()


def check_includes(path: Path) -> Iterator[str]:
    own = folder_of(path)
    if own not in FOLDERS:
        yield f"{own}/ has no place in the order of {Path(__file__).name}"
        return
    for folder, name in re.findall(r'^#include "([\w/-]+)/([^/"]+)"', path.read_text(), re.MULTILINE):
        if folder in FOLDERS[FOLDERS.index(own) + 1:]:
            yield f"{own}/{path.name} includes {folder}/{name}, which comes after it"
        elif folder.startswith("recorder") and not own.startswith("recorder") and folder not in RECORDER_INTERFACE:
            yield f"{own}/{path.name} includes {folder}/{name}, which is private to the library"


def check_sizes(paths: list[Path]) -> Iterator[str]:
    for folder in FOLDERS:
        count = sum(path.suffix == ".c" and folder_of(path) == folder for path in paths)
        if count > MAX_C_FILES:
            yield f"{folder}/ has {count} C files, more than {MAX_C_FILES}"


def check_names(paths: list[Path]) -> Iterator[str]:
    """A file and its twins for each processor are one place, since a build has only one of them."""
    places: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        for name in {path.name, *re.findall(r"^(?:\} |struct _?)(Rs\w+);?$", path.read_text(), re.MULTILINE)}:
            places[name].add(re.sub(r"-(x86-64|arm64)(?=\.)", "", f"{folder_of(path)}/{path.name}"))
    for name, found in places.items():
        if len(found) > 1 and name != "main.c":
            yield f"{name} has two meanings: {', '.join(sorted(found))}"


def main() -> int:
    paths = sorted(SOURCE.rglob("*.[ch]"))
    faults = [fault for path in paths for fault in check_includes(path)]
    faults += [*check_sizes(paths), *check_names(paths)]
    print("\n".join(faults) or "The includes follow the layers.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
