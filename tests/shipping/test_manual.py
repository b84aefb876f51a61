#!/usr/bin/env python3
"""The man page, the completion, the Flatpak manifest and the Debian packages keep up with the program."""
import json
import re
from pathlib import Path
from unittest import SkipTest

from cases import RINGSIDE, SOURCE, need, report_functions, run

MAN_PAGE = SOURCE / "data/cli/ringside.1"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
SECTIONS = {
    "record": ["RUN AND RECORD"],
    "report": ["REPORT", "SELECTION", "STACKS"],
    "query": ["QUERY"],
    "convert": ["CONVERT", "SELECTION"],
    "diff": ["DIFF", "SELECTION", "STACKS"],
}
IN_GNOME_RUNTIME = {"dl", "gio-unix-2.0", "glib-2.0", "gtk4", "gtksourceview-5", "json-glib-1.0", "libadwaita-1",
                    "libarchive", "liblzma", "libzstd", "m", "sqlite3", "threads"}
MODULE_OF = {"capstone/capstone.h": "capstone", "iberty": "libiberty", "libdw": "elfutils", "libelf": "elfutils",
             "libisal": "isa-l", "libprotobuf-c": "protobuf-c", "libunwind-generic": "libunwind"}


def find_options(text: str, line_start: str) -> set[str]:
    pairs = re.findall(rf"^{line_start}(?:(-\w), )?(--[a-z-]+)", text, re.MULTILINE)
    return {option for pair in pairs for option in pair} - {"", "-h", "--help"}


def list_options(command: str) -> set[str]:
    options = find_options(run(RINGSIDE, command, "--help").stdout, " +")
    assert options, command
    return options


def list_commands() -> set[str]:
    return set(re.findall(r"^  ringside ([a-z]+)", run(RINGSIDE, "--help").stdout, re.MULTILINE))


def read_sections() -> dict[str, str]:
    parts = MAN_PAGE.read_text().replace("\\-", "-").split("\n.SH ")
    return {part.partition("\n")[0]: part for part in parts}


def man_page_gives_no_warning(folder: Path) -> None:
    need("groff")
    warnings = run("groff", "-man", "-Tutf8", "-ww", "-z", MAN_PAGE).stderr
    assert warnings == "", warnings


def man_page_has_each_commands_options(folder: Path) -> None:
    sections = read_sections()
    assert list_commands() == {"run", *SECTIONS}
    for command, titles in SECTIONS.items():
        described = find_options("\n".join(sections[title] for title in titles), r'\.BI? "?')
        assert described == list_options(command), (command, described ^ list_options(command))


def man_page_has_each_variable(folder: Path) -> None:
    code = "".join(path.read_text() for path in SOURCE.glob("src/**/*.c"))
    variables = set(re.findall(r'g_getenv \("((?:RINGSIDE|DEBUGINFOD)_\w+)"\)', code))
    described = set(re.findall(r"^\.B (\w+)$", read_sections()["ENVIRONMENT"], re.MULTILINE))
    assert variables == described, variables ^ described


def complete(folder: Path, *words: str) -> set[str]:
    if not BASH_COMPLETION.exists():
        raise SkipTest("bash-completion is not installed")
    script = """source "$1"; source "$2"; shift 2
                COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
                _ringside "$1"; printf '%s\\n' "${COMPREPLY[@]}" """
    return set(run("bash", "-c", script, "bash", BASH_COMPLETION, SOURCE / "data/cli/ringside.bash", RINGSIDE,
                   *words, cwd=folder).stdout.split())


def completion_offers_commands_and_options(folder: Path) -> None:
    assert complete(folder, "") >= list_commands()
    assert complete(folder, "re") == {"record", "report"}
    for command in list_commands():
        options = list_options("record" if command == "run" else command)
        assert complete(folder, command, "--") == {"--help", *(name for name in options if len(name) > 2)}, command


def completion_offers_the_values_that_are_accepted(folder: Path) -> None:
    for command, option, *files in (("report", "--format", "a"), ("convert", "--format", "a", "b"),
                                    ("convert", "--merge", "a", "b"), ("diff", "--format", "a", "b")):
        refusal = run(RINGSIDE, command, option, "?", *files, cwd=folder, statuses=(2,)).stderr
        accepted = refusal.splitlines()[0].rpartition(": ")[2].split(", ")
        assert complete(folder, command, option, "") == set(accepted), (command, option)


def flatpak_has_a_module_for_each_dependency(folder: Path) -> None:
    recipes = "".join(path.read_text() for path in (SOURCE / "meson.build", *SOURCE.glob("src/**/meson.build")))
    needed = set(re.findall(r"\b(?:dependency|find_library|check_header)\('([^']+)'", recipes)) - IN_GNOME_RUNTIME
    manifests = list(SOURCE.glob("flatpak/*.json"))
    assert needed and manifests
    for manifest in manifests:
        modules = {module["name"] for module in json.loads(manifest.read_text())["modules"]}
        missing = {MODULE_OF.get(name, name) for name in needed} - modules
        assert not missing, missing


def debian_needs_what_setup_installs(folder: Path) -> None:
    listed = (SOURCE / "build-aux/packages").read_text().partition("[build]")[2].partition("[")[0]
    field = (SOURCE / "debian/control").read_text().partition("Build-Depends:")[2].partition("Standards-Version")[0]
    installed = set(re.findall(r"^[a-z]\S+", listed, re.MULTILINE))
    needed = set(re.findall(r"^ ([a-z][^\s,]+)", field, re.MULTILINE))
    # Every package build has the compiler, and pkg-config is the former name of pkgconf.
    assert installed - {"gcc", "pkg-config"} == needed - {"debhelper-compat", "pkgconf"}, installed ^ needed


def debian_has_the_version(folder: Path) -> None:
    name, version = run(RINGSIDE, "--version").stdout.split()
    assert (SOURCE / "debian/changelog").read_text().startswith(f"{name} ({version})")


if __name__ == "__main__":
    report_functions(man_page_gives_no_warning, man_page_has_each_commands_options, man_page_has_each_variable,
                     completion_offers_commands_and_options, completion_offers_the_values_that_are_accepted,
                     flatpak_has_a_module_for_each_dependency, debian_needs_what_setup_installs,
                     debian_has_the_version)
