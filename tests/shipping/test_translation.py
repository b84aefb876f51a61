#!/usr/bin/env python3
"""The catalogues are current and whole, and what is written for programs is the same in every locale."""
import json
import tempfile
from functools import cache
from pathlib import Path
from unittest import SkipTest

from cases import RINGSIDE, SOURCE, need, report_functions, run

PO = SOURCE / "po"
FORMATS = ("capture", "processed", "gecko", "folded", "chrome", "svg", "pprof")
LOCALES = tempfile.TemporaryDirectory()
WAITING_SCRIPT = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; sleep 0.2; true"


@cache
def german() -> dict[str, str]:
    need("localedef")
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        raise SkipTest("the sources of locales are not installed")
    run("localedef", "-i", "de_DE", "-f", "UTF-8", Path(LOCALES.name, "de_DE.UTF-8"))
    return {"LOCPATH": LOCALES.name, "LC_ALL": "de_DE.UTF-8", "LANGUAGE": ""}


def record_in_german(folder: Path) -> Path:
    path = folder / "run.ringside"
    run(RINGSIDE, "record", "-o", path, "--", "sh", "-c", WAITING_SCRIPT, env=german())
    return path


def read_entries(path: Path) -> set[str]:
    """Without the header and the comments, in which versions of xgettext differ."""
    return {"\n".join(line for line in entry.splitlines() if not line.startswith("#"))
            for entry in path.read_text().split("\n\n")[1:]}


def template_is_current(folder: Path) -> None:
    run(SOURCE / "build-aux/update-po", folder)
    stale = read_entries(folder / "ringside.pot") ^ read_entries(PO / "ringside.pot")
    stale |= set((folder / "POTFILES").read_text().split()) ^ set((PO / "POTFILES").read_text().split())
    assert not stale, f"Run build-aux/update-po: {stale}"


def translations_are_complete(folder: Path) -> None:
    for language in (PO / "LINGUAS").read_text().split():
        run("msgfmt", "--check", "-o", folder / "messages.mo", PO / f"{language}.po")
        run("msgcmp", PO / f"{language}.po", PO / "ringside.pot")


def text_is_german(folder: Path) -> None:
    (folder / "in.folded").write_text("main;parse 1234\nmain;draw 766\n")
    text = run(RINGSIDE, "report", folder / "in.folded", "--functions", env=german()).stdout
    assert "Funktion" in text and "1.234" in text and "61,7" in text, text


def warnings_are_shown_in_german_and_saved_in_english(folder: Path) -> None:
    (folder / "in.folded").write_text("main;parse 12\nmain;draw 7\nmain 1\nnothing\n")
    done = run(RINGSIDE, "convert", folder / "in.folded", "-", "--format", "processed", env=german())
    assert "1 Zeile ist kein Stack" in done.stderr, done.stderr
    assert "1 line is not a stack" in done.stdout


def output_is_the_same_in_german(folder: Path) -> None:
    recording = record_in_german(folder)
    inputs = [recording, *sorted(SOURCE.glob("tests/fuzz/seeds/*"))]
    commands: list[list[str | Path]] = [["convert", recording, "-", "--format", name] for name in FORMATS]
    commands += [["report", recording, "--format", "folded", "--range", "0.5ms..1.5s"],
                 ["diff", recording, recording, "--format", "json", "--fail-above", "2.5%"]]
    for path in inputs:
        commands += [["report", path, "--format", "json", "--tree", "--markers", "--top", "0"],
                     ["convert", path, "-", "--format", "processed"]]
    for command in commands:
        plain = run(RINGSIDE, *command).stdout
        assert plain != "" and run(RINGSIDE, *command, env=german()).stdout == plain, command


def german_recording_holds_english_labels(folder: Path) -> None:
    profile = json.loads(run(RINGSIDE, "convert", record_in_german(folder), "-", "--format", "processed").stdout)
    labels = {field.get("label") for schema in profile["meta"]["markerSchema"] for field in schema["fields"]}
    assert "Waited for" in labels, labels
    assert "Resident memory" in {counter["description"] for counter in profile["counters"]}


if __name__ == "__main__":
    with LOCALES:
        report_functions(template_is_current, translations_are_complete, text_is_german,
                         warnings_are_shown_in_german_and_saved_in_english, output_is_the_same_in_german,
                         german_recording_holds_english_labels)
