#include <dlfcn.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <utime.h>

#include "rs-fixture.h"
#include "symbols/rs-demangle.h"
#include "symbols/rs-kernel-symbols.h"

#define BUILD "gcc -O2 -shared -fPIC $SRC/library.c -o lib.so "
#define WITH_INLINES "hidden_host:303;inlined_middle:203;inlined_leaf:103"

typedef struct
{
  RsModuleCache *modules;
  RsAddressSpace *space;
  RsBuilder *builder;
  RsSymbolizer *symbolizer;
} Fixture;

static void
set_up (Fixture *fixture, gconstpointer data)
{
  fixture->modules = rs_module_cache_new ();
  fixture->space = rs_address_space_new (fixture->modules, getpid ());
  fixture->builder = rs_builder_new ();
  fixture->symbolizer = rs_symbolizer_new (fixture->builder);
}

static void
tear_down (Fixture *fixture, gconstpointer data)
{
  rs_symbolizer_free (fixture->symbolizer);
  rs_builder_free (fixture->builder);
  rs_address_space_free (fixture->space);
  rs_module_cache_free (fixture->modules);
}

static char *
name_location (Fixture *fixture, RsLocation location, gint64 time_ns)
{
  RsStackIndex stack = rs_symbolizer_append (fixture->symbolizer, RS_NONE, fixture->space, time_ns, location);

  return rs_fixture_format_stack (rs_builder_peek (fixture->builder), stack);
}

static char *
name_place (Fixture *fixture, const char *function)
{
  RsModule *module = rs_module_cache_open (fixture->modules, rs_test_scratch_path ("lib.so"));

  return name_location (fixture, (RsLocation){ module, rs_fixture_find_place ("lib.so", function) }, 0);
}

static void
assert_name (Fixture *fixture, guint64 address, gint64 time_ns, const char *pattern)
{
  g_autofree char *name = NULL;
  RsLocation location;

  rs_address_space_locate (fixture->space, address, time_ns, &location);
  name = name_location (fixture, location, time_ns);
  if (!g_pattern_match_simple (pattern, name))
    g_assert_cmpstr (name, ==, pattern);
}

typedef struct
{
  const char *name;
  const char *tool;
  const char *script;
  const char *expected;
} Build;

#define SPLIT                                                                                                \
  "objcopy --only-keep-debug lib.so lib.debug; objcopy --strip-all --add-gnu-debuglink=lib.debug lib.so; "

#define PACK(tool)                                                                                           \
  " -gsplit-dwarf -fPIC -c $SRC/other-unit.c $SRC/library.c; gcc -shared other-unit.o library.o -o "         \
  "lib.so; " tool " -e lib.so -o lib.so.dwp; rm *.dwo"

static const Build builds[] = {
  { "symtab", "gcc", BUILD, "hidden_host" },
  { "dwarf-5", "gcc", BUILD "-g", WITH_INLINES },
  { "dwarf-4", "gcc", BUILD "-gdwarf-4", WITH_INLINES },
  { "zlib", "gcc", BUILD "-g -gz", WITH_INLINES },
  { "zstd", "gcc", BUILD "-g; objcopy --compress-debug-sections=zstd lib.so", WITH_INLINES },
  { "lto", "gcc", BUILD "-g -flto", WITH_INLINES },
  { "split-dwarf", "gcc", BUILD "-g -gsplit-dwarf", WITH_INLINES },
  { "dwp-4", "dwp", "gcc -O2 -gdwarf-4" PACK ("dwp"), WITH_INLINES },
  { "dwp-5", "llvm-dwp", "clang -O2 -gdwarf-5" PACK ("llvm-dwp"), WITH_INLINES },
  { "dwp-compressed", "dwp",
    "gcc -O2 -gdwarf-4" PACK (
        "dwp") "; objcopy --compress-debug-sections lib.so; objcopy --compress-debug-sections lib.so.dwp",
    WITH_INLINES },
  { "dwp-of-other-build", "dwp",
    "gcc -O2 -gdwarf-4" PACK ("dwp") "; " BUILD "-gdwarf-4 -gsplit-dwarf -Dnote_caller=other; rm *.dwo",
    "hidden_host:103" },
  { "clang", "clang", "clang -O2 -g -shared -fPIC $SRC/library.c -o lib.so", WITH_INLINES },
  { "dwz", "dwz", BUILD "-g; cp lib.so twin.so; dwz -m common.debug -r lib.so twin.so", WITH_INLINES },
  { "debuglink", "gcc", BUILD "-g; " SPLIT "mkdir .debug; mv lib.debug .debug", WITH_INLINES },
  { "debuglink-checksum", "gcc", BUILD "-g -Wl,--build-id=none; " SPLIT, WITH_INLINES },
  { "debuglink-of-other-build", "gcc", BUILD "-g; " SPLIT "gcc -g -shared -fPIC $SRC/library.c -o lib.debug",
    "lib.so+0x*" },
  { "mini-debug-info", "xz",
    BUILD "; objcopy --only-keep-debug lib.so mini; xz mini; "
          "objcopy --strip-all --add-section .gnu_debugdata=mini.xz lib.so",
    "hidden_host" },
};

static void
test_build (Fixture *fixture, gconstpointer data)
{
  const Build *build = data;
  const RsProfile *profile = rs_builder_peek (fixture->builder);
  g_autofree char *name = NULL;

  if (rs_fixture_skip_without (build->tool))
    return;
  rs_fixture_run (build->script);
  name = name_place (fixture, "place_in_host");
  if (!g_pattern_match_simple (build->expected, name))
    g_assert_cmpstr (name, ==, build->expected);
  if (g_str_equal (build->expected, WITH_INLINES))
    {
      g_assert_cmpstr (rs_profile_get_string (profile, profile->funcs.file[2]), ==, FIXTURES "/library.c");
      g_assert_cmpuint (profile->funcs.line[2], ==, 101);
      g_assert_cmpuint (profile->frames.inline_depth[2], ==, 2);
    }
}

static char *
name_all_code (Fixture *fixture, const char *library)
{
  RsModule *module = rs_module_cache_open (fixture->modules, rs_test_scratch_path (library));
  const Elf64_Shdr *text = rs_elf_find_section (rs_module_get_elf (module), ".text");
  GString *names = g_string_new (NULL);

  for (guint64 address = text->sh_addr; address < text->sh_addr + text->sh_size; address++)
    {
      g_autofree char *name = name_location (fixture, (RsLocation){ module, address }, 0);

      g_string_append_printf (names, "%s\n", name);
    }
  return g_string_free (names, FALSE);
}

/* libdw reads .dwo files itself, so they are an independent reference, range lists included. */
static void
test_package_matches_dwo (Fixture *fixture, gconstpointer data)
{
  const Build *build = data;
  g_autofree char *script = g_strconcat (
      build->script,
      " -O2 -gsplit-dwarf -fPIC -c $SRC/other-unit.c $SRC/library.c; gcc "
      "-shared library.o other-unit.o -o lib.so; rm -f lib.so.dwp; mkdir -p packed; cp lib.so packed",
      NULL);
  g_autofree char *pack = g_strconcat (build->tool, " -e packed/lib.so -o packed/lib.so.dwp; rm *.dwo", NULL);
  g_autofree char *loose = NULL, *packed = NULL;

  if (rs_fixture_skip_without (build->tool))
    return;
  rs_fixture_run (script);
  loose = name_all_code (fixture, "lib.so");
  rs_fixture_run (pack);
  packed = name_all_code (fixture, "packed/lib.so");
  g_assert_nonnull (strstr (loose, ";step:"));
  g_assert_cmpstr (packed, ==, loose);
}

static const Build packages[] = {
  { "gcc-4", "dwp", "gcc -gdwarf-4" },
  { "gcc-4-sections", "dwp", "gcc -gdwarf-4 -ffunction-sections" },
  { "clang-4", "llvm-dwp", "clang -gdwarf-4" },
  { "clang-5", "llvm-dwp", "clang -gdwarf-5" },
  { "clang-5-sections", "llvm-dwp", "clang -gdwarf-5 -ffunction-sections" },
};

/* Names from the table of a stripped program must be those that the linker gave. */
static void
test_go (Fixture *fixture, gconstpointer flags)
{
  g_autofree char *script = g_strdup_printf ("CC=gcc CGO_ENABLED=1 GOTOOLCHAIN=local GOPROXY=off go build %s "
                                             "-o full $SRC/cgo.go; strip full -o stripped",
                                             (const char *) flags);
  RsModule *full, *stripped;
  RsCodeExtents functions;
  guint n_checked = 0;

  if (rs_fixture_skip_without ("go"))
    return;
  rs_fixture_run (script);
  full = rs_module_cache_open (fixture->modules, rs_test_scratch_path ("full"));
  stripped = rs_module_cache_open (fixture->modules, rs_test_scratch_path ("stripped"));
  functions = rs_module_list_functions (full);
  for (gsize i = 0; i < functions.length; i++)
    {
      RsSymbol expected, found;

      if (!rs_symbol_table_find (rs_module_get_symbols (full), functions.items[i].start, &expected)
          || !g_str_has_prefix (expected.name, "main."))
        continue;
      g_assert_true (rs_module_find_symbol (stripped, expected.start, &found));
      g_assert_cmphex (found.start, ==, expected.start);
      g_assert_true (g_str_has_prefix (expected.name, found.name));
      n_checked++;
    }
  g_assert_cmpuint (n_checked, >=, 2);
  rs_extents_clear (&functions);
}

static void
test_private_functions (Fixture *fixture, gconstpointer compiler)
{
  g_autofree char *build = g_strconcat (compiler, " -O2 -g -shared -fPIC $SRC/private.cpp -o lib.so", NULL);
  g_autofree char *name = NULL;

  rs_fixture_run (build);
  name = name_place (fixture, "place_in_lambda");
  g_assert_cmpstr (name, ==,
                   "place_in_lambda:32;outer::(anonymous namespace)::Task::run:24;"
                   "outer::(anonymous namespace)::Task::run::{lambda}::operator():24");
}

static void
test_stripped (Fixture *fixture, gconstpointer data)
{
  g_autofree char *host = NULL, *neighbour = NULL, *earlier = NULL;
  RsModule *module;

  rs_fixture_run (BUILD "-s");
  host = name_place (fixture, "place_in_host");
  neighbour = name_place (fixture, "place_in_neighbour");
  module = rs_module_cache_open (fixture->modules, rs_test_scratch_path ("lib.so"));
  earlier = name_location (fixture,
                           (RsLocation){ module, rs_fixture_find_place ("lib.so", "place_in_host") - 2 }, 0);
  g_assert_true (g_str_has_prefix (host, "lib.so+0x"));
  g_assert_cmpstr (host, !=, neighbour);
  g_assert_cmpstr (host, ==, earlier);
}

static void
test_plt (Fixture *fixture, gconstpointer data)
{
  static const char *const scripts[] = { BUILD, BUILD "-Wl,-z,ibtplt", BUILD "-fuse-ld=lld" };

  for (gsize i = 0; i < G_N_ELEMENTS (scripts); i++)
    {
      g_autofree char *name = NULL;

      rs_fixture_run (scripts[i]);
      name = name_place (fixture, "place_in_plt");
      g_assert_cmpstr (name, ==, "getpid@plt");
    }
}

static void
test_own_process (Fixture *fixture, gconstpointer data)
{
  void *vdso = dlopen ("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);

  rs_fixture_read_maps (fixture->space, 0);
  assert_name (fixture, (guint64) test_own_process, 0, "test_own_process*");
  assert_name (fixture, (guint64) dlsym (RTLD_DEFAULT, "getppid"), 0, "getppid*");
  if (vdso != NULL)
    assert_name (fixture,
                 (guint64) (dlsym (vdso, "__vdso_clock_getres") ?: dlsym (vdso, "__kernel_clock_getres")), 0,
                 "*clock_getres");
}

static void
map_library (Fixture *fixture, const char *name, gint64 time_ns)
{
  RsMapping mapping = { 0x10000, 0x20000, .path = rs_test_scratch_path (name), .has_bias = TRUE,
                        .bias = 0x10000 };

  rs_address_space_map (fixture->space, &mapping, time_ns);
}

static void
test_history (Fixture *fixture, gconstpointer data)
{
  RsLocation location;
  guint64 address;

  rs_fixture_run (BUILD "; " BUILD "-Dhidden_host=other_host -o other.so");
  address = 0x10000 + rs_fixture_find_place ("lib.so", "place_in_host");
  map_library (fixture, "lib.so", 10);
  rs_address_space_unmap (fixture->space, 0x10000, 0x20000, 20);
  g_assert_false (rs_address_space_locate (fixture->space, address, 25, &location));
  map_library (fixture, "other.so", 30);
  rs_fixture_run ("rm lib.so other.so");
  map_library (fixture, "lib.so", 40);

  assert_name (fixture, address, 45, "hidden_host");
  assert_name (fixture, address, 35, "other_host");
  assert_name (fixture, address, 15, "hidden_host");
  assert_name (fixture, address, 25, "other_host");
}

static void
test_library_name (void)
{
  static const char *const cases[][3] = {
    { "libv.so.1", "libv.so.1", "libv.so.1.2" }, { "libv.so.1.2", "libv.so.1", "libv.so.1.2" },
    { "libv.so", "libv.so.1", "libv.so.1.2" },   { "copy.so", "copy.so", "copy.so" },
    { "link.so", "copy.so", "copy.so" },
  };

  rs_fixture_run (BUILD "-Wl,-soname,libv.so.1 -o libv.so.1.2; cp libv.so.1.2 copy.so; "
                        "ln -s libv.so.1.2 libv.so.1; ln -s libv.so.1 libv.so; ln -s copy.so link.so");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
      RsModule *module = rs_module_cache_open (modules, rs_test_scratch_path (cases[i][0]));

      g_assert_cmpstr (rs_module_get_name (module), ==, cases[i][1]);
      g_assert_cmpstr (basename (rs_module_get_path (module)), ==, cases[i][2]);
    }
}

static void
replace_page (guint8 *page, const guint8 *content)
{
  g_assert_true (
      mmap (page, getpagesize (), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
      == page);
  if (content != NULL)
    memcpy (page, content, getpagesize ());
  g_assert_cmpint (mprotect (page, getpagesize (), PROT_READ | PROT_EXEC), ==, 0);
}

static void
test_moved_text (Fixture *fixture, gconstpointer flags)
{
  g_autofree char *build = g_strconcat (BUILD, flags, NULL);
  g_autofree guint8 *text = NULL;
  guint8 *function, *page;
  RsMapping anonymous;
  void *library;

  rs_fixture_run (build);
  library = dlopen (rs_test_scratch_path ("lib.so"), RTLD_NOW);
  function = dlsym (library, "place_in_host");
  page = function - (gsize) function % getpagesize ();
  text = g_memdup2 (page, getpagesize ());
  anonymous = (RsMapping){ (gsize) page, (gsize) page + getpagesize (), .path = "//anon" };

  /* Attached after the move, and then told of another by perf. */
  replace_page (page, text);
  rs_fixture_read_maps (fixture->space, 10);
  assert_name (fixture, (gsize) function, 15, "place_in_host");
  rs_address_space_map (fixture->space, &anonymous, 20);
  assert_name (fixture, (gsize) function, 25, "place_in_host");

  replace_page (page, NULL);
  rs_address_space_map (fixture->space, &anonymous, 30);
  assert_name (fixture, (gsize) function, 35, "[unknown code]");
  replace_page (page, text);
  dlclose (library);
}

static void
test_overwritten_file (Fixture *fixture, gconstpointer data)
{
  guint64 address;

  rs_fixture_run (BUILD "-g; " BUILD "-g -Dhidden_host=other_host -o other.so; cp lib.so emptied.so");
  address = 0x10000 + rs_fixture_find_place ("lib.so", "place_in_host");
  map_library (fixture, "lib.so", 10);
  map_library (fixture, "emptied.so", 20);
  rs_fixture_run ("cat other.so >lib.so; : >emptied.so");

  assert_name (fixture, address, 15, "lib.so+0x*");
  assert_name (fixture, address, 25, "emptied.so+0x*");
}

/* libdw maps a .dwo file itself. */
static void
test_emptied_debug_file (Fixture *fixture, gconstpointer flags)
{
  g_autofree char *build = g_strconcat (BUILD "-g ", flags, NULL), *before = NULL, *after = NULL;

  rs_fixture_run (build);
  before = name_place (fixture, "place_in_host");
  rs_fixture_run ("for file in *.dwo *.debug; do : >$file; done");
  after = name_place (fixture, "place_in_neighbour");
  g_assert_cmpstr (before, ==, WITH_INLINES);
  g_assert_true (g_str_has_prefix (after, "hidden_neighbour"));
}

static void
assert_settled (Fixture *fixture, RsStackIndex stack)
{
  RsThread *thread = rs_builder_get_thread (fixture->builder, 0);
  g_autofree char *name = NULL;

  rs_builder_drop_events (fixture->builder);
  rs_thread_add_sample (thread, &(RsSample){ .stack = stack });
  rs_symbolizer_settle (fixture->symbolizer);
  name = rs_fixture_format_stack (rs_builder_peek (fixture->builder), thread->samples.stack[0]);
  g_assert_cmpstr (name, ==, WITH_INLINES ";" WITH_INLINES);
}

/* A stack may be kept from before the debug data was open, even past a renewal of the names. */
static void
test_stand_ins (Fixture *fixture, gconstpointer data)
{
  g_autoptr (RsProfile) old = NULL;
  g_auto (RsCopier) copier = { 0 };
  g_autofree char *early = NULL, *late = NULL;
  RsLocation location;
  RsStackIndex stack;

  rs_fixture_run (BUILD "-g");
  location = (RsLocation){ rs_module_cache_open (fixture->modules, rs_test_scratch_path ("lib.so")),
                           rs_fixture_find_place ("lib.so", "place_in_host") };
  rs_builder_add_thread (fixture->builder, rs_builder_add_process (fixture->builder, 0, 0), 0, 0);
  rs_symbolizer_limit_waiting (fixture->symbolizer, 0);
  stack = rs_symbolizer_append (fixture->symbolizer, RS_NONE, NULL, 0, location);
  early = rs_fixture_format_stack (rs_builder_peek (fixture->builder), stack);
  while (!rs_symbolizer_catch_up (fixture->symbolizer))
    g_usleep (1000);
  late = name_location (fixture, location, 0);
  g_assert_cmpstr (early, ==, "hidden_host");
  g_assert_cmpstr (late, ==, WITH_INLINES);
  stack = rs_symbolizer_append (fixture->symbolizer, stack, NULL, 0, location);
  assert_settled (fixture, stack);

  old = rs_builder_snapshot (fixture->builder);
  rs_builder_drop_names (fixture->builder);
  rs_copier_init (&copier, old, fixture->builder, 0);
  stack = rs_copy_stack (&copier, stack);
  rs_late_names_free (rs_symbolizer_restart (fixture->symbolizer, &copier));
  assert_settled (fixture, stack);
}

static gint64
now_ns (void)
{
  return g_get_monotonic_time () * 1000 + 1000;
}

static void
test_perf_map (Fixture *fixture, gconstpointer data)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%d.map", getpid ());
  const RsProfile *profile = rs_builder_peek (fixture->builder);
  FILE *map = fopen (path, "w");

  setvbuf (map, NULL, _IONBF, 0);
  fputs ("1000 100 left by an earlier process\n", map);
  g_utime (path, &(struct utimbuf){ 1, 1 });
  assert_name (fixture, 0x1001, now_ns (), "[unknown code]");

  fputs ("1000 2000 JS:*first a.js:1\r\n0x0000000000005000 0x10 void Main.run()\nrubbish\n6000 10 half a",
         map);
  assert_name (fixture, 0x2fff, now_ns (), "JS:*first a.js:1");
  assert_name (fixture, 0x5000, now_ns (), "void Main.run()");
  assert_name (fixture, 0x6000, now_ns (), "[unknown code]");
  fputs (" line\n2000 10 newer\n", map);
  assert_name (fixture, 0x2000, now_ns (), "newer");

  g_assert_cmpuint (rs_symbolizer_apply_late_names (fixture->symbolizer), ==, 0);
  g_assert_cmpstr (rs_profile_get_func_name (profile, profile->frames.func[3]), ==, "half a line");
  fclose (map);
  g_unlink (path);
}

static void
append_code_load (GByteArray *dump, guint64 time_ns, guint64 address, const char name[8])
{
  guint64 record[8] = { (guint64) sizeof record << 32, time_ns, 0, address, address, 0x100 };

  memcpy (&record[7], name, 8);
  g_byte_array_append (dump, (guint8 *) record, sizeof record);
}

static void
test_jitdump (Fixture *fixture, gconstpointer data)
{
  const guint32 header[10] = { 0x4A695444, 1, sizeof header };
  const guint64 move[8] = { (guint64) sizeof move << 32 | 1, 300, 0, 0x9000, 0x1000, 0x9000, 0x100 };
  const char *path = rs_test_scratch_path ("jit-7.dump");
  g_autoptr (GByteArray) dump = g_byte_array_append (g_byte_array_new (), (guint8 *) header, sizeof header);

  append_code_load (dump, 100, 0x1000, "earlier");
  append_code_load (dump, 200, 0x1000, "later\0\0");
  g_byte_array_append (dump, (guint8 *) move, sizeof move);
  append_code_load (dump, 400, 0x2000, "cut off");
  g_assert_true (g_file_set_contents (path, (char *) dump->data, dump->len - 1, NULL));
  rs_address_space_map (fixture->space, &(RsMapping){ 0x100000, 0x101000, .path = path }, 0);

  assert_name (fixture, 0x1010, 150, "earlier");
  assert_name (fixture, 0x1010, 250, "later");
  assert_name (fixture, 0x9010, 350, "later");
  assert_name (fixture, 0x2000, 450, "[unknown code]");
}

static void
test_kernel_symbols (void)
{
  const char *path = rs_test_scratch_path ("kallsyms");
  g_autoptr (RsKernelSymbols) symbols = NULL;

  g_file_set_contents (path,
                       "ffffffffc0001000 t ext4_read\t[ext4]\nffffffff81000000 T schedule\n"
                       "ffffffff81000080 D jiffies\n0000000000000000 T hidden\n",
                       -1, NULL);
  symbols = rs_kernel_symbols_new (path);
  g_assert_cmpstr (rs_kernel_symbols_find (symbols, 0xffffffff81000090), ==, "schedule");
  g_assert_cmpstr (rs_kernel_symbols_find (symbols, 0xffffffffc0001001), ==, "ext4_read");
  g_assert_null (rs_kernel_symbols_find (symbols, 0xffffffff90000000));
  g_assert_null (rs_kernel_symbols_find (symbols, 1));
}

static void
test_demangle (void)
{
  static const char *const cases[][2] = {
    { "f", "f" },
    { "parse.part.0.isra.0", "parse" },
    { "main.cold", "main" },
    { "main.part", "main.part" },
    { "memcpy@@GLIBC_2.14", "memcpy" },
    { "_Zbroken", "_Zbroken" },
    { "_ZN2ns5Thing3runEi.constprop.3", "ns::Thing::run" },
    { "_Z3maxIiET_S0_S0_", "max<int>" },
    { "_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.123", "core::ptr::drop_in_place" },
    { "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
  };
  g_autoptr (GString) bomb = g_string_new ("_Z1fI1pIiiE");
  g_autofree char *bounded = NULL, *long_name = g_strnfill (2000, 'a'), *pointers = g_strnfill (8000, 'P');
  g_autofree char *long_symbol = g_strdup_printf ("_Z2000%sv", long_name), *plain = rs_demangle (long_symbol);
  g_autofree char *deep_symbol = g_strdup_printf ("_Z1fI%siEv", pointers), *deep = rs_demangle (deep_symbol);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = rs_demangle (cases[i][0]);

      g_assert_cmpstr (name, ==, cases[i][1]);
    }

  g_assert_cmpstr (plain, ==, long_name);
  g_assert_cmpstr (deep, ==, deep_symbol);

  /* Each argument is a pair of the one before. */
  for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit != '\0'; digit++)
    g_string_append_printf (bomb, "S0_IS%c_S%c_E", *digit, *digit);
  bounded = rs_demangle (g_string_append (bomb, "Evv")->str);
  g_assert_true (g_str_has_suffix (bounded, "…"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (builds); i++)
    {
      g_autofree char *path = g_strconcat ("/names/build/", builds[i].name, NULL);

      g_test_add (path, Fixture, &builds[i], set_up, test_build, tear_down);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (packages); i++)
    {
      g_autofree char *path = g_strconcat ("/names/package/", packages[i].name, NULL);

      g_test_add (path, Fixture, &packages[i], set_up, test_package_matches_dwo, tear_down);
    }
  g_test_add ("/names/go/cgo", Fixture, "", set_up, test_go, tear_down);
  g_test_add ("/names/go/pie-by-lld", Fixture, "-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld", set_up,
              test_go, tear_down);
  g_test_add ("/names/moved-text/ld", Fixture, "", set_up, test_moved_text, tear_down);
  g_test_add ("/names/moved-text/lld", Fixture, "-fuse-ld=lld", set_up, test_moved_text, tear_down);
  g_test_add ("/names/moved-text/first-segment", Fixture, "-Wl,-z,noseparate-code", set_up, test_moved_text,
              tear_down);
  g_test_add_func ("/names/library-name", test_library_name);
  g_test_add ("/names/private/plain", Fixture, "g++", set_up, test_private_functions, tear_down);
  g_test_add ("/names/private/lto", Fixture, "g++ -flto", set_up, test_private_functions, tear_down);
  g_test_add ("/names/stripped", Fixture, NULL, set_up, test_stripped, tear_down);
  g_test_add ("/names/plt", Fixture, NULL, set_up, test_plt, tear_down);
  g_test_add ("/names/own-process", Fixture, NULL, set_up, test_own_process, tear_down);
  g_test_add ("/names/history", Fixture, NULL, set_up, test_history, tear_down);
  g_test_add ("/names/overwritten-file", Fixture, NULL, set_up, test_overwritten_file, tear_down);
  g_test_add ("/names/emptied/dwo", Fixture, "-gsplit-dwarf", set_up, test_emptied_debug_file, tear_down);
  g_test_add ("/names/emptied/debug-file", Fixture,
              "; objcopy --only-keep-debug lib.so lib.debug; objcopy --strip-debug "
              "--add-gnu-debuglink=lib.debug lib.so; "
              "objcopy --strip-all --keep-section='.debug*' lib.debug",
              set_up, test_emptied_debug_file, tear_down);
  g_test_add ("/names/stand-ins", Fixture, NULL, set_up, test_stand_ins, tear_down);
  g_test_add ("/names/perf-map", Fixture, NULL, set_up, test_perf_map, tear_down);
  g_test_add ("/names/jitdump", Fixture, NULL, set_up, test_jitdump, tear_down);
  g_test_add_func ("/names/kernel", test_kernel_symbols);
  g_test_add_func ("/names/demangle", test_demangle);
  return g_test_run ();
}
