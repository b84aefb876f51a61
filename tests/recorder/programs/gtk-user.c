/* Knows nothing of Ringside: shows a window for three frames. */
#include <gtk/gtk.h>

static gboolean
on_tick (GtkWidget *label, GdkFrameClock *clock, gpointer n_frames)
{
  gtk_label_set_text (GTK_LABEL (label), ++*(int *) n_frames % 2 != 0 ? "odd" : "even");
  return G_SOURCE_CONTINUE;
}

int
main (void)
{
  GtkWidget *window, *label;
  int n_frames = 0;

  gtk_init ();
  window = gtk_window_new ();
  label = gtk_label_new (NULL);
  gtk_window_set_child (GTK_WINDOW (window), label);
  gtk_widget_add_tick_callback (label, on_tick, &n_frames, NULL);
  gtk_window_present (GTK_WINDOW (window));
  while (n_frames < 3)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
