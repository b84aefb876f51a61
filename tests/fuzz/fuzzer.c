/* The libFuzzer program. tests/fuzz/run builds and starts it, and sets the variables that it reads. */
#include "fuzz.h"

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

static const RsFuzzTarget *target;

/* A format's seeds have names that begin with its own and a hyphen. */
static void
add_seed (const char *target_name, const char *name, GBytes *bytes, gpointer format)
{
  g_autofree char *path = g_build_filename (g_getenv ("RS_FUZZ_CORPUS"), name, NULL);
  g_autoptr (GError) error = NULL;

  if (!g_str_has_prefix (name, format) || name[strlen (format)] != '-')
    return;
  target = rs_fuzz_find_target (target_name);
  g_file_set_contents (path, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), &error);
  g_assert_no_error (error);
}

/* g_error () raises SIGTRAP, on which libFuzzer would not save the input. */
static void
turn_into_abort (int number)
{
  abort ();
}

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  const char *format = g_getenv ("RS_FUZZ_FORMAT");

  if (format == NULL)
    g_error ("Start this with tests/fuzz/run");
  signal (SIGTRAP, turn_into_abort);
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  rs_fuzz_list_seeds (g_getenv ("RS_FUZZ_SEEDS"), add_seed, (gpointer) format);
  if (target == NULL)
    g_error ("There are no seeds for “%s”", format);
  /* perf is not under test, so input that looks like perf.data must not find it. */
  g_setenv ("PATH", "/nonexistent", TRUE);
  return 0;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  target->run (data, size);
  return 0;
}
