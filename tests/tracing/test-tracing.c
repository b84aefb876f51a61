#include <glib/gstdio.h>

#include "../programs/processor.h"
#include "formats/rs-load.h"
#include "interpreters.h"
#include "rs-test-command.h"

/* Builds a program from programs/ in the scratch folder, which becomes the working folder. */
static void
build (const char *compiler, const char *flags, const char *rest)
{
  g_autofree char *script = g_strdup_printf (
      "SRC=$0; %s -D_GNU_SOURCE -O2 -pthread -rdynamic -o program %s %s", compiler, flags, rest);
  g_auto (RsTestRun) run = { 0 };

  g_assert_cmpint (g_chdir (rs_test_scratch_path (".")), ==, 0);
  run = rs_test_run ((const char *[]){ "/bin/sh", "-ec", script, PROGRAMS, NULL });
  if (run.status != 0)
    g_error ("%s: %s", script, run.err);
}

static RsProfile *
record (const char *words, int status)
{
  g_autofree char *command = g_strdup_printf ("'%s' record -o out.ringside --trace-calls %s",
                                              g_getenv ("RINGSIDE_TEST_COMMAND"), words);
  g_autoptr (GError) error = NULL;
  g_auto (RsTestRun) run = { 0 };
  g_auto (GStrv) argv = NULL;
  RsProfile *profile;

  g_assert_true (g_shell_parse_argv (command, NULL, &argv, NULL));
  run = rs_test_run ((const char *const *) argv);
  if (run.status != status)
    g_error ("%s ended with %d: %s", words, run.status, run.err);
  profile = rs_profile_load ("out.ringside", NULL, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (profile->meta.lost_records, ==, 0);
  return profile;
}

static void
append_field (GString *text, const RsProfile *profile, const RsFieldTable *fields, guint32 row)
{
  RsValue value = fields->value[row];

  g_string_append_printf (text, " %s=", rs_profile_get_string (profile, fields->key[row]));
  if (fields->kind[row] == RS_VALUE_STRING)
    g_string_append (text, rs_profile_get_string (profile, value.string));
  else if (fields->kind[row] == RS_VALUE_REAL)
    g_string_append_printf (text, "%g", value.real);
  else if (fields->kind[row] == RS_VALUE_ADDRESS)
    g_string_append_printf (text, RS_ADDRESS_FORMAT, value.integer);
  else if (fields->kind[row] == RS_VALUE_NULL)
    g_string_append (text, "null");
  else
    g_string_append_printf (text, "%" G_GINT64_FORMAT, value.integer);
}

/* ";main;work", then any " (open)" or " (resumed)", then any " key=value". */
static void
describe_span (GString *text, const RsProfile *profile, const RsThread *thread, const RsSpanLevel *level,
               guint32 span)
{
  guint32 note = rs_span_level_find_note (level, span);

  g_string_truncate (text, 0);
  for (RsStackIndex stack = level->spans.stack[span]; stack != RS_NONE; stack = profile->stacks.prefix[stack])
    g_string_prepend_c (g_string_prepend (text, rs_profile_get_func_name (
                                                    profile, rs_profile_get_stack_func (profile, stack))),
                        ';');
  if (note == RS_NONE)
    return;
  g_string_append (text, level->notes.flags[note] & RS_SPAN_UNENDED ? " (open)" : "");
  g_string_append (text, level->notes.flags[note] & RS_SPAN_UNSTARTED ? " (resumed)" : "");
  for (guint32 i = 0; i < level->notes.n_fields[note]; i++)
    append_field (text, profile, &thread->fields, level->notes.first_field[note] + i);
}

static guint
count_calls (const RsProfile *profile, const char *pattern)
{
  g_autoptr (GPatternSpec) spec = g_pattern_spec_new (pattern);
  g_autoptr (GString) text = g_string_new (NULL);
  guint count = 0;

  for (RsThread **thread = profile->threads; thread < profile->threads + profile->n_threads; thread++)
    for (const RsSpanLevel *level = (*thread)->levels; level < (*thread)->levels + (*thread)->n_levels;
         level++)
      for (guint32 span = 0; span < level->spans.rows.length; span++)
        {
          describe_span (text, profile, *thread, level, span);
          count += g_pattern_spec_match_string (spec, text->str);
        }
  return count;
}

#define assert_calls(pattern, count) g_assert_cmpuint (count_calls (profile, pattern), ==, count)

static gboolean
has_warning (const RsProfile *profile, const char *part)
{
  for (guint32 i = 0; i < profile->warnings.rows.length; i++)
    if (strstr (rs_profile_get_string (profile, profile->warnings.text[i]), part) != NULL)
      return TRUE;
  return FALSE;
}

static void
record_again (RsProfile **profile, const char *words, int status)
{
  g_clear_pointer (profile, rs_profile_unref);
  *profile = record (words, status);
}

#define RECORD(words, status) record_again (&profile, words, status)

/* ---- Each kind of build ---- */

typedef struct
{
  const char *name;
  const char *compiler;
  const char *flags;
} Build;

static const Build builds[] = {
  { "patchable", "gcc", "-fpatchable-function-entry=5" },
  { "pg", "gcc", "-pg" },
  { "hooks", "gcc", "-finstrument-functions" },
  { "guarded", "gcc",
    "-fno-pie -no-pie " GUARD_BRANCHES ON_EACH_PROCESSOR (" -pg -mfentry", " -fpatchable-function-entry=5") },
  { "clang-patchable", "clang", "-fpatchable-function-entry=8 -fuse-ld=lld" },
  { "clang-pg", "clang", "-pg" },
};

static void
check_trees (void)
{
  g_autoptr (RsProfile) profile = record ("./program fib 20", 0);

  assert_calls (";main", 1);
  assert_calls (";main;*fib", 21891);
  assert_calls ("*", 21892);

  RECORD ("./program threads", 0);
  assert_calls (";worker", 8);
  assert_calls (";worker;*fib", 8 * 1973);

  RECORD ("./program jumps", 0);
  assert_calls (";main;jumps;jump_outer;jump_inner", 1);
  assert_calls (";main;jumps;leaf", 1);
  assert_calls (";main;jumps;tail_caller;tail_callee;leaf", 1);
  assert_calls ("*", 8);

  RECORD ("./program forks", 0);
  assert_calls (";main;forks;leaf", 1);
  assert_calls (";main;forks (resumed)", 1);
  assert_calls (";main;forks;tail_callee;leaf", 1);

  RECORD ("./program coroutines", 0);
  assert_calls (";main;coroutines;resume", 4);
  assert_calls ("*;yield", 3);
  assert_calls (";main;coroutines;leaf", 1);

  RECORD ("./program backtrace", 0);
  assert_calls (";main;walk_back", 1);
}

static void
check_signals_and_ends (void)
{
  g_autoptr (RsProfile) profile = record ("./program storm", 0);

  assert_calls (";main;storm;*handler", 300);
  assert_calls (";main;storm;*handler;leaf", 300);
  assert_calls (";main;storm;tail_caller", 1);

  RECORD ("./program storm escaping", 0);
  assert_calls (";main;storm;*escaping_handler", 300);
  assert_calls (";main;storm;tail_caller", 1);

  RECORD ("./program die 0", 0);
  assert_calls (";main;die", 1);
  RECORD ("./program die 9", 128 + 9);
  assert_calls (";main;die (open)", 1);
}

static void
test_build (gconstpointer data)
{
  const Build *kind = data;
  g_autofree char *compiler = g_find_program_in_path (kind->compiler);
  g_autoptr (RsProfile) profile = NULL;

  if (compiler == NULL)
    {
      g_test_skip_printf ("%s is not installed", kind->compiler);
      return;
    }
  build (compiler, kind->flags, "$SRC/calls.c");
  check_trees ();
  check_signals_and_ends ();

  build (compiler, kind->flags, "$SRC/throws.cpp -lstdc++");
  profile = record ("./program", 0);
  assert_calls (";main;catcher;guarded;thrower", 2);
  assert_calls (";main;catcher;guarded;Guard::~Guard", 2);
  assert_calls (";main;catcher;after", 2);
  assert_calls (";run_thread;guarded;Guard::~Guard", 1);
}

/* ---- Choosing calls ---- */

#define PATCHABLE "-fpatchable-function-entry=5"

static void
test_filters (void)
{
  g_autoptr (RsProfile) profile = NULL;

  build ("gcc", PATCHABLE,
         "$SRC/calls.c; gcc -D_GNU_SOURCE -shared -fPIC -Wl,-Bsymbolic -pg $SRC/calls.c -o plugin.so");
  RECORD ("--trace-filter 'tail_*' --trace-filter '!*callee' --trace-filter leaf ./program jumps", 0);
  assert_calls (";leaf", 1);
  assert_calls (";tail_caller;leaf", 1);
  assert_calls ("*", 3);

  RECORD ("--trace-depth 3 ./program fib 20", 0);
  assert_calls ("*", 4);

  RECORD ("--trace-min 100ms --trace-filter '!fib' ./program slow", 0);
  assert_calls (";main;slow_and_quick;nap", 1);
  RECORD ("--trace-min 1min ./program fib 10", 0);
  assert_calls ("*", 0);

  RECORD ("./program plugin", 0);
  assert_calls (";main;plugin;tail_callee;leaf", 3);
  RECORD ("--trace-library 'plugin.*' ./program plugin", 0);
  assert_calls (";tail_callee;leaf", 3);
  assert_calls ("*", 6);

  RECORD ("--trace-filter nothing ./program jumps", 0);
  g_assert_true (has_warning (profile, "filters"));
}

static void
test_libraries (gconstpointer flags)
{
  g_autoptr (RsProfile) profile = NULL;

  build ("gcc", flags, "$SRC/calls.c");
  RECORD ("./program threads", 0);
  assert_calls (";pthread_create", 8);
  assert_calls (";pthread_join", 8);
  g_assert_true (has_warning (profile, PATCHABLE));

  RECORD ("./program jumps", 0);
  RECORD ("./program coroutines", 0);

  /* Ubuntu's compiler would call __printf_chk. */
  build ("gcc -U_FORTIFY_SOURCE", flags, "$SRC/calls.c");
  RECORD ("--trace-filter printf --args 'printf(format:s,i)=i' ./program fib 10", 0);
  assert_calls (";printf format=%d\n arg2=55 return=3", 1);
  assert_calls ("*", 1);
}

static void
test_nothing_to_trace (void)
{
  g_autoptr (RsProfile) profile = NULL;

  build ("gcc", "-static -w -Wl,--unresolved-symbols=ignore-all", "$SRC/calls.c");
  profile = record ("./program jumps", 0);
  assert_calls ("*", 0);
  g_assert_true (has_warning (profile, "could not enter the program"));
  g_assert_true (has_warning (profile, "because it is linked statically"));
}

/* Traced calls return through libringside, which samples must see through. */
static void
test_samples (gconstpointer flags)
{
  g_autoptr (RsProfile) profile = NULL;
  g_auto (RsTestRun) report = { 0 };

  build ("gcc", flags, "$SRC/calls.c");
  profile = record ("--sampler timer ./program slow", 0);
  report = rs_test_ringside ("report", "out.ringside", "--format", "folded", "--weight", "wall");
  g_assert_nonnull (strstr (report.out, ";main;slow_and_quick;fib;fib"));
  g_assert_nonnull (strstr (report.out, ";main;slow_and_quick;nap;"));
  g_assert_false (g_regex_match_simple ("incomplete.*(fib|nap|slow)", report.out, 0, 0));
}

/* ---- Values ---- */

static void
test_values (gconstpointer flags)
{
  g_autoptr (RsProfile) profile = NULL;

  build ("gcc -g -fno-ipa-cp -fno-ipa-sra", flags, "$SRC/calls.c");
  RECORD ("./program values", 0);
  assert_calls (";main;values;typed", 3000);
  RECORD ("--args typed ./program values", 0);
  assert_calls ("*;typed small=-3 big=18446744073709551615 colour=RED ratio=0.25 text=héllo bad=0x123456 "
                "real=1.5 none=null return=2.75",
                3000);
  RECORD ("--args 'typed(_,_,i,f,name:s)=d' ./program values", 0);
  assert_calls ("*;typed arg3=-1 arg4=0.25 name=héllo return=2.75", 3000);

  build ("gcc -fno-ipa-cp -fno-ipa-sra", flags, "$SRC/calls.c");
  RECORD ("--args typed ./program values", 0);
  assert_calls ("*;typed arg1=-3 arg2=-1 arg3=-1 arg4=héllo return=*", 3000);

  /* The first argument turns into text at the 101st call, which is noticed at the 129th. */
  RECORD ("--args describe ./program objects", 0);
  assert_calls ("*;describe arg1=* arg2=row *", 1000);
  assert_calls ("*;describe arg1=row *", 872);
  RECORD ("--args 'describe(object:s)' ./program objects", 0);
  assert_calls ("*;describe object=row *", 900);
}

/* For their values, functions with hooks are patched too. Each call must still be there once. */
static void
test_moved_instructions (gconstpointer flags)
{
  g_autoptr (RsProfile) profile = NULL;

  build ("gcc -g -finstrument-functions", flags, "$SRC/calls.c");
  RECORD ("--args '*' ./program fib 10", 0);
  assert_calls (";main;*fib n=* return=*", 177);
  assert_calls (";main;*fib n=8 return=21", 2);
  assert_calls ("*", 178);
  g_assert_false (has_warning (profile, "values"));

  RECORD ("--args 'leaf()=i' --args 'jump_outer' ./program jumps", 0);
  assert_calls (";main;jumps;tail_caller;tail_callee;leaf return=*", 1);
  assert_calls ("*", 8);
}

static void
test_bad_format (void)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "--args", "open(q)", "true");

  g_assert_cmpint (run.status, !=, 0);
  g_assert_nonnull (strstr (run.err, "(q)"));
}

static void
test_runtime (void)
{
  g_autoptr (RsProfile) profile = NULL;
  RsFrameIndex frame;

  build ("gcc -I" RECORDER_SOURCE, "",
         "$SRC/runtime.c -L" RECORDER_BUILD " -Wl,-rpath," RECORDER_BUILD " -lringside");
  RECORD ("--trace-filter '!mem*' --trace-filter '!snprintf' ./program", 0);
  assert_calls (";größe😀", 1);
  assert_calls (";größe😀;café;GC", 1);
  assert_calls (";GC", 1);
  assert_calls ("*", 4);
  g_assert_cmpuint (rs_profile_find_string (profile, "the test asked"), !=, RS_NONE);
  frame = profile->stacks.frame[profile->threads[0]->levels[0].spans.stack[0]];
  g_assert_cmpstr (rs_profile_get_string (profile, profile->frames.tier[frame]), ==, "baseline");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->funcs.file[profile->frames.func[frame]]), ==,
                   "file:///a.js");
  g_assert_cmpuint (profile->funcs.column[profile->frames.func[frame]], ==, 9);

  RECORD ("--args 'gr?ße*' --trace-filter 'gr*' ./program", 0);
  assert_calls (
      ";größe😀 none=null flag=1 real=0.5 wide=😀x symbol=Symbol(id) array=[-1, […2], \"é\", undefined, …96] "
      "map={\"é\": undefined} object=Point {x: -1, tags: […2]} host=Window main long=a*a…",
      1);
}

static void
test_python (gconstpointer python)
{
  g_autofree char *words =
      g_strconcat ("--args take --args let_go ", python, " -I " PROGRAMS "/script.py", NULL);
  g_autoptr (RsProfile) profile = NULL;

  if (!TRACES_PYTHON)
    {
      g_test_skip ("The Python module is not built");
      return;
    }
  g_assert_cmpint (g_chdir (rs_test_scratch_path (".")), ==, 0);
  profile = record (words, 0);
  assert_calls (";*_bootstrap;*;fib", 177);
  assert_calls (";<module>;count", 3);
  assert_calls (";<module>;count;list.append", 2);
  assert_calls (";<module>;take;fail", 2);
  assert_calls (";<module>;take;len", 2);
  assert_calls (";<module>;take text=é😀 items=[null, 1.5, set {…1}, <class Loud>] table={\"a\": 1} "
                "return=4722366482869645213696",
                1);
  assert_calls (";<module>;take text= items=[<Loud at 0x*>] table={} return=*", 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (builds); i++)
    {
      g_autofree char *path = g_strconcat ("/tracing/build/", builds[i].name, NULL);

      g_test_add_data_func (path, &builds[i], test_build);
    }
  g_test_add_func ("/tracing/filters", test_filters);
  g_test_add_data_func ("/tracing/libraries/lazy", "-Wl,-z,lazy", test_libraries);
  g_test_add_data_func ("/tracing/libraries/no-plt", "-fno-plt -Wl,-z,now", test_libraries);
  g_test_add_func ("/tracing/nothing-to-trace", test_nothing_to_trace);
  g_test_add_data_func ("/tracing/samples/patchable", PATCHABLE, test_samples);
  g_test_add_data_func ("/tracing/samples/pg", "-pg", test_samples);
  g_test_add_data_func ("/tracing/values/patchable", PATCHABLE, test_values);
  g_test_add_data_func ("/tracing/values/pg", "-pg", test_values);
  g_test_add_data_func ("/tracing/values/hooks", "-finstrument-functions", test_values);
  g_test_add_data_func ("/tracing/moved/optimised", GUARD_BRANCHES, test_moved_instructions);
  g_test_add_data_func ("/tracing/moved/unoptimised", "-O0 -fno-pie -no-pie", test_moved_instructions);
  g_test_add_func ("/tracing/bad-format", test_bad_format);
  g_test_add_func ("/tracing/runtime", test_runtime);
  rs_test_add_for_each_python ("/tracing/python", test_python);
  return g_test_run ();
}
