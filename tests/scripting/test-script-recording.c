/* Records Ruby, PHP and Perl with the command. These tests are about names, not times. They use the system's
 * interpreters, and those that RINGSIDE_TEST_RUBY, RINGSIDE_TEST_PHP and RINGSIDE_TEST_PERL list with colons
 * between. */
#include "interpreters.h"
#include "model/profile/rs-placeholders.h"
#include "model/stacks/rs-call-paths.h"
#include "recording.h"
#include "script-paths.h"

/* Of the 80 that each piece of work takes. On a busy machine much of it can go unsampled. */
#define LEAST_MS 8
#define POLL_US (20 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE_US (30 * G_TIME_SPAN_SECOND)

#define sum_ms(profile, path, ...) rs_test_sum_path_ms (profile, path, (RsTestFilter){ __VA_ARGS__ })
#define cpu_ms(profile, path) sum_ms (profile, path, NULL)

typedef struct
{
  const char *name, *script, *option;
  const char *top_level;
  const char *machinery; /* A function of the interpreter's that is on every stack. */
  const char *const *jit_options;
} Language;

static const Language ruby = { "ruby",   "work.rb",       "--disable-gems",
                               "<main>", "ruby_run_node", (const char *[]){ "--yjit", NULL } };
static const Language php = { "php",
                              "work.php",
                              "-dxdebug.mode=off",
                              "{main}",
                              "zend_execute",
                              (const char *[]){ "-dopcache.enable_cli=1",
                                                "-dopcache.file_update_protection=0", "-dopcache.jit=tracing",
                                                "-dopcache.jit_buffer_size=16M", NULL } };
static const Language perl = { "perl", "work.pl", "-w", "(top level)", "perl_run" };

typedef struct Case
{
  const Language *language;
  char *interpreter;
  void (*func) (const struct Case *self);
} Case;

/* ---- Running ---- */

static const char *
get_script (const Case *self)
{
  return g_test_get_filename (G_TEST_DIST, "scripting", "scripts", self->language->script, NULL);
}

static GStrv
make_command (const Case *self, const char *const *before, const char *const *options, const char *work)
{
  g_autoptr (GStrvBuilder) command = g_strv_builder_new ();

  g_strv_builder_addv (command, (const char **) before ?: (const char *[]){ NULL });
  g_strv_builder_add_many (command, self->interpreter, self->language->option, NULL);
  g_strv_builder_addv (command, (const char **) options ?: (const char *[]){ NULL });
  g_strv_builder_add_many (command, get_script (self), work, NULL);
  return g_strv_builder_end (command);
}

static RsProfile *
record_with (const Case *self, const char *record_option, const char *const *options, const char *work)
{
  g_auto (GStrv) command = make_command (self, (const char *[]){ record_option, "--", NULL }, options, work);

  return rs_test_recordv ((const char **) command);
}

static RsProfile *
record (const Case *self, const char *work)
{
  return record_with (self, "-q", NULL, work);
}

static gboolean
skip_unless (const Case *self, const char *const *options, const char *question)
{
  g_auto (GStrv) command = make_command (self, NULL, options, question);
  g_auto (RsTestRun) run = rs_test_run ((const char **) command);

  if (run.status != 0)
    g_test_skip_printf ("This build fails %s", question);
  return run.status != 0;
}

/* ---- Questions ---- */

static guint32
find_line (const Case *self, const char *text)
{
  g_autofree char *script = NULL;
  guint32 line = 1;

  g_assert_true (g_file_get_contents (get_script (self), &script, NULL, NULL));
  for (const char *at = strstr (script, text); at > script; at--)
    line += *at == '\n';
  return line;
}

static gboolean
shows (const RsProfile *profile, RsFrameFilter frames, const char *name)
{
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ .frames = frames });

  for (RsPathIndex i = 0; i < paths->n_paths; i++)
    if (g_str_equal (rs_call_paths_get_func_name (paths, paths->func[i]), name))
      return TRUE;
  return FALSE;
}

/* ---- All languages ---- */

/* Counts the native frames between two script functions, or only those that are not the interpreter's. */
static guint
count_natives (const RsProfile *profile, const char *caller, const char *callee, gboolean only_foreign)
{
  guint n_frames = 0;

  for (RsStackIndex stack = rs_test_find_sampled (profile, callee);
       !rs_test_is_named (rs_test_get_name (profile, stack), caller); stack = profile->stacks.prefix[stack])
    n_frames += !(profile->funcs.flags[rs_profile_get_stack_func (profile, stack)]
                  & (RS_FUNC_JS | (only_foreign ? RS_FUNC_INTERPRETER : 0)));
  return n_frames;
}

static void
check_mixed (const Case *self, const RsProfile *profile)
{
  g_autofree char *path =
      g_strconcat (self->language->top_level, ";mixed;call_through_native;called_back;burn", NULL);
  g_autofree char *script = g_canonicalize_filename (get_script (self), NULL);
  g_autofree char *file =
      g_canonicalize_filename (rs_test_get_file (profile, rs_test_find_sampled (profile, "burn")), NULL);

  g_assert_cmpfloat (cpu_ms (profile, path), >, LEAST_MS);
  g_assert_cmpfloat (sum_ms (profile, "mixed;rest", .counts_waits = TRUE), >, LEAST_MS);

  /* PHP's callback comes from the interpreter itself. */
  g_assert_cmpuint (count_natives (profile, "call_through_native", "called_back", self->language != &php), >,
                    0);
  g_assert_cmpuint (count_natives (profile, "called_back", "called_back;burn", FALSE), ==, 0);
  g_assert_true (shows (profile, RS_FRAMES_ALL, self->language->machinery));
  g_assert_false (shows (profile, RS_FRAMES_MIXED, self->language->machinery));

  g_assert_cmpstr (file, ==, script);
  g_assert_cmpfloat (sum_ms (profile, "burn", .line = find_line (self, " spins\n")), >,
                     cpu_ms (profile, "burn") / 3);
  g_assert_cmpfloat (sum_ms (profile, "mixed", .line = find_line (self, " calls\n")), >=,
                     cpu_ms (profile, "mixed;compress"));
  g_assert_cmpfloat (cpu_ms (profile, "mixed;compress"), >, LEAST_MS);
}

static void
test_mixed (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "mixed");

  check_mixed (self, profile);
  g_assert_cmpfloat (cpu_ms (profile, "in_child;burn"), >, LEAST_MS);
}

static void
test_ptrace (const Case *self)
{
  g_autoptr (RsProfile) profile = record_with (self, "--sampler=ptrace", NULL, "mixed");

  check_mixed (self, profile);
}

/* The files made_N run one after another, and a function in one has its name or none of that kind. */
static void
test_freed_code (const Case *self)
{
  g_autoptr (RsProfile) profile = record_with (self, "--sampler=timer", NULL, "generated");
  const RsSampleTable *samples = &profile->threads[0]->samples;
  const char *last = "";
  guint n_files = 0;

  for (guint32 row = 0; row < samples->rows.length; row++)
    for (RsStackIndex stack = samples->stack[row]; stack != RS_NONE && samples->count[row] > 0;
         stack = profile->stacks.prefix[stack])
      {
        const char *file = strstr (rs_test_get_file (profile, stack), "made_"),
                   *name = strstr (rs_test_get_name (profile, stack), "made_");

        if (file == NULL)
          continue;
        g_assert_true (name == NULL || g_str_has_prefix (name, file));
        g_assert_cmpstr (file, >=, last);
        n_files += !g_str_equal (file, last);
        last = file;
      }
  g_assert_cmpuint (n_files, >, 5);
}

static void
test_deep (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "deep");
  g_autoptr (GString) path = g_string_new ("deep");

  for (guint i = 0; i <= 900; i++)
    g_string_append (path, ";recurse");
  g_assert_cmpfloat (cpu_ms (profile, g_string_append (path, ";burn")->str), >, LEAST_MS);
  g_assert_cmpuint (profile->meta.lost_records, ==, 0);
}

/* PHP maps its own memory unless it is told not to. */
static void
test_allocations_and_crash (const Case *self)
{
  g_auto (GStrv) command =
      make_command (self,
                    (const char *[]){ "/usr/bin/env", "USE_ZEND_ALLOC=0", g_getenv ("RINGSIDE_TEST_COMMAND"),
                                      "record", "--allocations", "-o", rs_test_output (), "--", NULL },
                    NULL, "crash");
  g_auto (RsTestRun) run = rs_test_run ((const char **) command);
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());
  const RsThread *thread = profile->threads[0];

  g_assert_cmpint (run.status, ==, 128 + (self->language == &perl ? SIGSEGV : SIGABRT));
  g_assert_cmpuint (rs_test_find_path (profile, thread->allocations.stack, thread->allocations.rows.length,
                                       "crash;allocate"),
                    !=, RS_NONE);
  g_assert_cmpuint (rs_test_find_path (profile, thread->markers.stack, thread->markers.rows.length, "crash"),
                    !=, RS_NONE);
}

static gboolean
has_work_and_wait (const RsProfile *profile)
{
  return cpu_ms (profile, "serve;burn") > 0
         && sum_ms (profile, "serve", .counts_waits = TRUE)
                > sum_ms (profile, "serve;burn", .counts_waits = TRUE) + LEAST_MS;
}

static void
test_attach (const Case *self)
{
  g_auto (GStrv) command = make_command (self, NULL, NULL, "serve");
  RsTestChild server = rs_test_child_startv ((const char **) command), recorder;
  g_autofree char *pid = g_strdup_printf ("%d", server.pid);
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&server);
  recorder = rs_test_start_recording ("--pid", pid);
  for (gint64 end = g_get_monotonic_time () + PATIENCE_US; profile == NULL || !has_work_and_wait (profile);)
    {
      g_assert_cmpint (g_get_monotonic_time (), <, end);
      g_usleep (POLL_US);
      g_clear_pointer (&profile, rs_profile_unref);
      profile = rs_test_await_stack (rs_test_output (), self->language->machinery);
    }
  g_assert_cmpint (rs_test_child_finish (&server), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&recorder), ==, 0);
}

static void
test_unknown_version (gconstpointer data)
{
  const Language *language = data;
  g_autofree char *name = g_strconcat ("future-", language->name, NULL);
  g_autofree char *sentence = g_strdup_printf ("are not shown for “%s”", name);
  g_autoptr (RsProfile) profile =
      rs_test_record (g_test_get_filename (G_TEST_BUILT, "scripting", name, NULL));

  g_assert_true (rs_test_has_warning (profile, sentence));
}

/* ---- Some languages ---- */

static void
test_coroutine (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "coroutine");

  g_assert_cmpfloat (cpu_ms (profile, "in_coroutine;burn"), >, LEAST_MS);
  g_assert_cmpfloat (cpu_ms (profile, RS_INCOMPLETE_LABEL ";in_coroutine"), <,
                     cpu_ms (profile, "in_coroutine") / 2);
}

static void
test_garbage_collection (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "collect");

  g_assert_cmpfloat (sum_ms (profile, "collect;" RS_GC_LABEL, .category = "GC"), >, LEAST_MS);
}

static void
test_jit (const Case *self)
{
  g_autofree char *path = g_strconcat (self->language->machinery, ";compiled;hot", NULL);
  g_autoptr (RsProfile) profile = NULL;

  if (skip_unless (self, self->language->jit_options, "has_jit"))
    return;
  profile = record_with (self, "-q", self->language->jit_options, "compiled");
  g_assert_cmpfloat (sum_ms (profile, path, .category = "Optimised"), >, LEAST_MS);
  g_assert_cmpfloat (cpu_ms (profile, path), >, 0.9 * cpu_ms (profile, "hot"));
}

static void
test_regular_expression (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "search");

  g_assert_cmpfloat (cpu_ms (profile, "zend_execute;search"), >,
                     MAX (LEAST_MS, 0.9 * cpu_ms (profile, "search")));
}

static void
test_threads (const Case *self)
{
  g_autoptr (RsProfile) profile = NULL;

  if (skip_unless (self, NULL, "has_threads"))
    return;
  profile = record (self, "threaded");
  g_assert_cmpfloat (cpu_ms (profile, "in_thread;burn"), >, LEAST_MS);
  g_assert_cmpfloat (cpu_ms (profile, "(top level);in_thread"), ==, 0);
}

static void
test_long_method (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "long");
  double all_ms = sum_ms (profile, "long_method", .counts_waits = TRUE), placed_ms = 0;

  for (guint32 line = 97; line <= 970; line += 97)
    placed_ms += sum_ms (profile, "long_method", .line = line, .counts_waits = TRUE);
  g_assert_cmpfloat (placed_ms, >, MAX (LEAST_MS, 0.9 * all_ms));
}

static void
test_lock (const Case *self)
{
  g_autoptr (RsProfile) profile = record (self, "contend");

  g_assert_cmpuint (rs_test_count_lock_waits (profile, "", RS_GVL_LABEL, "a long name for burner 0",
                                              "a long name for burner 1"),
                    >, 0);
  g_assert_cmpfloat (sum_ms (profile, "take_job;" RS_GVL_LABEL, .counts_waits = TRUE), <,
                     sum_ms (profile, "take_job", .counts_waits = TRUE) / 2);
}

/* ---- The list ---- */

static void
run_case (gconstpointer data)
{
  const Case *self = data;

  if (g_file_test (self->interpreter, G_FILE_TEST_IS_EXECUTABLE))
    self->func (self);
  else
    g_test_skip_printf ("%s is not installed", self->interpreter);
}

static void
free_case (gpointer data)
{
  g_free (((Case *) data)->interpreter);
  g_free (data);
}

static void
add (const Language *language, const char *name, void (*func) (const Case *self))
{
  g_autofree char *upper_name = g_ascii_strup (language->name, -1);
  g_autofree char *variable = g_strconcat ("RINGSIDE_TEST_", upper_name, NULL);
  g_autofree char *list = g_strdup_printf ("/usr/bin/%s:%s", language->name, g_getenv (variable) ?: "");
  g_auto (GStrv) interpreters = g_strsplit (list, ":", -1);

  for (char **interpreter = interpreters; *interpreter != NULL && **interpreter != '\0'; interpreter++)
    {
      Case self = { language, g_strdup (*interpreter), func };
      g_autofree char *path =
          g_strdup_printf ("/%s/%s/%s", language->name, name, g_strdelimit (*interpreter, "/", '-') + 1);

      g_test_add_data_func_full (path, g_memdup2 (&self, sizeof self), run_case, free_case);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (const Language *const *language = (const Language *[]){ &ruby, &php, &perl, NULL }; *language != NULL;
       language++)
    {
      g_autofree char *path = g_strdup_printf ("/%s/unknown-version", (*language)->name);

      add (*language, "mixed", test_mixed);
      add (*language, "ptrace", test_ptrace);
      add (*language, "freed-code", test_freed_code);
      add (*language, "deep", test_deep);
      add (*language, "allocations-and-crash", test_allocations_and_crash);
      add (*language, "attach", test_attach);
      if (*language != &perl)
        {
          add (*language, "coroutine", test_coroutine);
          add (*language, "garbage-collection", test_garbage_collection);
          add (*language, "jit", test_jit);
        }
      g_test_add_data_func (path, *language, test_unknown_version);
    }
  add (&ruby, "long-method", test_long_method);
  add (&ruby, "lock", test_lock);
  add (&php, "regular-expression", test_regular_expression);
  add (&perl, "threads", test_threads);
  return g_test_run ();
}
