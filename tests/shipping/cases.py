"""What the tests of this folder share: running programs, and reporting cases as TAP."""
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from unittest import SkipTest

SOURCE = Path(__file__).resolve().parents[2]
RINGSIDE = Path(os.environ["RINGSIDE_TEST_COMMAND"])

# A case is given an empty scratch folder.
Case = Callable[[Path], None]


def need(program: str) -> None:
    if shutil.which(program) is None:
        raise SkipTest(f"{program} is not installed")


def run(*words: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None,
        statuses: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(words, cwd=cwd, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                          capture_output=True, encoding="utf-8", errors="surrogateescape", timeout=120)
    assert done.returncode in statuses, f"{words} exited with {done.returncode}:\n{done.stderr}"
    return done


def report(cases: Iterable[tuple[str, Case]]) -> None:
    number = failures = 0
    for number, (name, case) in enumerate(cases, 1):
        title = f"{number} " + " ".join(name.replace("#", "").split())
        try:
            with tempfile.TemporaryDirectory() as folder:
                case(Path(folder))
            print("ok", title, flush=True)
        except SkipTest as reason:
            print("ok", title, "# SKIP", reason, flush=True)
        except (AssertionError, subprocess.TimeoutExpired):
            traceback.print_exc()
            print("not ok", title, flush=True)
            failures += 1
    print(f"1..{number}")
    sys.exit(failures > 0 or number == 0)


def report_functions(*cases: Case) -> None:
    report((case.__name__, case) for case in cases)
