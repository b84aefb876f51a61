/* The workspace's layout. */
#include "app/workspace/rs-workspace-private.h"

#include "app/markers/rs-marker-details.h"
#include "app/stacks/rs-function-details.h"
#include "app/stacks/rs-source-pane.h"
#include "app/timeline/rs-ruler.h"
#include "app/timeline/rs-track-chart.h"
#include "app/timeline/rs-track-list.h"
#include "app/widgets/rs-settings.h"
#include "app/workspace/rs-note-strip.h"
#include "app/workspace/rs-page-tabs.h"
#include "model/profile/rs-short-names.h"

#define RULER_HEIGHT (RS_ROW_HEIGHT + 1)
#define LEAST_DOCKING_WIDTH 1000
#define LEAST_WIDTH 360
#define TIMELINE_SHARE 0.33

G_DEFINE_FINAL_TYPE (RsWorkspace, rs_workspace, RS_TYPE_VIEW)

void
rs_workspace_prepare_profile (const RsProfile *profile)
{
  rs_profile_get_range (profile);
  rs_profile_get_default_weight (profile);
  rs_track_chart_prepare_profile (profile);
  rs_profile_prepare_short_names (profile);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread]->waits.rows.length > 0)
      rs_profile_get_wait_targets (profile, thread);
  for (const RsPage *page = rs_pages; page->name != NULL; page++)
    rs_page_applies (page, profile);
}

static gboolean
is_wide (RsWorkspace *self)
{
  return gtk_widget_get_width (GTK_WIDGET (self)) >= RS_WIDE_WINDOW;
}

static void update_lower_pane (RsWorkspace *self);

/* ---- Pages ---- */

/* The view of a type, made on first use. One that scrolls itself gets a scroll bar. */
static GtkWidget *
show_view (RsWorkspace *self, GtkStack *stack, GType type)
{
  GtkWidget *holder = gtk_stack_get_child_by_name (stack, g_type_name (type));

  if (holder == NULL)
    {
      holder = rs_view_new (type, rs_view_get_document (self));
      if (GTK_IS_SCROLLABLE (holder))
        holder = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child",
                               holder, NULL);
      gtk_stack_add_named (stack, holder, g_type_name (type));
    }
  gtk_stack_set_visible_child (stack, holder);
  return RS_IS_VIEW (holder) ? holder : gtk_scrolled_window_get_child (GTK_SCROLLED_WINDOW (holder));
}

void
rs_workspace_focus_page (RsWorkspace *self)
{
  GtkWidget *view = GTK_WIDGET (self->page_view);

  if (view != NULL && gtk_widget_get_mapped (view) && !gtk_widget_grab_focus (view))
    gtk_widget_child_focus (view, GTK_DIR_TAB_FORWARD);
}

gboolean
rs_workspace_show_page (RsWorkspace *self, const char *name)
{
  const char *slash = strchrnul (name, '/');
  g_autofree char *page_name = g_strndup (name, slash - name);
  const RsPage *page = rs_pages;

  while (page->name != NULL && !g_str_equal (page->name, page_name))
    page++;
  if (page->name == NULL || !rs_page_applies (page, rs_document_get_profile (rs_view_get_document (self))))
    return FALSE;

  self->page = page;
  self->page_view = RS_VIEW (show_view (self, self->pages, page->get_type ()));
  rs_filter_bar_set_flags (self->filter_bar, page->flags);
  rs_navigation_bar_set_page (self->navigation_bar, self->page_view);
  g_simple_action_set_state (rs_workspace_find_action (self, "page"), g_variant_new_string (page->name));
  update_lower_pane (self);
  rs_workspace_focus_page (self);
  if (*slash != '\0' && RS_VIEW_GET_CLASS (self->page_view)->show_pane != NULL)
    RS_VIEW_GET_CLASS (self->page_view)->show_pane (self->page_view, slash + 1);
  return TRUE;
}

void
rs_workspace_suggest_page (RsWorkspace *self, const char *name)
{
  if (!self->page_was_chosen && !rs_document_can_go_back (rs_view_get_document (self)))
    rs_workspace_show_page (self, name);
}

char *
rs_workspace_dup_page_name (RsWorkspace *self)
{
  RsViewClass *class = RS_VIEW_GET_CLASS (self->page_view);

  return g_strjoin ("/", self->page->name, class->get_pane != NULL ? class->get_pane (self->page_view) : NULL,
                    NULL);
}

RsView *
rs_workspace_get_page (RsWorkspace *self)
{
  return self->page_view;
}

/* ---- Panes ---- */

/* Call before hiding @pane. GTK 4.8 would find another focus itself, but if two widgets around the old one
 * are hidden in one frame it never frees the first. */
static void
leave_pane (RsWorkspace *self, GtkWidget *pane)
{
  if (!(gtk_widget_get_state_flags (pane) & GTK_STATE_FLAG_FOCUS_WITHIN))
    return;
  gtk_root_set_focus (gtk_widget_get_root (pane), NULL);
  rs_workspace_focus_page (self);
}

/* With no selection, a function's details describe the whole range. */
static void
update_details (RsWorkspace *self)
{
  RsSelection selection = rs_document_get_selection (rs_view_get_document (self));
  gboolean is_event = rs_selection_is_event (&selection);

  if (!adw_flap_get_reveal_flap (self->flap))
    leave_pane (self, self->details_pane);
  gtk_widget_set_visible (GTK_WIDGET (self->details), adw_flap_get_reveal_flap (self->flap));
  if (adw_flap_get_reveal_flap (self->flap))
    show_view (self, self->details, is_event ? RS_TYPE_MARKER_DETAILS : RS_TYPE_FUNCTION_DETAILS);
}

/* Such a page must stay as wide as the timeline. */
static gboolean
page_has_time_axis (RsWorkspace *self)
{
  return self->page != NULL
         && (self->page->flags == 0
             || (RS_IS_CHART (self->page_view) && RS_CHART_GET_CLASS (self->page_view)->has_time_axis));
}

static void
update_lower_pane (RsWorkspace *self)
{
  GtkWidget *lower = GTK_WIDGET (self->lower_paned);
  gboolean has_source = gtk_widget_get_visible (GTK_WIDGET (self->source));
  gboolean visible = has_source || gtk_widget_get_visible (self->output);
  gboolean beside = has_source && is_wide (self) && !page_has_time_axis (self);
  GtkOrientation orientation = beside ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL;
  int room = gtk_widget_get_size (GTK_WIDGET (self->page_paned), orientation);

  if (visible == gtk_widget_get_visible (lower)
      && orientation == gtk_orientable_get_orientation (GTK_ORIENTABLE (self->page_paned)))
    return;
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->page_paned), orientation);
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->lower_paned),
                                  beside ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);
  if (!visible)
    leave_pane (self, lower);
  gtk_widget_set_visible (lower, visible);
  if (visible && has_source)
    gtk_paned_set_position (self->page_paned,
                            room * (1 - g_settings_get_double (rs_settings_get (), "source-share")));
  else
    g_object_set (self->page_paned, "position-set", FALSE, NULL);
}

static void
remember_source_share (RsWorkspace *self)
{
  int room = gtk_widget_get_size (GTK_WIDGET (self->page_paned),
                                  gtk_orientable_get_orientation (GTK_ORIENTABLE (self->page_paned)));
  double share = 1 - (double) gtk_paned_get_position (self->page_paned) / MAX (room, 1);

  if (gtk_widget_get_visible (GTK_WIDGET (self->source)) && share >= 0.1 && share <= 0.9)
    rs_settings_set ("source-share", g_variant_new_double (share));
}

static void
update_source (RsWorkspace *self)
{
  RsDocument *document = rs_view_get_document (self);
  gboolean open = rs_document_get_source (document) != RS_NONE;

  if (open && adw_bin_get_child (self->source) == NULL)
    adw_bin_set_child (self->source, rs_view_new (RS_TYPE_SOURCE_PANE, document));
  if (!open && gtk_widget_get_visible (GTK_WIDGET (self->source)))
    {
      remember_source_share (self);
      leave_pane (self, GTK_WIDGET (self->source));
    }
  gtk_widget_set_visible (GTK_WIDGET (self->source), open);
  update_lower_pane (self);
}

/* Unless the user is reading it. */
static void
follow_output (RsWorkspace *self)
{
  GtkTextMark *end = gtk_text_buffer_get_mark (gtk_text_view_get_buffer (self->output_view), "end");

  if (!gtk_widget_has_focus (GTK_WIDGET (self->output_view)))
    gtk_text_view_scroll_mark_onscreen (self->output_view, end);
}

static gboolean
follow_output_when_idle (gpointer data)
{
  RsWorkspace *self = data;

  self->output_source = 0;
  follow_output (self);
  return G_SOURCE_REMOVE;
}

/* The end moves again when the lines get their true heights, which is during layout. */
static void
on_output_resized (RsWorkspace *self)
{
  if (self->output_source == 0 && self->actions != NULL)
    self->output_source = g_idle_add (follow_output_when_idle, self);
}

void
rs_workspace_set_output (RsWorkspace *self, GtkTextBuffer *output)
{
  GtkTextIter end;

  gtk_text_buffer_get_end_iter (output, &end);
  gtk_text_buffer_create_mark (output, "end", &end, FALSE);
  gtk_text_view_set_buffer (self->output_view, output);
  g_signal_connect_object (output, "changed", G_CALLBACK (follow_output), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->output_view)), "changed",
                           G_CALLBACK (on_output_resized), self, G_CONNECT_SWAPPED);
  g_simple_action_set_enabled (rs_workspace_find_action (self, "output"), TRUE);
}

/* The greatest height up to @limit that cuts no track in two. */
static int
round_to_tracks (RsTrackList *list, int limit)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (list, &n_rows);
  int height = RULER_HEIGHT;

  for (guint i = 0; i < n_rows && (i == 0 || height + rows[i].height <= limit); i++)
    height += rows[i].height;
  return height;
}

/* The timeline takes what its tracks need, up to a limit. */
static void
fit_timeline (RsWorkspace *self)
{
  RsTrackList *list = rs_track_list_get (rs_view_get_document (self));
  int notes_height = gtk_widget_get_visible (GTK_WIDGET (self->note_strip)) ? RS_NOTE_STRIP_HEIGHT : 0;
  int needed = RULER_HEIGHT + rs_track_list_get_height (list);
  int limit = self->timeline_limit
                  ?: round_to_tracks (list, gtk_widget_get_height (GTK_WIDGET (self)) * TIMELINE_SHARE);

  gtk_widget_set_visible (GTK_WIDGET (self->tracks), needed > RULER_HEIGHT);
  self->fitted_height = MIN (needed + notes_height, self->timeline_limit ?: limit + notes_height);
  gtk_paned_set_position (self->timeline_paned, self->fitted_height);
}

static void
update_note_strip (RsWorkspace *self)
{
  RsDocument *document = rs_view_get_document (self);
  const RsNotes *notes = rs_document_get_notes (document);
  gboolean has_times = notes->n_notes > 0 && notes->notes[0].pin != RS_PIN_FUNCTION;

  if (has_times == gtk_widget_get_visible (GTK_WIDGET (self->note_strip)))
    return;
  adw_bin_set_child (self->note_strip, has_times ? rs_view_new (RS_TYPE_NOTE_STRIP, document) : NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->note_strip), has_times);
  if (self->size.width > 0)
    fit_timeline (self);
}

static void
on_timeline_resized (RsWorkspace *self)
{
  int position, max_position;

  g_object_get (self->timeline_paned, "position", &position, "max-position", &max_position, NULL);
  if (self->fitted_height > 0 && position != self->fitted_height && position < max_position)
    self->timeline_limit = position;
}

static gboolean
adapt_to_size (gpointer data)
{
  RsWorkspace *self = data;

  self->adapt_source = 0;
  adw_flap_set_fold_policy (self->flap, self->size.width >= LEAST_DOCKING_WIDTH
                                            ? ADW_FLAP_FOLD_POLICY_NEVER
                                            : ADW_FLAP_FOLD_POLICY_ALWAYS);
  rs_navigation_bar_set_narrow (self->navigation_bar, self->size.width < RS_NARROW_WINDOW);
  rs_filter_bar_set_narrow (self->filter_bar, self->size.width < RS_NARROW_WINDOW);
  gtk_widget_set_size_request (self->details_pane, is_wide (self) ? 380 : 320, -1);
  update_lower_pane (self);
  fit_timeline (self);
  return G_SOURCE_REMOVE;
}

/* ---- The object ---- */

static void
rs_workspace_changed (RsView *view, RsChange changes)
{
  RsWorkspace *self = RS_WORKSPACE (view);

  if (changes & RS_CHANGE_SELECTION)
    update_details (self);
  if (changes & RS_CHANGE_SOURCE)
    update_source (self);
  if (changes & RS_CHANGE_NOTES)
    update_note_strip (self);
  if (changes == RS_CHANGE_ALL)
    rs_workspace_focus_page (self);
  rs_workspace_update_actions (self, changes);
}

static void
rs_workspace_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum, int *natural,
                      int *minimum_baseline, int *natural_baseline)
{
  gtk_widget_measure (GTK_WIDGET (RS_WORKSPACE (widget)->column), orientation, -1, minimum, natural, NULL,
                      NULL);
  /* The bars make do with less once they have been told of a narrow window. */
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *minimum = MIN (*minimum, LEAST_WIDTH);
}

static void
rs_workspace_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  RsWorkspace *self = RS_WORKSPACE (widget);
  gboolean is_first = self->size.width == 0;
  int least_width;

  if (width != self->size.width || height != self->size.height)
    {
      self->size = GRAPHENE_SIZE_INIT (width, height);
      if (is_first)
        adapt_to_size (self);
      else if (self->adapt_source == 0)
        self->adapt_source = g_idle_add (adapt_to_size, self);
    }
  gtk_widget_measure (GTK_WIDGET (self->column), GTK_ORIENTATION_HORIZONTAL, -1, &least_width, NULL, NULL,
                      NULL);
  gtk_widget_allocate (GTK_WIDGET (self->column), MAX (width, least_width), height, -1, NULL);
}

static void
rs_workspace_unmap (GtkWidget *widget)
{
  RsWorkspace *self = RS_WORKSPACE (widget);

  remember_source_share (self);
  rs_settings_set ("timeline-height", g_variant_new_int32 (self->timeline_limit));
  rs_settings_set ("details", g_variant_new_boolean (adw_flap_get_reveal_flap (self->flap)));
  GTK_WIDGET_CLASS (rs_workspace_parent_class)->unmap (widget);
}

static void
rs_workspace_constructed (GObject *object)
{
  RsWorkspace *self = RS_WORKSPACE (object);
  RsDocument *document = rs_view_get_document (self);
  RsTrackList *track_list = rs_track_list_get (document);

  G_OBJECT_CLASS (rs_workspace_parent_class)->constructed (object);

  gtk_widget_set_layout_manager (GTK_WIDGET (self), NULL);
  self->navigation_bar = RS_NAVIGATION_BAR (rs_view_new (RS_TYPE_NAVIGATION_BAR, document));
  self->track_chooser = RS_TRACK_CHOOSER (rs_view_new (RS_TYPE_TRACK_CHOOSER, document));
  self->filter_bar = RS_FILTER_BAR (rs_view_new (RS_TYPE_FILTER_BAR, document));
  self->status_bar = RS_STATUS_BAR (rs_view_new (RS_TYPE_STATUS_BAR, document));
  gtk_box_prepend (self->column, GTK_WIDGET (self->navigation_bar));
  gtk_overlay_set_child (self->ruler, rs_view_new (RS_TYPE_RULER, document));
  gtk_overlay_add_overlay (self->ruler, GTK_WIDGET (self->track_chooser));
  gtk_scrolled_window_set_child (self->tracks, rs_view_new (RS_TYPE_TRACK_CHART, document));
  gtk_box_prepend (self->page_column, GTK_WIDGET (self->filter_bar));
  gtk_box_append (self->column, GTK_WIDGET (self->status_bar));

  self->timeline_limit = g_settings_get_int (rs_settings_get (), "timeline-height");
  adw_flap_set_reveal_flap (self->flap, g_settings_get_boolean (rs_settings_get (), "details"));
  g_signal_connect_object (track_list, "changed", G_CALLBACK (fit_timeline), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->flap, "notify::reveal-flap", G_CALLBACK (update_details), self,
                           G_CONNECT_SWAPPED);
  rs_workspace_add_actions (self);
  rs_workspace_show_page (self, "summary");
}

static void
rs_workspace_dispose (GObject *object)
{
  RsWorkspace *self = RS_WORKSPACE (object);

  g_clear_handle_id (&self->adapt_source, g_source_remove);
  g_clear_handle_id (&self->output_source, g_source_remove);
  g_clear_object (&self->actions);
  self->page_view = NULL;

  G_OBJECT_CLASS (rs_workspace_parent_class)->dispose (object);
}

static void
rs_workspace_class_init (RsWorkspaceClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_workspace_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_workspace_dispose;
  widget_class->measure = rs_workspace_measure;
  widget_class->size_allocate = rs_workspace_size_allocate;
  widget_class->unmap = rs_workspace_unmap;
  RS_VIEW_CLASS (klass)->changed = rs_workspace_changed;

  gtk_widget_class_set_css_name (widget_class, "workspace");
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-workspace.ui");
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, column);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, flap);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, timeline_paned);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, ruler);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, note_strip);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, tracks);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, page_column);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, page_paned);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, pages);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, lower_paned);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, source);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, output);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, output_view);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, details_pane);
  gtk_widget_class_bind_template_child (widget_class, RsWorkspace, details);
  gtk_widget_class_bind_template_callback (widget_class, on_timeline_resized);
  gtk_widget_class_bind_template_callback (widget_class, update_lower_pane);
}

static void
rs_workspace_init (RsWorkspace *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  rs_paned_lay_out_fully (self->timeline_paned);
  rs_paned_lay_out_fully (self->page_paned);
  rs_paned_lay_out_fully (self->lower_paned);
}

GActionGroup *
rs_workspace_get_actions (RsWorkspace *self)
{
  return G_ACTION_GROUP (self->actions);
}

RsStatusBar *
rs_workspace_get_status_bar (RsWorkspace *self)
{
  return self->status_bar;
}
