/* Clicks, types and drags at random while profiles load, record and close. A crash, a warning, or a document
 * that outlives its window fails it. RINGSIDE_STRESS_SEED and RINGSIDE_STRESS_ROUNDS make other and longer
 * runs. */
#include <malloc.h>

#include "app/document/rs-selection-menu.h"
#include "formats/rs-save.h"
#include "rs-test-profiles.h"
#include "rs-test-window.h"

#define STEPS_PER_ROUND 30
#define MAX_GROWTH_PER_ROUND (64 << 10)
#define WARM_ROUNDS 15
#define LAST_ROUNDS 4

/* None of these leads to the start page, where typing would run a command. */
static const char *const keys[] = {
  "alt+1",
  "alt+2",
  "alt+3",
  "alt+4",
  "alt+5",
  "alt+6",
  "alt+7",
  "alt+8",
  "k",
  "k k",
  "K",
  "ctrl+Next",
  "f",
  "F",
  "S",
  "m",
  "M",
  "c",
  "C",
  "r",
  "R",
  "d",
  "g",
  "i",
  "w",
  "z",
  "Z",
  "t",
  "p",
  "plus",
  "minus",
  "0",
  "Up",
  "Down",
  "Left",
  "Right",
  "Down Down Right",
  "Home",
  "End",
  "Next",
  "asterisk",
  "comma",
  "period",
  "bracketright",
  "Return",
  "Escape",
  "BackSpace",
  "Delete",
  "space",
  "F9",
  "F7",
  "alt+Left",
  "alt+Right",
  "alt+Up",
  "ctrl+a",
  "ctrl+c",
  "ctrl+e",
  "ctrl+g",
  "ctrl+shift+f",
  "ctrl+f 1 Return",
  "ctrl+f f u n comma 2 Return",
  "ctrl+t",
  "ctrl+i",
  "ctrl+m",
  "ctrl+p",
  "Menu",
};

static GRand *random_source;

static guint
get_setting (const char *name, guint fallback)
{
  return g_getenv (name) != NULL ? g_ascii_strtoull (g_getenv (name), NULL, 10) : fallback;
}

static int
pick (int n_choices)
{
  return g_rand_int_range (random_source, 0, n_choices);
}

/* Menus and dialogs are opened, but nothing in them is chosen: that could open files or reach the network. */
static void
close_menus_and_dialogs (RsWindow *window)
{
  g_autolist (GtkWindow) windows = gtk_window_list_toplevels ();

  for (GList *link = windows; link != NULL; link = link->next)
    g_object_ref (link->data);
  for (GList *link = windows; link != NULL; link = link->next)
    if (link->data != window && gtk_widget_get_visible (link->data))
      gtk_window_close (link->data);
  rs_close_popovers (GTK_WIDGET (window));
  rs_test_await_frame (window);
}

static void
take_step (RsWindow *window)
{
  static const char *const held[] = { NULL, NULL, NULL, "ctrl", "shift" };
  gpointer area = rs_window_get_workspace (window);
  int width = area != NULL ? gtk_widget_get_width (area) : 0,
      height = area != NULL ? gtk_widget_get_height (area) : 0;
  int kind = pick (10), x = pick (MAX (width, 1)), y = pick (MAX (height, 1));
  const char *modifier = held[pick (G_N_ELEMENTS (held))];

  if (width == 0)
    rs_test_hover (window, 300, 300);
  else if (kind < 4)
    rs_test_press (window, keys[pick (G_N_ELEMENTS (keys))]);
  else if (kind < 7)
    rs_test_click (area, x, y, 1, 1 + (pick (4) == 0), modifier);
  else if (kind == 7)
    rs_test_click (area, x, y, 3 + pick (3), 1, modifier);
  else
    rs_test_drag (area, x, kind == 8 ? 40 + y % 100 : y, pick (width), pick (height), modifier);
  close_menus_and_dialogs (window);
}

static void
open_something (RsWindow *window, guint round)
{
  const char *path = rs_test_app_path ("stress.ringside");
  g_autoptr (RsProfile) profile = NULL;

  if (round % 3 == 2)
    {
      rs_window_record (
          window, rs_run_config_new (
                      (const char *[]){ "run", g_test_get_filename (G_TEST_BUILT, "app", "talker", NULL),
                                        "/never", NULL },
                      FALSE, NULL));
      return;
    }
  profile = rs_test_profile_generate (&(RsTestShape){ .seed = pick (G_MAXINT32),
                                                      .n_threads = 1 + pick (12),
                                                      .n_funcs = 5 + pick (200),
                                                      .n_stacks = 10 + pick (3000),
                                                      .max_depth = 2 + pick (60),
                                                      .n_samples = pick (30000),
                                                      .n_markers = pick (2) * pick (8000),
                                                      .n_spans = pick (2) * pick (8000),
                                                      .n_allocations = pick (500) });
  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ 0 }, NULL));
  rs_window_open (window, path);
}

static void
play_round (guint round)
{
  RsWindow *window = rs_test_window_new ();
  RsDocument *document = NULL;
  guint n_steps = pick (6) == 0 ? pick (3) : STEPS_PER_ROUND;

  open_something (window, round);
  rs_test_set_hurried (TRUE);
  for (guint step = 0; step < n_steps; step++)
    take_step (window);
  rs_test_set_hurried (FALSE);

  if (rs_window_is_recording (window))
    {
      rs_test_activate (window, "win.stop");
      rs_test_await (!rs_window_is_recording (window));
    }
  if (rs_window_get_workspace (window) != NULL)
    g_set_weak_pointer (&document, rs_test_get_document (window));
  gtk_window_destroy (GTK_WINDOW (window));
  rs_test_await (document == NULL);
}

/* AddressSanitizer has a heap of its own, of which mallinfo2 () knows nothing. */
size_t __sanitizer_get_current_allocated_bytes (void) __attribute__ ((weak));

static gint64
get_heap_size (void)
{
  struct mallinfo2 heap = mallinfo2 ();

  if (__sanitizer_get_current_allocated_bytes != NULL)
    return __sanitizer_get_current_allocated_bytes ();
  return heap.uordblks + heap.hblkhd;
}

static void
test_stress (void)
{
  guint seed = get_setting ("RINGSIDE_STRESS_SEED", 1), n_rounds = get_setting ("RINGSIDE_STRESS_ROUNDS", 3);
  G_GNUC_UNUSED g_autoptr (GRand) source = random_source = g_rand_new_with_seed (seed);
  gint64 warm_size = 0, last_size = G_MAXINT64;

  for (guint round = 0; round < n_rounds; round++)
    {
      play_round (round);
      g_test_message ("Seed %u, round %u: %" G_GINT64_FORMAT " kB on the heap", seed, round,
                      get_heap_size () / 1000);
      if (round == WARM_ROUNDS)
        warm_size = get_heap_size ();
      /* A worker may still be freeing what its round left, so the least of a few counts. */
      if (round + LAST_ROUNDS >= n_rounds)
        last_size = MIN (last_size, get_heap_size ());
    }
  /* The toolkit's caches fill at first. */
  if (n_rounds >= 2 * WARM_ROUNDS)
    g_assert_cmpint (last_size - warm_size, <=, (gint64) (n_rounds - WARM_ROUNDS) * MAX_GROWTH_PER_ROUND);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/stress/random-input", test_stress);
  return g_test_run ();
}
