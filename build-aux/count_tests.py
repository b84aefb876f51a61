"""Prints `N passed, N failed` for Meson's test log, counting test cases rather than test programs."""
import json
import re
import sys
from collections import Counter
from pathlib import Path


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


def main() -> None:
    total: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text().splitlines():
        total += count(json.loads(line))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")


if __name__ == "__main__":
    main()
