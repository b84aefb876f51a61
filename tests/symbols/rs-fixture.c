#include "rs-fixture.h"

#include <dlfcn.h>

void
rs_fixture_run (const char *script)
{
  g_autofree char *whole = g_strconcat ("cd \"$0\"; SRC=$1; ", script, NULL);
  g_auto (RsTestRun) run =
      rs_test_run ((const char *[]){ "/bin/sh", "-ec", whole, rs_test_scratch_path ("."), FIXTURES, NULL });

  if (run.status != 0)
    g_error ("%s: %s", script, run.err);
}

gboolean
rs_fixture_skip_without (const char *tool)
{
  g_autofree char *path = g_find_program_in_path (tool);

  if (path == NULL)
    g_test_skip_printf ("%s is not installed", tool);
  return path == NULL;
}

guint64
rs_fixture_find_place (const char *library, const char *function)
{
  void *handle = dlopen (rs_test_scratch_path (library), RTLD_NOW);
  char *(*call) (void) = dlsym (handle, function);
  guint64 address;
  Dl_info info;

  g_assert_nonnull (call);
  g_assert_true (dladdr (call, &info));
  address = call () - (char *) info.dli_fbase - 1;
  dlclose (handle);
  return address;
}

char *
rs_fixture_format_stack (const RsProfile *profile, RsStackIndex stack)
{
  GString *text = g_string_new (NULL);

  for (; stack != RS_NONE; stack = profile->stacks.prefix[stack])
    {
      guint32 line = profile->frames.line[profile->stacks.frame[stack]];
      g_autofree char *suffix = line > 0 ? g_strdup_printf (":%u", line) : g_strdup ("");

      if (text->len > 0)
        g_string_prepend_c (text, ';');
      g_string_prepend (text, suffix);
      g_string_prepend (text, rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)));
    }
  return g_string_free (text, FALSE);
}

void
rs_fixture_read_maps (RsAddressSpace *space, gint64 time_ns)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/maps", rs_address_space_get_pid (space));
  g_autofree char *text = NULL;
  gsize length;

  g_assert_true (g_file_get_contents (path, &text, &length, NULL));
  rs_address_space_parse_maps (space, text, length, time_ns);
}
