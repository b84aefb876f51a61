#include "app/timeline/rs-track-chooser.h"

#include <glib/gi18n.h>

#include "app/timeline/rs-track-list.h"

#define MAX_LISTED 100

struct _RsTrackChooser
{
  RsView parent_instance;

  GtkMenuButton *button;
  GtkLabel *label;
  GtkEditable *search;
  GtkBox *checks;
  GtkLabel *more;
  RsTrackList *list;
};

G_DEFINE_FINAL_TYPE (RsTrackChooser, rs_track_chooser, RS_TYPE_VIEW)

static char *
dup_title (const RsTrack *track, const RsProfile *profile)
{
  g_autofree char *caption = rs_track_dup_caption (track, profile);

  return *caption != '\0' ? g_strdup_printf ("%s · %s", track->name, caption) : g_strdup (track->name);
}

/* A pool's members are listed only when they are searched for. */
static GPtrArray *
list_matches (RsTrackChooser *self)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));
  GPtrArray *tracks = rs_profile_get_tracks (profile)->tracks;
  g_autofree char *search = g_utf8_casefold (gtk_editable_get_text (self->search), -1);
  GPtrArray *matches = g_ptr_array_new ();

  for (guint i = 0; i < tracks->len; i++)
    {
      const RsTrack *track = tracks->pdata[i];
      g_autofree char *title = dup_title (track, profile);
      g_autofree char *folded = g_utf8_casefold (title, -1);

      if (*search != '\0' ? strstr (folded, search) != NULL : track->pool == NULL)
        g_ptr_array_add (matches, (gpointer) track);
    }
  return matches;
}

static void
on_toggled (GtkCheckButton *check, RsTrackChooser *self)
{
  guint64 key = GPOINTER_TO_SIZE (g_object_get_data (G_OBJECT (check), "key"));
  const RsTrack *track = rs_track_list_find (self->list, key);

  if (track != NULL)
    rs_track_list_set_hidden (self->list, track, !gtk_check_button_get_active (check));
}

static GtkWidget *
new_check (RsTrackChooser *self, const RsTrack *track)
{
  g_autofree char *title = dup_title (track, rs_document_get_profile (rs_view_get_document (self)));
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_END, "max-width-chars", 40, NULL);
  GtkWidget *check =
      g_object_new (GTK_TYPE_CHECK_BUTTON, "child", label, "margin-start", track->leads ? 0 : 18, "active",
                    rs_track_list_has_row (self->list, track), NULL);

  if (track->leads)
    gtk_widget_add_css_class (label, "heading");
  g_object_set_data (G_OBJECT (check), "key", GSIZE_TO_POINTER (track->key));
  g_signal_connect (check, "toggled", G_CALLBACK (on_toggled), self);
  return check;
}

static void
fill (RsTrackChooser *self)
{
  g_autoptr (GPtrArray) matches = list_matches (self);
  guint n_more = matches->len - MIN (matches->len, MAX_LISTED);
  g_autofree char *more = g_strdup_printf (
      ngettext ("Search to reach %u more track", "Search to reach %u more tracks", n_more), n_more);

  rs_box_remove_all (self->checks);
  for (guint i = 0; i < matches->len - n_more; i++)
    gtk_box_append (self->checks, new_check (self, matches->pdata[i]));
  gtk_label_set_text (self->more, matches->len == 0 ? _ ("No track has such a name") : more);
  gtk_widget_set_visible (GTK_WIDGET (self->more), n_more > 0 || matches->len == 0);
}

static void
on_action (GtkWidget *widget, const char *action, GVariant *parameter)
{
  RsTrackChooser *self = RS_TRACK_CHOOSER (widget);
  g_autoptr (GPtrArray) matches = list_matches (self);

  if (g_str_equal (action, "tracks.reset"))
    rs_track_list_reset (self->list);
  else
    rs_track_list_set_all_hidden (self->list, matches, g_str_equal (action, "tracks.hide"));
  fill (self);
}

static void
on_rows_changed (RsTrackChooser *self)
{
  guint n_hidden = rs_track_list_count_hidden (self->list);
  g_autofree char *text = g_strdup_printf (ngettext ("%u hidden", "%u hidden", n_hidden), n_hidden);

  if (n_hidden == 0)
    gtk_label_set_text (self->label, _ ("Tracks"));
  else
    gtk_label_set_text (self->label, text);
}

static void
rs_track_chooser_constructed (GObject *object)
{
  RsTrackChooser *self = RS_TRACK_CHOOSER (object);

  G_OBJECT_CLASS (rs_track_chooser_parent_class)->constructed (object);

  self->list = rs_track_list_get (rs_view_get_document (self));
  g_signal_connect_object (self->list, "changed", G_CALLBACK (on_rows_changed), self, G_CONNECT_SWAPPED);
  on_rows_changed (self);
}

static void
rs_track_chooser_class_init (RsTrackChooserClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_track_chooser_constructed;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-track-chooser.ui");
  gtk_widget_class_bind_template_child (widget_class, RsTrackChooser, button);
  gtk_widget_class_bind_template_child (widget_class, RsTrackChooser, label);
  gtk_widget_class_bind_template_child (widget_class, RsTrackChooser, search);
  gtk_widget_class_bind_template_child (widget_class, RsTrackChooser, checks);
  gtk_widget_class_bind_template_child (widget_class, RsTrackChooser, more);
  gtk_widget_class_bind_template_callback (widget_class, fill);
  gtk_widget_class_bind_template_callback (widget_class, gtk_menu_button_popdown);
  gtk_widget_class_install_action (widget_class, "tracks.show", NULL, on_action);
  gtk_widget_class_install_action (widget_class, "tracks.hide", NULL, on_action);
  gtk_widget_class_install_action (widget_class, "tracks.reset", NULL, on_action);
}

static void
rs_track_chooser_init (RsTrackChooser *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
rs_track_chooser_popup (RsTrackChooser *self)
{
  gtk_menu_button_popup (self->button);
}
