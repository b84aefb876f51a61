#!/usr/bin/env python3
"""The library as others build against it: its symbols, its header, the guide's examples, and sanitized programs.

Arguments: the library, the same linked for an old libc, the ringside command, the source folder, and the C compiler's command."""
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LIBRARY, OLD_LIBC_LIBRARY, COMMAND, SOURCE = (Path(word).resolve() for word in sys.argv[1:5])
COMPILER = sys.argv[5:]
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wno-missing-field-initializers", "-Werror", "-O2", "-g"]
INCLUDE = ["-I", str(SOURCE / "src/recorder/include")]
LINK = [str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}"]
OLDEST_GLIBC = (2, 17)
# These become __isoc23_* from glibc 2.38 on. The others have had new versions since 2.17.
RENAMED_BY_NEWER_HEADERS = re.compile(r"(__isoc\d+_)?((str|wcs)to(u?ll?|[iu]max|u?q)(_l)?|ato(i|ll?)|v?[fs]?w?scanf)"
                                      r"|fcntl|glob|(f|l)?stat(at)?|cf[gs]et[io]?speed")
# The system calls of these follow from the program's own calls of the API, or are those that libc's popen makes.
# The folder syscalls makes none once a filter has been installed.
ONLY_WHEN_ASKED = {"rs-ask.c", "rs-own-collector.c", "rs-api-save.c", "rs-shell.c"}

MACRO_USER = """
#include <ringside.h>
static void pass(const char *name) { RINGSIDE_SCOPE(name); RINGSIDE_MARK(name); RINGSIDE_COUNT(name, 1); }
int main(void) {
  RINGSIDE_SCOPE("outer"); RINGSIDE_SCOPE_TEXT("inner", "text");
  RINGSIDE_MARK_TEXT("mark", "text");
  pass("first"); pass("second");
  return 0;
}
"""

BUSY_THREADS = """
#include <pthread.h>
#include <ringside.h>
#include <stdlib.h>
#include <time.h>
static void *work(void *unused) {
  for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 40000000;) {
    RINGSIDE_SCOPE("work");
    for (volatile int i = 0; i < 1000; i++) free(malloc(10));
    RINGSIDE_MARK_TEXT("mark", "text");
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  }
  return unused;
}
int main(void) {
  pthread_t thread;
  return pthread_create(&thread, 0, work, 0) || work(0) || pthread_join(thread, 0);
}
"""

OWN_ALLOCATOR = """
#include <stddef.h>
void *__libc_malloc(size_t size);
void *malloc(size_t size) { return __libc_malloc(size); }
"""

ALLOCATES = """
#include <stdlib.h>
int main(void) { void *volatile block = malloc(1000000); return block == NULL; }
"""


def run(*words: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{words} gave {done.returncode}:\n{done.stderr}")
    return done.stdout


def defined_symbols(library: Path) -> set[str]:
    return {line.split()[-1].split("@")[0] for line in run("nm", "-D", "--defined-only", library).splitlines()}


def imported_symbols(library: Path) -> set[str]:
    return {line.split()[-1].split("@")[0] for line in run("nm", "-D", "--undefined-only", library).splitlines()}


class LibraryTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, compiler: list[str], code: str, *flags: str) -> Path:
        source = self.folder / "program.c"
        source.write_text(code)
        run(*compiler, *STRICT, *INCLUDE, source, "-x", "none", "-o", self.folder / "program", *flags)
        return self.folder / "program"

    def record(self, program: Path, weight: str) -> str:
        run(COMMAND, "record", "--sampler", "timer", "-o", "out.ringside", "--", program, cwd=self.folder)
        return run(COMMAND, "report", "out.ringside", "--format", "folded", "--weight", weight, cwd=self.folder)

    def test_can_be_linked_for_an_old_libc(self) -> None:
        for version in re.findall(r"GLIBC_(\S+)", run("objdump", "-p", OLD_LIBC_LIBRARY)):
            self.assertRegex(version, r"^[\d.]+$")
            self.assertLessEqual(tuple(map(int, version.split(".")[:2])), OLDEST_GLIBC, version)
        self.assertEqual(run("env", f"LD_PRELOAD={OLD_LIBC_LIBRARY}", "sh", "-c", "echo loaded 2>&1"), "loaded\n")

    def test_calls_nothing_that_newer_headers_rename(self) -> None:
        companions = [path for folder in ("companions", "heap") for path in (LIBRARY.parent / folder).glob("*.so")]
        self.assertGreaterEqual(len(companions), 2)
        for library in [LIBRARY, *companions]:
            self.assertEqual(set(filter(RENAMED_BY_NEWER_HEADERS.fullmatch, imported_symbols(library))), set(), library)

    def test_compiler_made_calls_stay_within(self) -> None:
        self.assertEqual(imported_symbols(LIBRARY) & {"memcpy", "memmove", "memset"}, set())

    def test_sandbox_is_tried_on_every_system_call(self) -> None:
        folder = SOURCE / "src/recorder"
        made = {name for path in folder.rglob("*.[ch]") if path.name not in ONLY_WHEN_ASKED
                and path.parent.name != "syscalls"
                for name in re.findall(r"(?:rs_syscall \(\s*SYS_|rs_path_syscall \()(\w+)", path.read_text())}
        table = (folder / "interpose/rs-sandbox.c").read_text().split("own_calls[] = {")[1].split("}")[0]
        self.assertEqual(set(re.findall(r"SYS_(\w+)", table)), made - {"name"} | {"rt_sigreturn"})

    def test_needs_only_libc(self) -> None:
        needed = set(re.findall(r"NEEDED\s+(\w[\w-]*)", run("objdump", "-p", LIBRARY)))
        self.assertLessEqual(needed, {"libc", "ld-linux-x86-64", "ld-linux-aarch64", "libpthread", "libdl"})

    def test_exports_only_its_api_and_names_of_libc(self) -> None:
        libc = Path(run(*COMPILER, "-print-file-name=libc.so.6").strip())
        own = defined_symbols(LIBRARY) - defined_symbols(libc)
        self.assertEqual({name for name in own if not name.startswith("ringside_")}, set())

    def test_macros_in_c_and_cpp(self) -> None:
        compilers = [[*COMPILER, "-std=c11", "-pedantic"]]
        compilers += [[name, "-x", "c++", "-std=c++11"] for name in ("g++", "clang++") if shutil.which(name)]
        for compiler in compilers:
            with self.subTest(compiler=compiler):
                calls = self.record(self.build(compiler, MACRO_USER, *LINK), "calls")
                self.assertIn("outer;inner text;first 1", calls)
                self.assertIn("outer;inner text;second 1", calls)
                disabled = self.build(compiler, MACRO_USER, "-DRINGSIDE_DISABLE")
                self.assertNotIn("ringside_", run("nm", disabled))

    def test_examples_of_the_guide(self) -> None:
        examples = re.findall(r"```c\n(.*?)```", (SOURCE / "docs/api.md").read_text(), re.DOTALL)
        self.assertGreaterEqual(len(examples), 4)
        for example in examples:
            with self.subTest(example=example):
                self.record(self.build(COMPILER, example, *LINK), "cpu")
                run(self.build(COMPILER, example, "-DRINGSIDE_DISABLE"), cwd=self.folder)

    def test_allocations_of_a_preloaded_allocator(self) -> None:
        allocator = self.build(COMPILER, OWN_ALLOCATOR, "-shared", "-fPIC").rename(self.folder / "allocator.so")
        run(COMMAND, "record", "--allocations", "-o", "out.ringside", "--", "env", f"LD_PRELOAD={allocator}",
            self.build(COMPILER, ALLOCATES), cwd=self.folder)
        self.assertIn(";main 1000000\n", run(COMMAND, "report", "out.ringside", "--format=folded", "--weight=bytes", cwd=self.folder))

    def test_sanitized_programs(self) -> None:
        for sanitizer in ("address", "thread"):
            with self.subTest(sanitizer=sanitizer):
                try:
                    run(self.build(COMPILER, "int main(void) { return 0; }", f"-fsanitize={sanitizer}"))
                except AssertionError:
                    self.skipTest("this sanitizer does not work here")
                program = self.build(COMPILER, BUSY_THREADS, f"-fsanitize={sanitizer}", *LINK)
                self.assertRegex(self.record(program, "cpu"), r"work;work")
                run(COMMAND, "record", "--allocations", "-o", "out.ringside", "--", program, cwd=self.folder)
                self.assertIn("No allocations were seen", run(COMMAND, "report", "out.ringside", "--format=json", cwd=self.folder))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
