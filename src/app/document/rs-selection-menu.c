#include "app/document/rs-selection-menu.h"

#include <glib/gi18n.h>

#include "app/document/rs-wakers.h"
#include "model/markers/rs-recorded-names.h"
#include "model/profile/rs-short-names.h"

#define MENU_KEY "rs-menu"
#define MAX_ITEM_CHARS 70
#define MAX_SUBJECT_CHARS 28

static const struct
{
  const char *key;
  const char *command;
  const char *chip;
} transform_words[RS_N_TRANSFORMS] = {
  [RS_TRANSFORM_FOCUS_FUNCTION] = { "f", N_ ("Focus on Function"), N_ ("Focus") },
  [RS_TRANSFORM_FOCUS_SUBTREE] = { "<Shift>f", N_ ("Focus on This Subtree"), N_ ("Subtree") },
  [RS_TRANSFORM_FOCUS_SELF] = { "<Shift>s", N_ ("Focus on Self Time"), N_ ("Self") },
  [RS_TRANSFORM_MERGE_FUNCTION] = { "m", N_ ("Merge Function Into Callers"), N_ ("Merge") },
  [RS_TRANSFORM_MERGE_NODE] = { "<Shift>m", N_ ("Merge This Node Only"), N_ ("Merge node") },
  [RS_TRANSFORM_COLLAPSE_FUNCTION] = { "c", N_ ("Collapse Function"), N_ ("Collapse") },
  [RS_TRANSFORM_COLLAPSE_LIBRARY] = { "<Shift>c", N_ ("Collapse Library"), N_ ("Library") },
  [RS_TRANSFORM_COLLAPSE_RECURSION] = { "r", N_ ("Collapse Recursion"), N_ ("Recursion") },
  [RS_TRANSFORM_COLLAPSE_DIRECT_RECURSION] = { "<Shift>r", N_ ("Collapse Direct Recursion"),
                                               N_ ("Direct recursion") },
  [RS_TRANSFORM_DROP_FUNCTION] = { "d", N_ ("Drop Samples With Function"), N_ ("Drop") },
  [RS_TRANSFORM_FOCUS_CATEGORY] = { "g", N_ ("Focus on Category"), N_ ("Category") },
};

const char *
rs_transform_get_key (RsTransformKind kind)
{
  return transform_words[kind].key;
}

static char *
dup_subject (const RsTransform *transform, const RsCallPaths *paths)
{
  const RsProfile *profile = paths->profile;
  RsFunc func;

  if (transform->kind == RS_TRANSFORM_FOCUS_CATEGORY)
    return g_strdup (rs_profile_get_category_title (profile, transform->category));
  if (transform->func >= paths->n_funcs)
    return g_strdup ("…");

  func = rs_call_paths_get_func (paths, transform->func);
  if (transform->kind == RS_TRANSFORM_COLLAPSE_LIBRARY)
    return g_path_get_basename (
        rs_profile_get_string (profile, func.lib != RS_NONE ? profile->libs.name[func.lib] : func.file));

  return rs_shorten_name (rs_profile_get_string (profile, func.name), MAX_SUBJECT_CHARS);
}

char *
rs_transform_dup_label (const RsTransform *transform, const RsCallPaths *paths)
{
  g_autofree char *subject = dup_subject (transform, paths);

  /* Translators: a transform and what it applies to, as in "Focus: parse". */
  return g_strdup_printf (C_ ("chip", "%s: %s"), _ (transform_words[transform->kind].chip), subject);
}

void
rs_menu_add (GMenu *menu, const char *label, const char *action, const char *key)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, action);

  if (key != NULL)
    g_menu_item_set_attribute (item, "accel", "s", key);
  g_menu_append_item (menu, item);
}

void
rs_menu_add_text (GMenu *menu, const char *text, const char *action, GVariant *target)
{
  g_autoptr (GString) label = g_string_new (text);
  g_autoptr (GMenuItem) item = NULL;

  if (g_utf8_strlen (text, -1) > MAX_ITEM_CHARS)
    g_string_append (g_string_truncate (label, g_utf8_offset_to_pointer (text, MAX_ITEM_CHARS) - text), "…");
  g_string_replace (label, "_", "__", 0);
  item = g_menu_item_new (label->str, NULL);
  g_menu_item_set_action_and_target_value (item, action, target);
  g_menu_append_item (menu, item);
}

GMenuModel *
rs_transform_menu_new (void)
{
  GMenu *menu = g_menu_new ();

  for (RsTransformKind kind = 0; kind < RS_N_TRANSFORMS; kind++)
    {
      g_autofree char *action = g_strconcat ("doc.", rs_transform_names[kind], NULL);

      rs_menu_add (menu, _ (transform_words[kind].command), action, transform_words[kind].key);
    }
  return G_MENU_MODEL (menu);
}

GMenuModel *
rs_note_menu_new (void)
{
  GMenu *menu = g_menu_new ();

  rs_menu_add (menu, _ ("Add Note…"), "doc.add-note", "n");
  rs_menu_add (menu, _ ("Edit Note…"), "doc.edit-note", "<Shift>n");
  rs_menu_add (menu, _ ("Remove Note"), "doc.remove-note", "<Control>Delete");
  return G_MENU_MODEL (menu);
}

GMenuModel *
rs_selection_menu_new (RsDocument *document)
{
  RsSelection selection = rs_document_get_selection (document);
  g_autoptr (GMenu) general = g_menu_new ();
  GMenu *menu = g_menu_new ();

  if (rs_selection_is_event (&selection))
    rs_menu_add (general, _ ("Use as Range"), "doc.selection-to-range", "t");
  if (rs_document_get_wait (document).thread != RS_NONE)
    rs_menu_add (general, _ ("Go to the Waker"), "doc.waker(1)", "k");
  if (selection.func != RS_NONE)
    {
      g_autoptr (GMenuModel) transforms = rs_transform_menu_new ();
      g_autoptr (GMenuItem) trace = g_menu_item_new (_ ("Run Again and Trace This"), "win.trace-selection");

      g_menu_item_set_attribute (trace, "hidden-when", "s", "action-disabled");
      g_menu_append_section (menu, NULL, transforms);
      rs_menu_add (general, _ ("Show Source"), "doc.show-source", "Return");
      g_menu_append_item (general, trace);
    }
  if (rs_document_get_chosen_note (document) != RS_NONE)
    rs_menu_add (general, _ ("Edit Note…"), "doc.edit-note", "<Shift>n");
  else
    rs_menu_add (general, _ ("Add Note…"), "doc.add-note", "n");
  rs_menu_add (general, _ ("Search for Name"), "doc.search-selection", "<Control>e");
  rs_menu_add (general, _ ("Copy"), "doc.copy", "<Control>c");
  rs_menu_add (general, _ ("Copy Name"), "doc.copy-name", "<Control><Shift>c");
  rs_menu_add (general, _ ("Details"), "doc.details", "F9");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (general));
  return G_MENU_MODEL (menu);
}

/* A closed menu stays until here, as its item is activated only after it has closed. */
static void
remove_menu (GtkWidget *widget)
{
  GtkWidget *popover = g_object_steal_data (G_OBJECT (widget), MENU_KEY);

  g_signal_handlers_disconnect_by_func (widget, remove_menu, NULL);
  if (popover == NULL)
    return;

  /* GTK 4.8 would hold on to the menu until the next frame, which a closing window does not have. */
  if (gtk_widget_get_state_flags (popover) & GTK_STATE_FLAG_FOCUS_WITHIN)
    gtk_root_set_focus (gtk_widget_get_root (widget), NULL);
  gtk_widget_unparent (popover);
}

void
rs_reset_gestures (GtkWidget *widget)
{
  g_autoptr (GListModel) controllers = gtk_widget_observe_controllers (widget);

  for (guint i = 0; i < g_list_model_get_n_items (controllers); i++)
    {
      g_autoptr (GtkEventController) controller = g_list_model_get_item (controllers, i);

      if (GTK_IS_GESTURE (controller))
        gtk_event_controller_reset (controller);
    }
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    rs_reset_gestures (child);
}

void
rs_popup_menu_at (GtkWidget *widget, GMenuModel *menu, double x, double y)
{
  GtkWidget *popover = gtk_popover_menu_new_from_model (menu);

  rs_reset_gestures (widget);
  remove_menu (widget);
  g_object_set_data (G_OBJECT (widget), MENU_KEY, popover);
  g_signal_connect (widget, "unrealize", G_CALLBACK (remove_menu), NULL);
  gtk_widget_set_parent (popover, widget);
  /* Beside the pointer, a long menu slides up until it fits. Below it, the menu would be cut short. */
  gtk_popover_set_position (GTK_POPOVER (popover), GTK_POS_RIGHT);
  gtk_widget_set_valign (popover, GTK_ALIGN_START);
  gtk_popover_set_has_arrow (GTK_POPOVER (popover), FALSE);
  gtk_popover_set_pointing_to (GTK_POPOVER (popover), &(GdkRectangle){ x, y, 1, 1 });
  gtk_popover_popup (GTK_POPOVER (popover));
}

void
rs_close_popovers (GtkWidget *widget)
{
  if (GTK_IS_POPOVER (widget))
    gtk_popover_popdown (GTK_POPOVER (widget));
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_mapped (child))
      rs_close_popovers (child);
}
