#include "app/stacks/rs-source-pane.h"

#include <glib/gi18n.h>

#include "app/stacks/rs-editor.h"
#include "app/stacks/rs-instruction-view.h"
#include "app/stacks/rs-source-text.h"
#include "model/compare/rs-comparison.h"

/* What the two need side by side, and one above the other. */
#define LEAST_SHARED_WIDTH 960
#define LEAST_SHARED_HEIGHT 480

struct _RsSourcePane
{
  RsView parent_instance;

  GtkLabel *title;
  GtkToggleButton *source_button;
  GtkToggleButton *instructions_button;
  GtkWidget *editor_button;
  GtkPaned *paned;
  RsSourceText *text;
  RsInstructionView *instructions;

  RsFuncIndex func;
  RsCodeView view;
  gboolean has_loaded_text; /* These two are TRUE from the first result on. */
  gboolean has_loaded_instructions;
  gboolean are_instructions_current; /* They are of this function. */
  int divided_size;                  /* The size that the paned was last halved at, or 0. */
  guint adapt_source;
};

G_DEFINE_FINAL_TYPE (RsSourcePane, rs_source_pane, RS_TYPE_VIEW)

/* ---- Which of the two are shown ---- */

static gboolean
is_wide (RsSourcePane *self)
{
  return gtk_widget_get_width (GTK_WIDGET (self)) >= LEAST_SHARED_WIDTH;
}

static gboolean
has_room_for_both (RsSourcePane *self)
{
  return is_wide (self) || gtk_widget_get_height (GTK_WIDGET (self)) >= LEAST_SHARED_HEIGHT;
}

/* What is missing is left out. If both are, both say why. */
static RsCodeView
resolve_view (RsSourcePane *self)
{
  gboolean has_text = !self->has_loaded_text || rs_source_text_has_text (self->text);
  gboolean has_code = !self->has_loaded_instructions || rs_instruction_view_has_code (self->instructions);

  if (self->view == RS_CODE_VIEW_SOURCE || self->view == RS_CODE_VIEW_INSTRUCTIONS)
    return self->view;
  if (has_room_for_both (self) && (self->view == RS_CODE_VIEW_BOTH || has_text == has_code))
    return RS_CODE_VIEW_BOTH;
  return has_code && !has_text ? RS_CODE_VIEW_INSTRUCTIONS : RS_CODE_VIEW_SOURCE;
}

static void
divide (RsSourcePane *self)
{
  GtkOrientation orientation = is_wide (self) ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL;
  int size = gtk_widget_get_size (GTK_WIDGET (self), orientation);

  if (size == self->divided_size)
    return;
  self->divided_size = size;
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->paned), orientation);
  gtk_paned_set_position (self->paned, size * 45 / 100);
}

static void
show_side (RsSourcePane *self, gpointer side, GtkToggleButton *button, gboolean is_shown)
{
  /* The pane's keys need the focus to stay in it. */
  if (!is_shown && gtk_widget_get_focus_child (GTK_WIDGET (self->paned)) == side)
    gtk_widget_grab_focus (GTK_WIDGET (button));
  gtk_widget_set_visible (side, is_shown);
  gtk_toggle_button_set_active (button, is_shown);
}

static void
adapt (RsSourcePane *self)
{
  RsCodeView view = resolve_view (self);
  gboolean had_text = gtk_widget_get_visible (GTK_WIDGET (self->text));

  show_side (self, self->text, self->source_button, view != RS_CODE_VIEW_INSTRUCTIONS);
  show_side (self, self->instructions, self->instructions_button, view != RS_CODE_VIEW_SOURCE);
  if (view == RS_CODE_VIEW_BOTH)
    divide (self);
  else
    self->divided_size = 0;
  if (!had_text && view != RS_CODE_VIEW_INSTRUCTIONS)
    rs_source_text_go_to_line (self->text, rs_source_text_get_line (self->text));
  gtk_widget_set_sensitive (self->editor_button, rs_source_text_get_path (self->text) != NULL);
}

static gboolean
adapt_due (gpointer data)
{
  RS_SOURCE_PANE (data)->adapt_source = 0;
  adapt (data);
  return G_SOURCE_REMOVE;
}

/* This comes during layout, when widgets must not change. */
static void
size_changed (RsSourcePane *self)
{
  if (self->adapt_source == 0)
    self->adapt_source = g_idle_add_full (G_PRIORITY_HIGH_IDLE, adapt_due, self, NULL);
}

/* Turning the only one off turns the other on, and so does turning one on where both do not fit. */
static void
choose_view (RsSourcePane *self, GtkToggleButton *button)
{
  RsCodeView own = button == self->source_button ? RS_CODE_VIEW_SOURCE : RS_CODE_VIEW_INSTRUCTIONS;
  RsCodeView other = button == self->source_button ? RS_CODE_VIEW_INSTRUCTIONS : RS_CODE_VIEW_SOURCE;
  RsCodeView view = resolve_view (self) != other ? other : has_room_for_both (self) ? RS_CODE_VIEW_BOTH : own;

  rs_document_set_code_view (rs_view_get_document (self), view);
  adapt (self);
}

/* ---- Results ---- */

static void
text_loaded (RsSourcePane *self)
{
  self->has_loaded_text = TRUE;
  adapt (self);
}

static void
instructions_loaded (RsSourcePane *self)
{
  self->has_loaded_instructions = TRUE;
  adapt (self);
}

static void
line_changed (RsSourcePane *self, gboolean by_user)
{
  rs_instruction_view_mark_line (self->instructions, rs_source_text_get_line (self->text), by_user);
}

static void
set_title (RsSourcePane *self, const RsCallPaths *paths)
{
  const char *name = rs_call_paths_get_func_name (paths, self->func);
  g_autofree char *after = rs_profile_get_comparison (paths->profile) != NULL
                               ? g_strdup_printf (_ ("After the change: %s"), name)
                               : NULL;

  gtk_label_set_text (self->title, after ?: name);
}

static void
rs_source_pane_changed (RsView *view, RsChange changes)
{
  RsSourcePane *self = RS_SOURCE_PANE (view);
  RsDocument *document = rs_view_get_document (view);
  RsFuncIndex func = rs_document_get_source (document);
  RsCodeView code_view = rs_document_get_code_view (document);
  gboolean is_new = func != self->func || (changes & RS_CHANGE_SOURCE && code_view == self->view);

  if (!(changes & (RS_CHANGE_SOURCE | RS_CHANGE_TREE)) || func == RS_NONE)
    return;
  self->func = func;
  self->view = code_view;
  self->are_instructions_current &= !is_new;
  set_title (self, rs_document_get_paths (document));
  rs_source_text_refresh (self->text, is_new);
  if (code_view != RS_CODE_VIEW_SOURCE)
    {
      rs_instruction_view_refresh (self->instructions, !self->are_instructions_current);
      self->are_instructions_current = TRUE;
    }
  adapt (self);
}

/* ---- Commands ---- */

static void
step (RsSourcePane *self, int direction)
{
  if (resolve_view (self) == RS_CODE_VIEW_INSTRUCTIONS
      || gtk_widget_get_focus_child (GTK_WIDGET (self->paned)) == GTK_WIDGET (self->instructions))
    rs_instruction_view_step (self->instructions, direction);
  else
    rs_source_text_step (self->text, direction);
}

static void
go_previous (RsSourcePane *self)
{
  step (self, -1);
}

static void
go_next (RsSourcePane *self)
{
  step (self, 1);
}

static void
open_in_editor (RsSourcePane *self)
{
  const char *path = rs_source_text_get_path (self->text);
  GtkWidget *toasts = gtk_widget_get_ancestor (GTK_WIDGET (self), ADW_TYPE_TOAST_OVERLAY);
  g_autoptr (GError) error = NULL;
  g_autofree char *markup = NULL;

  if (path == NULL || rs_editor_open (GTK_WIDGET (self), path, rs_source_text_get_line (self->text), &error))
    return;
  markup = g_markup_printf_escaped (_ ("Cannot open the editor: %s"), error->message);
  adw_toast_overlay_add_toast (ADW_TOAST_OVERLAY (toasts), adw_toast_new (markup));
}

static void
close_source (RsSourcePane *self)
{
  rs_document_set_source (rs_view_get_document (self), RS_NONE);
}

static gboolean
key_pressed (RsSourcePane *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  if (modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK | GDK_SUPER_MASK))
    return GDK_EVENT_PROPAGATE;
  if (keyval == GDK_KEY_Escape)
    close_source (self);
  else if (keyval == GDK_KEY_comma || keyval == GDK_KEY_period)
    step (self, keyval == GDK_KEY_comma ? -1 : 1);
  else if (keyval == GDK_KEY_e)
    open_in_editor (self);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

/* ---- The widget ---- */

static void
rs_source_pane_constructed (GObject *object)
{
  RsSourcePane *self = RS_SOURCE_PANE (object);

  G_OBJECT_CLASS (rs_source_pane_parent_class)->constructed (object);
  self->text = RS_SOURCE_TEXT (rs_view_new (RS_TYPE_SOURCE_TEXT, rs_view_get_document (self)));
  self->instructions =
      RS_INSTRUCTION_VIEW (rs_view_new (RS_TYPE_INSTRUCTION_VIEW, rs_view_get_document (self)));
  gtk_paned_set_start_child (self->paned, GTK_WIDGET (self->text));
  gtk_paned_set_end_child (self->paned, GTK_WIDGET (self->instructions));
  rs_paned_lay_out_fully (self->paned);
  g_signal_connect_object (self->text, "loaded", G_CALLBACK (text_loaded), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->text, "line-changed", G_CALLBACK (line_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->instructions, "loaded", G_CALLBACK (instructions_loaded), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->instructions, "line-chosen", G_CALLBACK (rs_source_text_go_to_line),
                           self->text, G_CONNECT_SWAPPED);
}

static void
rs_source_pane_dispose (GObject *object)
{
  g_clear_handle_id (&RS_SOURCE_PANE (object)->adapt_source, g_source_remove);
  G_OBJECT_CLASS (rs_source_pane_parent_class)->dispose (object);
}

static void
rs_source_pane_class_init (RsSourcePaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_source_pane_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_source_pane_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_source_pane_changed;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-source-pane.ui");
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, title);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, source_button);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, instructions_button);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, editor_button);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, paned);
  gtk_widget_class_bind_template_callback (widget_class, size_changed);
  gtk_widget_class_bind_template_callback (widget_class, choose_view);
  gtk_widget_class_bind_template_callback (widget_class, go_previous);
  gtk_widget_class_bind_template_callback (widget_class, go_next);
  gtk_widget_class_bind_template_callback (widget_class, open_in_editor);
  gtk_widget_class_bind_template_callback (widget_class, close_source);
}

static void
rs_source_pane_init (RsSourcePane *self)
{
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->func = RS_NONE;
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}
