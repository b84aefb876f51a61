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

int
main (int argc, char **argv)
{
  g_autofree RsFuncIndex *func = NULL;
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
  func = rs_profile_find_func_keys (rs_document_get_profile (rs_test_get_document (window)),
                                    &(RsFuncKey){ argv[2], "", "" }, 1);

  start_us = g_get_monotonic_time ();
  rs_document_set_source (rs_test_get_document (window), *func);
  rs_test_await (has_code (window));
  rs_test_await_frame (window);
  printf ("%.1f\n", (g_get_monotonic_time () - start_us) / 1000.0);
  rs_test_settle (window);
  printf ("%.1f\n", (g_get_monotonic_time () - start_us) / 1000.0);
  return 0;
}
