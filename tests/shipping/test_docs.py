#!/usr/bin/env python3
"""Runs each `ringside` command in the sh blocks of README.md and docs/, in a folder with the files that it names.

No window opens: `run` is run as `record`, and `ringside FILE` as `report`. ssh is a stand-in that runs its command
here, the debuginfod server is an empty folder, and a process id is replaced by one of our own."""
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from pathlib import Path

from cases import RINGSIDE, SOURCE, Case, need, report, run

FIXTURES = tempfile.TemporaryDirectory()
COMMAND = re.compile(r"(?<![^\s(])(?:[\w./~$-]*/)?ringside(?=\s|$)")
PROFILE_SUFFIXES = (".ringside", ".json", ".gz", ".folded", ".trace", ".pprof", ".pb", ".cpuprofile", ".data")
SEPARATORS = ("|", "&&", "||", ";")
SCRIPTS = {".js": "", ".py": "", ".sql": "select 1;\n", ".sh": "true\n"}
JAVA_CLASS = "class %s { public static void main(String[] words) {} }\n"

# A line that names another program fails before anything runs, since that program might use the network.
LOCAL_PROGRAMS = {"cat", "cc", "echo", "gcc", "grep", "gzip", "head", "java", "jq", "ls", "make", "node", "python3",
                  "sleep", "sort", "sqlite3", "tail", "true"}

# It drops the flags and the host, and comes first on the PATH.
SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
shift
exec sh -c "$*"
"""
SHELL_PRELUDE = """set -eo pipefail
ringside() {
  case "${1:-}" in
    run) shift; "$RINGSIDE_REMOTE" record "$@" ;;
    record | report | convert | diff | query | --*) "$RINGSIDE_REMOTE" "$@" ;;
    "") "$RINGSIDE_REMOTE" --version ;;
    *) for file; do "$RINGSIDE_REMOTE" report "$file"; done ;;
  esac
}
"""


@cache
def make_stand_ins() -> Path:
    folder = Path(FIXTURES.name, "bin")
    folder.mkdir()
    (folder / "ssh").write_text(SSH)
    (folder / "ssh").chmod(0o755)
    return folder


@cache
def build_app() -> Path:
    need("cc")
    path = Path(FIXTURES.name, "app")
    run("cc", "-O1", "-g", "-fpatchable-function-entry=5", Path(__file__).with_name("app.c"), "-o", path)
    return path


@cache
def make_profile(suffix: str, *options: str) -> Path:
    """It is long enough for the ranges in the docs, and its thread is called main."""
    path = Path(FIXTURES.name, "profile" + "".join(options) + suffix)
    if suffix != ".ringside":
        run(RINGSIDE, "convert", make_profile(".ringside", *options), path)
    else:
        program = shutil.copy(build_app(), path.with_name("main"))
        run(RINGSIDE, "record", *options, "-o", path, "--", program, "10" if options else "60")
    return path


def provide_program(folder: Path, words: list[str]) -> None:
    if "/" in words[0] and not words[0].startswith("/"):
        (folder / words[0]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(build_app(), folder / words[0])
        return
    assert words[0] in LOCAL_PROGRAMS, f"If {words[0]} stays on this machine, add it to LOCAL_PROGRAMS"
    need(words[0])
    if words[0] == "make":
        (folder / "Makefile").write_text("all:\n\ttrue\n")
    elif words[0] == "java":
        need("javac")
        (folder / f"{words[-1]}.java").write_text(JAVA_CLASS % words[-1])
        run("javac", "-J-XX:TieredStopAtLevel=1", f"{words[-1]}.java", cwd=folder)
    for name in " ".join(words[1:]).split():
        if Path(name).suffix in SCRIPTS and "/" not in name:
            (folder / name).write_text(SCRIPTS[Path(name).suffix])


def provide_profiles(folder: Path, words: list[str]) -> None:
    """A format that Ringside cannot write is stood in for by a capture: it tells formats by their content."""
    names = [word for before, word in zip(words, words[1:])
             if word.endswith(PROFILE_SUFFIXES) and "/" not in word and before not in ("-o", "--output", ">")]
    options = (["--trace-calls"] if {"traced", "calls"} & {*words} else
               ["--allocations"] if {"bytes", "retained"} & {*words} else
               ["--event=page-faults"] if "page-faults" in words else [])
    for name in names[:-1] if words[1:2] == ["convert"] and len(names) > 1 else names:
        shutil.copy(make_profile("".join(Path(name).suffixes), *options), folder / name)


def provide(folder: Path, words: list[str]) -> None:
    """@words are one command of a line."""
    if words[0] == "ssh":
        provide(folder, words[2:])
    elif words[0] != "ringside":
        provide_program(folder, words)
    elif words[1:2] in (["run"], ["record"]):
        if "--" in words:
            provide_program(folder, words[words.index("--") + 1:])
    elif "--repeat" in words:
        for before, word in zip(words[1:], words[2:]):
            if not word.startswith("-") and not before.startswith("-"):
                provide_program(folder, shlex.split(word))
    else:
        provide_profiles(folder, words)


def split_commands(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    for word in (*shlex.split(line, comments=True), ";"):
        if word in SEPARATORS:
            yield from [words] if words else []
            words = []
        elif words or not re.match(r"\w+=", word):
            words.append(word)


def runs_ringside(words: list[str]) -> bool:
    return words[0] == "ringside" or (words[0] == "ssh" and "ringside" in words)


def attach(line: str, folder: Path, environment: dict[str, str]) -> None:
    """The recording ends with our process, which lives until some output shows that it has been found."""
    with ThreadPoolExecutor() as pool, subprocess.Popen([build_app(), "6000"]) as target:
        recording = pool.submit(run, "bash", "-c", SHELL_PRELUDE + line, cwd=folder,
                                env={**environment, "OWN_PID": str(target.pid)})
        try:
            while not wait([recording], 0.2).done and not any(folder.iterdir()):
                pass
            wait([recording], 0.3)
        finally:
            target.kill()
    recording.result()


def run_line(line: str, folder: Path) -> None:
    line = re.sub(r"\b(?:RINGSIDE_SSH|RINGSIDE_REMOTE|DEBUGINFOD_URLS)=(?:'[^']*'|\"[^\"]*\"|\S*)", "", line)
    line, n_pids = re.subn(r"(--pid| -p)[ =](?:\"?\$\([^)]*\)\"?|\S+)", r"\1 $OWN_PID", line)
    for words in split_commands(line):
        provide(folder, words)
    environment = {"PATH": f"{make_stand_ins()}:{RINGSIDE.parent}:{os.environ['PATH']}",
                   "RINGSIDE_SSH": str(make_stand_ins() / "ssh"), "RINGSIDE_REMOTE": str(RINGSIDE),
                   "DEBUGINFOD_URLS": folder.as_uri(), "DEBUGINFOD_CACHE_PATH": str(folder / "cache")}
    if n_pids > 0:
        attach(line, folder, environment)
    else:
        # Two runs of one program may differ by chance, and saying so is no failure of the command.
        run("bash", "-c", SHELL_PRELUDE + line, cwd=folder, env=environment,
            statuses=(0, 3) if "--fail-above" in line else (0,))


def list_cases() -> Iterator[tuple[str, Case]]:
    for page in sorted([*SOURCE.glob("README.md"), *SOURCE.glob("docs/*.md")]):
        for block in re.findall(r"^ *```sh\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE):
            for line in block.replace("\\\n", " ").splitlines():
                line = COMMAND.sub("ringside", re.sub(r"(^|\s)#.*", "", line)).strip()
                if "ringside" in line and any(map(runs_ringside, split_commands(line))):
                    yield f"{page.name}: {line}", partial(run_line, line)


if __name__ == "__main__":
    with FIXTURES:
        report(list_cases())
