/* Every command on a document, as the actions of the group "doc", and their keys. */
#include "app/workspace/rs-workspace-private.h"

#include "app/chart/rs-chart.h"
#include "app/document/rs-selection-menu.h"
#include "app/document/rs-wakers.h"
#include "app/widgets/rs-tip-layer.h"
#include "app/workspace/rs-page-tabs.h"
#include "model/markers/rs-marker-text.h"

static const struct
{
  const char *keys;
  const char *action;
} shortcuts[] = {
  { "<Alt>Left|<Control>z|Back", "back" },
  { "<Alt>Right|<Control><Shift>z|Forward", "forward" },
  { "z", "commit-range" },
  { "<Shift>z", "leave-range" },
  { "t", "selection-to-range" },
  { "k", "waker(1)" },
  { "<Shift>k", "waker(-1)" },
  { "plus|equal|KP_Add|<Control>plus|<Control>equal", "zoom(1)" },
  { "minus|KP_Subtract|<Control>minus", "zoom(-1)" },
  { "0|KP_0|<Control>0", "zoom(0)" },
  { "i", "invert" },
  { "w", "next-weight" },
  { "BackSpace", "remove-transform(-1)" },
  { "slash|<Control>f", "search" },
  { "<Control>e", "search-selection" },
  { "<Control>g|F3", "step-match(1)" },
  { "<Control><Shift>g|<Shift>F3", "step-match(-1)" },
  { "<Control><Shift>f", "search-filters" },
  { "<Control>c", "copy" },
  { "<Control><Shift>c", "copy-name" },
  { "<Control>a", "all-threads" },
  { "<Control>t", "choose-tracks" },
  { "<Control>Page_Down", "step-page(1)" },
  { "<Control>Page_Up", "step-page(-1)" },
  { "F9", "details" },
  { "F7", "output" },
  { "p", "pin-tooltip" },
  { "n", "add-note" },
  { "<Shift>n", "edit-note" },
  { "<Control>Delete", "remove-note" },
  { "j", "step-note(1)" },
  { "<Shift>j", "step-note(-1)" },
  { "Escape", "escape" },
};

static RsDocument *
get_document (gpointer self)
{
  return rs_view_get_document (self);
}

GSimpleAction *
rs_workspace_find_action (RsWorkspace *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->actions), name));
}

/* ---- History and time ---- */

static void
on_back (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_go_back (get_document (self));
}

static void
on_forward (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_go_forward (get_document (self));
}

/* Without a dragged range, what has been zoomed to. */
static void
on_commit_range (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsRange range;

  if (!rs_document_get_preview (get_document (self), &range))
    range = rs_document_get_viewport (get_document (self));
  rs_document_commit_range (get_document (self), range);
}

static void
on_leave_range (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  guint n_ranges;

  rs_document_get_committed_ranges (get_document (self), &n_ranges);
  rs_document_pop_ranges (get_document (self), MAX (n_ranges, 1) - 1);
}

static void
on_pop_ranges (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_pop_ranges (get_document (self), g_variant_get_int32 (parameter));
}

/* An instant becomes a range around it. */
static void
on_selection_to_range (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsRange range, viewport = rs_document_get_viewport (get_document (self));
  gint64 margin_ns = MAX ((viewport.end_ns - viewport.start_ns) / 100, RS_MIN_VIEWPORT_NS);

  if (!rs_document_get_selection_range (get_document (self), &range))
    return;
  if (range.start_ns == range.end_ns)
    range = (RsRange){ range.start_ns - margin_ns, range.end_ns + margin_ns };
  rs_document_commit_range (get_document (self), range);
}

static void
on_waker (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (!(g_variant_get_int32 (parameter) > 0 ? rs_document_step_to_waker (get_document (self))
                                            : rs_document_step_to_waiter (get_document (self))))
    gtk_widget_error_bell (self);
}

static RsChart *
find_hovered_chart (GtkWidget *widget)
{
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_state_flags (child) & GTK_STATE_FLAG_PRELIGHT)
      return RS_IS_CHART (child) ? RS_CHART (child) : find_hovered_chart (child);
  return NULL;
}

/* The chart under the pointer zooms; failing that the one with the focus, or the timeline. */
static void
on_zoom (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gpointer charts[] = { find_hovered_chart (self), gtk_root_get_focus (gtk_widget_get_root (self)),
                        gtk_scrolled_window_get_child (RS_WORKSPACE (self)->tracks) };

  for (guint i = 0; i < G_N_ELEMENTS (charts); i++)
    if (RS_IS_CHART (charts[i]) && rs_chart_step_zoom (charts[i], g_variant_get_int32 (parameter)))
      return;
}

static void
on_all_threads (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_select_all_threads (get_document (self));
}

static void
on_choose_tracks (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_track_chooser_popup (RS_WORKSPACE (self)->track_chooser);
}

/* ---- Weight and filters ---- */

static void
on_weight (GSimpleAction *action, GVariant *state, gpointer self)
{
  RsDocument *document = get_document (self);
  RsWeight weight =
      rs_profile_find_weight (rs_document_get_profile (document), g_variant_get_string (state, NULL));

  if (weight != RS_NONE)
    rs_document_set_weight (document, weight);
}

static void
on_next_weight (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsDocument *document = get_document (self);
  g_autoptr (GArray) weights = rs_profile_list_weights (rs_document_get_profile (document));
  guint next = 0;

  while (next < weights->len && g_array_index (weights, RsWeight, next) <= rs_document_get_weight (document))
    next++;
  if (weights->len > 0)
    rs_document_set_weight (document, g_array_index (weights, RsWeight, next % weights->len));
}

static void
on_invert (GSimpleAction *action, GVariant *state, gpointer self)
{
  rs_document_set_inverted (get_document (self), g_variant_get_boolean (state));
}

static void
on_frames (GSimpleAction *action, GVariant *state, gpointer self)
{
  rs_document_set_frames (
      get_document (self),
      rs_names_find (rs_frame_filter_names, g_variant_get_string (state, NULL), RS_FRAMES_MIXED));
}

static void
on_transform (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_transform_selection (
      get_document (self), rs_names_find (rs_transform_names, g_action_get_name (G_ACTION (action)), 0));
}

/* A negative position is the last. */
static void
on_remove_transform (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  int position = g_variant_get_int32 (parameter);
  guint n_transforms;

  rs_document_get_transforms (get_document (self), &n_transforms);
  if (n_transforms > 0 && position < (int) n_transforms)
    rs_document_remove_transform (get_document (self), position >= 0 ? (guint) position : n_transforms - 1);
}

static void
on_clear_filters (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_clear_filters (get_document (self));
}

/* ---- Search and clipboard ---- */

static void
on_search (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_navigation_bar_focus_search (RS_WORKSPACE (self)->navigation_bar);
}

static void
on_search_selection (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_autofree char *name = rs_selection_dup_name (get_document (self));

  if (name == NULL)
    return;
  /* Commas separate terms. */
  *strchrnul (name, ',') = '\0';
  rs_document_set_search (get_document (self), name);
}

static void
on_clear_search (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_set_search (get_document (self), "");
}

static void
on_search_filters (GSimpleAction *action, GVariant *state, gpointer self)
{
  rs_document_set_search_filters (get_document (self), g_variant_get_boolean (state));
}

static void
on_step_match (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsView *page = RS_WORKSPACE (self)->page_view;

  if (page != NULL && RS_VIEW_GET_CLASS (page)->step_match != NULL
      && *rs_document_get_search (get_document (self)) != '\0')
    RS_VIEW_GET_CLASS (page)->step_match (page, g_variant_get_int32 (parameter));
}

static char *
dup_text_to_copy (RsWorkspace *self)
{
  RsTipLayer *tips = rs_tip_layer_find (GTK_WIDGET (self));
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (GTK_WIDGET (self)));
  RsSelection selection = rs_document_get_selection (get_document (self));
  g_autofree char *name = NULL, *figures = NULL;
  char *text;

  if (rs_tip_layer_is_pinned (tips))
    return rs_tip_layer_dup_text (tips);
  for (GtkWidget *widget = focus; widget != NULL; widget = gtk_widget_get_parent (widget))
    if (RS_IS_VIEW (widget) && RS_VIEW_GET_CLASS (widget)->copy_text != NULL
        && (text = RS_VIEW_GET_CLASS (widget)->copy_text (RS_VIEW (widget))) != NULL)
      return text;
  if (selection.kind == RS_SELECTION_MARKER)
    return rs_marker_dup_description (rs_document_get_profile (get_document (self)),
                                      (RsMarkerRef){ selection.thread, selection.row });

  name = rs_selection_dup_name (get_document (self));
  figures = rs_selection_dup_figures (get_document (self));
  return name != NULL ? g_strjoin ("\t", name, figures, NULL) : NULL;
}

static void
on_copy (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_autofree char *text = g_str_equal (g_action_get_name (G_ACTION (action)), "copy")
                              ? dup_text_to_copy (self)
                              : rs_selection_dup_name (get_document (self));

  if (text != NULL)
    gdk_clipboard_set_text (gtk_widget_get_clipboard (self), text);
}

/* ---- Pages and panes ---- */

static void
on_page (GSimpleAction *action, GVariant *state, gpointer self)
{
  if (rs_workspace_show_page (self, g_variant_get_string (state, NULL)))
    RS_WORKSPACE (self)->page_was_chosen = TRUE;
}

static void
on_step_page (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWorkspace *self = data;
  int n_pages = 0, step = g_variant_get_int32 (parameter) < 0 ? -1 : 1;

  while (rs_pages[n_pages].name != NULL)
    n_pages++;
  for (int i = 1; self->page != NULL && i < n_pages; i++)
    if (rs_workspace_show_page (self, rs_pages[(self->page - rs_pages + n_pages + i * step) % n_pages].name))
      break;
  self->page_was_chosen = TRUE;
}

/* Counting those that are offered, from 1. */
static void
on_nth_page (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  int place = g_variant_get_int32 (parameter);

  for (const RsPage *page = rs_pages; page->name != NULL; page++)
    if (rs_page_applies (page, rs_document_get_profile (get_document (self))) && --place == 0)
      g_action_group_change_action_state (rs_workspace_get_actions (self), "page",
                                          g_variant_new_string (page->name));
}

static void
on_show_source (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_document_set_source (get_document (self), rs_document_get_selection (get_document (self)).func);
}

static void
on_output (GSimpleAction *action, GVariant *state, gpointer self)
{
  g_simple_action_set_state (action, state);
  gtk_widget_set_visible (RS_WORKSPACE (self)->output, g_variant_get_boolean (state));
}

static void
on_pin_tooltip (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_tip_layer_toggle_pin (rs_tip_layer_find (self));
}

/* Undoes the most fleeting thing there is. */
static void
on_escape (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsDocument *document = get_document (self);

  if (rs_tip_layer_unpin (rs_tip_layer_find (self)))
    return;
  if (rs_document_get_source (document) != RS_NONE)
    rs_document_set_source (document, RS_NONE);
  else if (*rs_document_get_search (document) != '\0')
    rs_document_set_search (document, "");
  else if (rs_document_get_preview (document, NULL))
    rs_document_clear_preview (document);
  else
    rs_document_clear_selection (document);
}

/* ---- The group ---- */

static const GActionEntry entries[] = {
  { "back", on_back },
  { "forward", on_forward },
  { "commit-range", on_commit_range },
  { "leave-range", on_leave_range },
  { "pop-ranges", on_pop_ranges, "i" },
  { "selection-to-range", on_selection_to_range },
  { "waker", on_waker, "i" },
  { "zoom", on_zoom, "i" },
  { "all-threads", on_all_threads },
  { "choose-tracks", on_choose_tracks },
  { "weight", NULL, "s", "''", on_weight },
  { "next-weight", on_next_weight },
  { "invert", NULL, NULL, "false", on_invert },
  { "frames", NULL, "s", "''", on_frames },
  { "remove-transform", on_remove_transform, "i" },
  { "clear-filters", on_clear_filters },
  { "search", on_search },
  { "search-selection", on_search_selection },
  { "clear-search", on_clear_search },
  { "search-filters", NULL, NULL, "false", on_search_filters },
  { "step-match", on_step_match, "i" },
  { "copy", on_copy },
  { "copy-name", on_copy },
  { "page", NULL, "s", "''", on_page },
  { "step-page", on_step_page, "i" },
  { "nth-page", on_nth_page, "i" },
  { "show-source", on_show_source },
  { "output", NULL, NULL, "false", on_output },
  { "pin-tooltip", on_pin_tooltip },
  { "escape", on_escape },
};

void
rs_workspace_add_actions (RsWorkspace *self)
{
  g_autoptr (GPropertyAction) details = g_property_action_new ("details", self->flap, "reveal-flap");

  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries), self);
  g_action_map_add_action (G_ACTION_MAP (self->actions), G_ACTION (details));
  for (RsTransformKind kind = 0; kind < RS_N_TRANSFORMS; kind++)
    g_action_map_add_action_entries (G_ACTION_MAP (self->actions),
                                     &(GActionEntry){ rs_transform_names[kind], on_transform }, 1, self);
  rs_workspace_add_note_actions (self);
  g_simple_action_set_enabled (rs_workspace_find_action (self, "output"), FALSE);
  rs_workspace_update_actions (self, RS_CHANGE_ALL);
}

static void
enable (RsWorkspace *self, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (rs_workspace_find_action (self, name), enabled);
}

static void
set_state (RsWorkspace *self, const char *name, GVariant *state)
{
  g_simple_action_set_state (rs_workspace_find_action (self, name), state);
}

void
rs_workspace_update_actions (RsWorkspace *self, RsChange changes)
{
  RsDocument *document = get_document (self);
  RsSelection selection = rs_document_get_selection (document);
  RsRange range;

  enable (self, "back", rs_document_can_go_back (document));
  enable (self, "forward", rs_document_can_go_forward (document));
  if (changes & (RS_CHANGE_WEIGHT | RS_CHANGE_FILTER | RS_CHANGE_SEARCH))
    {
      set_state (self, "weight",
                 g_variant_new_string (rs_weight_get_name (rs_document_get_profile (document),
                                                           rs_document_get_weight (document))));
      set_state (self, "invert", g_variant_new_boolean (rs_document_get_inverted (document)));
      set_state (self, "frames",
                 g_variant_new_string (rs_frame_filter_names[rs_document_get_frames (document)]));
      set_state (self, "search-filters", g_variant_new_boolean (rs_document_get_search_filters (document)));
    }
  if (changes & (RS_CHANGE_NOTES | RS_CHANGE_SELECTION | RS_CHANGE_TREE))
    {
      enable (self, "edit-note", rs_document_get_chosen_note (document) != RS_NONE);
      enable (self, "remove-note", rs_document_get_chosen_note (document) != RS_NONE);
      enable (self, "step-note", rs_document_get_notes (document)->n_notes > 0);
    }
  if (changes & (RS_CHANGE_SELECTION | RS_CHANGE_TREE))
    {
      gboolean has_name = rs_selection_is_event (&selection) || selection.func != RS_NONE;

      for (RsTransformKind kind = 0; kind < RS_N_TRANSFORMS; kind++)
        enable (self, rs_transform_names[kind], rs_document_can_transform (document, kind));
      enable (self, "selection-to-range", rs_document_get_selection_range (document, &range));
      enable (self, "show-source", selection.func != RS_NONE);
      enable (self, "search-selection", has_name);
      enable (self, "copy-name", has_name);
    }
}

static void
add_shortcut (GtkEventController *controller, const char *keys, const char *detailed_action)
{
  g_autofree char *name = NULL, *full_name = NULL;
  g_autoptr (GVariant) target = NULL;
  GtkShortcut *shortcut;

  g_action_parse_detailed_name (detailed_action, &name, &target, NULL);
  full_name = g_strconcat ("doc.", name, NULL);
  shortcut = gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys), gtk_named_action_new (full_name));
  gtk_shortcut_set_arguments (shortcut, target);
  gtk_shortcut_controller_add_shortcut (GTK_SHORTCUT_CONTROLLER (controller), shortcut);
}

GtkEventController *
rs_workspace_new_shortcuts (void)
{
  GtkEventController *controller = gtk_shortcut_controller_new ();

  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    {
      g_auto (GStrv) keys = g_strsplit (shortcuts[i].keys, "|", -1);

      for (GStrv key = keys; *key != NULL; key++)
        add_shortcut (controller, *key, shortcuts[i].action);
    }
  for (RsTransformKind kind = 0; kind < RS_N_TRANSFORMS; kind++)
    add_shortcut (controller, rs_transform_get_key (kind), rs_transform_names[kind]);
  for (int place = 1; place <= 9; place++)
    {
      g_autofree char *keys = g_strdup_printf ("<Alt>%d", place),
                      *action = g_strdup_printf ("nth-page(%d)", place);

      add_shortcut (controller, keys, action);
    }
  return controller;
}
