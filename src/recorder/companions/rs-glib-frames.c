/* GTK's frames, from emission hooks on its frame clock. GTK's own Sysprof marks would need a descriptor and a
 * variable in the program, and make GTK take other paths. A phase lasts until the next begins. */
#include "recorder/companions/rs-glib.h"
#include "recorder/include/ringside.h"

#include <dlfcn.h>
#include <glib-object.h>

/* GObject is not linked, since not every program that has GLib has it. */
#define LOADED(name) ((__typeof__ (&name)) dlsym (gtk, #name))

GType gdk_frame_clock_get_type (void);

static const struct
{
  const char *signal, *name;
} phases[] = {
  { "before-paint" }, { "update", "Update" }, { "layout", "Layout" }, { "paint", "Paint" }, { "after-paint" },
};

static __thread RingsideMarker frame, phase;

static RingsideMarker
begin (const char *name)
{
  return (RingsideMarker){ ringside_name (name, RINGSIDE_CATEGORY ("GTK", RINGSIDE_GREEN)), 0,
                           RINGSIDE_INTERVAL, ringside_now () };
}

static void
end (RingsideMarker *marker)
{
  if (marker->name != 0)
    ringside_marker (marker, NULL, 0);
  marker->name = 0;
}

void
rs_frame_clock_end_dispatch (void)
{
  end (&phase);
  end (&frame);
}

static gboolean
on_phase (GSignalInvocationHint *hint, guint n_values, const GValue *values, gpointer index)
{
  end (&phase);
  if (!ringside_wants_automatic_markers_ ())
    return TRUE;
  if (frame.name == 0)
    frame = begin ("Frame");
  if (phases[GPOINTER_TO_SIZE (index)].name != NULL)
    phase = begin (phases[GPOINTER_TO_SIZE (index)].name);
  return TRUE;
}

static gpointer
add_hooks (gpointer unused)
{
  void *gtk =
      dlopen ("libgtk-4.so.1", RTLD_LAZY | RTLD_NOLOAD) ?: dlopen ("libgdk-3.so.0", RTLD_LAZY | RTLD_NOLOAD);
  GType type = gtk != NULL ? LOADED (gdk_frame_clock_get_type) () : 0;

  if (type == 0)
    {
      dlerror ();
      return NULL;
    }
  LOADED (g_type_class_ref) (type);
  for (gsize i = 0; i < G_N_ELEMENTS (phases); i++)
    {
      guint signal = LOADED (g_signal_lookup) (phases[i].signal, type);

      if (signal != 0)
        LOADED (g_signal_add_emission_hook) (signal, 0, on_phase, GSIZE_TO_POINTER (i), NULL);
    }
  return NULL;
}

void
rs_frame_clock_watch (void)
{
  static GOnce once = G_ONCE_INIT;

  g_once (&once, add_hooks, NULL);
}
