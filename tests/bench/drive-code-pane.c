/* drive-code-pane FILE FUNCTION: opens a function in the real window, and prints the milliseconds until its
 * instructions are painted, and until their lines and the source are too. */
#include <stdio.h>

#include "app/stacks/rs-instruction-view.h"
#include "rs-test-window.h"

static gboolean
has_code (RsWindow *window)
{
  RsInstructionView *view = rs_test_find (window, RS_TYPE_INSTRUCTION_VIEW);

  return view != NULL && rs_instruction_view_has_code (view);
}

/* An earlier one of that name only stood in for it while the debug data was read. */
static RsFuncIndex
find_last_func (const RsProfile *profile, const char *name)
{
  for (RsFuncIndex func = profile->funcs.rows.length; func-- > 0;)
    if (g_str_equal (rs_profile_get_func_name (profile, func), name))
      return func;
  g_error ("No function %s", name);
}

int
main (int argc, char **argv)
{
  RsFuncIndex func;
  RsWindow *window;
  gint64 start_us;

  if (argc != 3)
    g_error ("Usage: drive-code-pane FILE FUNCTION");
  rs_test_app_start ();
  window = rs_test_window_new ();
  rs_test_window_resize (window, 1600, 900);
  rs_window_open (window, argv[1]);
  rs_test_settle (window);
  rs_test_show_page (window, "functions");
  func = find_last_func (rs_document_get_profile (rs_test_get_document (window)), argv[2]);

  start_us = g_get_monotonic_time ();
  rs_document_set_source (rs_test_get_document (window), func);
  rs_test_await (has_code (window));
  rs_test_await_frame (window);
  printf ("%.1f\n", (g_get_monotonic_time () - start_us) / 1000.0);
  rs_test_settle (window);
  printf ("%.1f\n", (g_get_monotonic_time () - start_us) / 1000.0);
  return 0;
}
