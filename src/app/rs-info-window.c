#include "app/rs-info-window.h"

#include <glib/gi18n.h>

#include "model/base/rs-json-tree.h"
#include "model/base/rs-units.h"

#define MAX_ROWS 50
#define MAX_VALUE_BYTES 2000
#define META_PREFIX "meta."

typedef struct
{
  AdwPreferencesPage *page;
  const char *title;
  AdwPreferencesGroup *group; /* Made for the first row. */
  guint n_rows;
} Section;

static void
add_row (Section *section, const char *label, const char *value)
{
  GtkWidget *box, *value_label;

  if (value == NULL || *value == '\0' || section->n_rows++ >= MAX_ROWS)
    return;
  if (section->group == NULL)
    {
      section->group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "title", section->title, NULL);
      adw_preferences_page_add (section->page, section->group);
    }

  box = g_object_new (GTK_TYPE_BOX, "spacing", 18, "css-classes", (const char *[]){ "fact", NULL }, NULL);
  value_label =
      g_object_new (GTK_TYPE_LABEL, "label", value, "selectable", TRUE, "wrap", TRUE, "wrap-mode",
                    PANGO_WRAP_WORD_CHAR, "hexpand", TRUE, "xalign", label != NULL ? 1.0 : 0.0, NULL);
  if (label != NULL)
    gtk_box_append (GTK_BOX (box), g_object_new (GTK_TYPE_LABEL, "label", label, "valign", GTK_ALIGN_START,
                                                 "css-classes", (const char *[]){ "dim-label", NULL }, NULL));
  gtk_box_append (GTK_BOX (box), value_label);
  adw_preferences_group_add (
      section->group, g_object_new (ADW_TYPE_PREFERENCES_ROW, "child", box, "activatable", FALSE, NULL));
}

static void
add_count (Section *section, const char *label, guint64 count)
{
  if (count > 0)
    add_row (section, label, rs_format_count (count).text);
}

static void
add_warnings (Section *section, const RsProfile *profile)
{
  add_count (section, _ ("Lost records"), profile->meta.lost_records);
  for (guint32 row = 0; row < profile->warnings.rows.length; row++)
    add_row (section, NULL, rs_profile_translate (profile, profile->warnings.text[row]));
}

static void
add_origin (Section *section, const RsProfile *profile, const char *path)
{
  RsRange range = rs_profile_get_range (profile);
  g_autofree char *file = path != NULL ? g_filename_display_name (path) : NULL;
  gboolean is_dated = profile->meta.start_time_ms > 1e11 && profile->meta.start_time_ms < 1e14;
  g_autoptr (GDateTime) start =
      is_dated ? g_date_time_new_from_unix_local ((gint64) (profile->meta.start_time_ms / 1000)
                                                  + range.start_ns / RS_NS_PER_S)
               : NULL;
  g_autofree char *date = start != NULL ? g_date_time_format (start, "%c") : NULL;

  add_row (section, _ ("File"), file);
  add_row (section, _ ("Program"), rs_profile_get_string (profile, profile->meta.product));
  if (profile->n_processes > 0)
    add_row (section, _ ("Command"), rs_profile_get_string (profile, profile->processes[0]->command_line));
  add_row (section, _ ("Format"), rs_profile_get_string (profile, profile->meta.imported_from));
  add_row (section, _ ("Recorded"), date);
  if (profile->meta.flags & RS_PROFILE_UNTIMED)
    return;
  add_row (section, _ ("Duration"), rs_format_duration (range.end_ns - range.start_ns).text);
  if (profile->meta.interval_ns > 0)
    add_row (section, _ ("Sampling interval"), rs_format_duration (profile->meta.interval_ns).text);
}

static void
add_contents (Section *section, const RsProfile *profile)
{
  guint64 n_samples = 0, n_markers = 0, n_spans = 0, n_allocations = 0;

  for (RsThreadIndex index = 0; index < profile->n_threads; index++)
    {
      const RsThread *thread = profile->threads[index];

      n_samples += rs_thread_count_samples (thread);
      n_markers += thread->markers.rows.length;
      n_allocations += thread->allocations.rows.length;
      for (guint32 depth = 0; depth < thread->n_levels; depth++)
        n_spans += thread->levels[depth].spans.rows.length;
    }
  add_count (section, _ ("Processes"), profile->n_processes);
  add_count (section, _ ("Threads"), profile->n_threads);
  add_count (section, _ ("Samples"), n_samples);
  add_count (section, _ ("Markers"), n_markers);
  add_count (section, _ ("Spans"), n_spans);
  add_count (section, _ ("Allocations"), n_allocations);
  add_count (section, _ ("Counters"), profile->n_counters);
  add_count (section, _ ("Libraries"), profile->libs.rows.length);
}

/* The file's own metadata, as far as it is single values. */
static void
add_properties (Section *section, const RsProfile *profile)
{
  for (guint32 row = 0; row < profile->properties.rows.length && section->n_rows < MAX_ROWS; row++)
    {
      const char *key = rs_profile_get_string (profile, profile->properties.key[row]);
      const char *json = rs_profile_get_string (profile, profile->properties.json[row]);
      g_autoptr (JsonNode) node = NULL;

      if (!g_str_has_prefix (key, META_PREFIX) || strlen (key) > 40 || strlen (json) > MAX_VALUE_BYTES
          || *json == '{' || *json == '[')
        continue;
      node = rs_json_to_tree (json);
      if (node != NULL && JSON_NODE_HOLDS_VALUE (node))
        add_row (section, key + strlen (META_PREFIX),
                 json_node_get_value_type (node) == G_TYPE_STRING ? json_node_get_string (node) : json);
    }
}

GtkWindow *
rs_info_window_new (const RsProfile *profile, const char *path)
{
  AdwPreferencesPage *page = ADW_PREFERENCES_PAGE (adw_preferences_page_new ());
  GtkBox *content = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 0));
  /* Not an AdwPreferencesWindow, which never frees its groups in libadwaita 1.2. */
  GtkWindow *window =
      g_object_new (ADW_TYPE_WINDOW, "title", _ ("Profile Information"), "content", content, "default-width",
                    640, "default-height", 576, "modal", TRUE, "destroy-with-parent", TRUE, NULL);
  GtkEventController *keys = gtk_shortcut_controller_new ();

  add_warnings (&(Section){ page, _ ("Warnings") }, profile);
  add_origin (&(Section){ page, _ ("Origin") }, profile, path);
  add_contents (&(Section){ page, _ ("Contents") }, rs_profile_get_source (profile));
  add_properties (&(Section){ page, _ ("Metadata") }, profile);
  gtk_widget_set_vexpand (GTK_WIDGET (page), TRUE);
  gtk_box_append (content, adw_header_bar_new ());
  gtk_box_append (content, GTK_WIDGET (page));
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0), gtk_named_action_new ("window.close")));
  gtk_widget_add_controller (GTK_WIDGET (window), keys);
  return window;
}
