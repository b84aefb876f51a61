"""run_tests.py BUILD [ARGS]: runs `meson test`, and ends with `N passed, N failed` in cases, not programs."""
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path


def run(build: Path, arguments: list[str]) -> list[dict[str, str]]:
    log = build / "meson-logs/testlog.json"
    log.unlink(missing_ok=True)
    subprocess.run(["meson", "test", "-C", str(build), "--no-rebuild", "--print-errorlogs", *arguments], check=False)
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def count(program: dict[str, str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in program.get("stdout", "").splitlines():
        if line.startswith("not ok "):
            counts["failed"] += 1
        elif line.startswith("ok "):
            counts["skipped" if re.search(r"# SKIP", line, re.IGNORECASE) else "passed"] += 1
    # A program that crashes reports no failed case, and one that is not TAP reports none at all.
    if program["result"] not in ("OK", "SKIP"):
        counts["failed"] = max(counts["failed"], 1)
    elif not counts:
        counts["passed" if program["result"] == "OK" else "skipped"] = 1
    return counts


def main() -> int:
    build = Path(sys.argv[1])
    programs = run(build, sys.argv[2:])
    total = sum(map(count, programs), Counter[str]())
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
