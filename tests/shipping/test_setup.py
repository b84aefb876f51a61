#!/usr/bin/env python3
"""What build-aux/setup asks of apt, on systems that stand-ins describe."""
import os
from pathlib import Path

from cases import SOURCE, need, report_functions, run


def set_up(folder: Path, *, installed: str = "", candidate: str, status: int) -> tuple[str, list[str]]:
    """On a system whose only package, if any, is GTK. Returns the messages, and apt-get's command lines."""
    need("dpkg")
    stand_ins = {
        "sudo": 'exec "$@"',
        "apt-get": f'echo "$*" >>{folder}/calls',
        "apt-cache": f'printf "libgtk-4-dev:\\n  Installed: (none)\\n  Candidate: {candidate}\\n"',
        "dpkg-query": f'[ "$3" = libgtk-4-dev ] && [ -n "{installed}" ] || exit 1\n'
                      f'case "$2" in *Version*) echo {installed} ;; *) echo installed ;; esac',
    }
    for name, script in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (folder / "calls").touch()
    done = run(SOURCE / "build-aux/setup", env={"PATH": f"{folder}:{os.environ['PATH']}"}, statuses=(status,))
    return done.stderr, (folder / "calls").read_text().splitlines()


def refuses_an_old_gtk(folder: Path) -> None:
    said, calls = set_up(folder, candidate="4.6.9+ds-0ubuntu0.22.04.2", status=1)
    assert "4.8 or later" in said and "has 4.6.9" in said, said
    assert calls == ["update -qq"], calls


def refuses_an_old_gtk_that_is_installed(folder: Path) -> None:
    said, calls = set_up(folder, installed="4.6.9", candidate="4.6.9", status=1)
    assert "has 4.6.9" in said and not calls, (said, calls)


def refuses_a_system_without_gtk_4(folder: Path) -> None:
    said, calls = set_up(folder, candidate="(none)", status=1)
    assert "has no GTK 4" in said and calls == ["update -qq"], (said, calls)


def installs_without_removing(folder: Path) -> None:
    _, (update, install) = set_up(folder, candidate="4.14.5+ds-0ubuntu0.4", status=0)
    assert update == "update -qq", update
    assert {"install", "--no-remove", "libgtk-4-dev", "meson"} <= set(install.split()), install


if __name__ == "__main__":
    report_functions(refuses_an_old_gtk, refuses_an_old_gtk_that_is_installed, refuses_a_system_without_gtk_4,
                     installs_without_removing)
