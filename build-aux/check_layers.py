#!/usr/bin/env python3
"""Fails if a folder of src/ includes a header from one that comes after it."""
import re
import sys
from pathlib import Path

LAYERS = ["recorder", "model", "symbols", "formats", "collector", "cli", "app"]


def main() -> int:
    source = Path(__file__).resolve().parents[1] / "src"
    faults = [f"{path}: includes from {folder}/"
              for place, layer in enumerate(LAYERS)
              for path in sorted((source / layer).rglob("*.[ch]"))
              for folder in re.findall(r'^#include "(?:\.\./)?(\w+)/', path.read_text(), re.MULTILINE)
              if folder in LAYERS[place + 1:]]
    print("\n".join(faults) or "The includes follow the layers.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
