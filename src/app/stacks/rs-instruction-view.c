#include "app/stacks/rs-instruction-view.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-worker.h"
#include "app/stacks/rs-code-weights.h"
#include "app/stacks/rs-jump-arrows.h"
#include "app/widgets/rs-settings.h"
#include "model/profile/rs-short-names.h"

#define CELL_PADDING 6
#define MAX_NAME_CHARS 40
/* In a row's number: it is the heading above that instruction. */
#define HEADING (1u << 31)

typedef enum
{
  COLUMN_TOTAL,
  COLUMN_SELF,
  COLUMN_ADDRESS,
  COLUMN_JUMPS,
  COLUMN_TEXT,
  COLUMN_LINE,
  COLUMN_INLINED,
  N_COLUMNS,
} Column;

typedef struct
{
  RsBasis basis;
  RsFuncIndex func;
  RsCodeFinder *finder;
  gboolean hurries;
  gboolean must_jump;

  RsInstructionList *list; /* Or NULL, with the error. */
  GError *error;
  gboolean lacks_lines;
  RsJumpRow *jumps;
  GArray *rows;  /* guint: the instruction in each. */
  guint *row_of; /* By instruction. */
  double greatest_total;
  double greatest_self;
  gboolean has_lines;
  gboolean has_inlined;
} Job;

struct _RsInstructionView
{
  RsView parent_instance;

  GtkScrolledWindow *scroller;
  GtkLabel *origin_label;
  AdwStatusPage *status;
  RsTableView *table;
  RsLabels *code_labels; /* In a font of fixed width. NULL until they are needed. */

  RsWorker *worker;
  RsCodeFinder *finder;
  Job *shown;
  gboolean must_jump;
  guint32 marked_line;
};

G_DEFINE_FINAL_TYPE (RsInstructionView, rs_instruction_view, RS_TYPE_VIEW)

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_basis_clear (&job->basis);
  rs_code_finder_unref (job->finder);
  g_clear_pointer (&job->list, rs_instruction_list_free);
  g_clear_error (&job->error);
  g_free (job->jumps);
  g_clear_pointer (&job->rows, g_array_unref);
  g_free (job->row_of);
  g_free (job);
}

static void
lay_out_rows (Job *job)
{
  const RsInstructionList *list = job->list;

  job->rows = g_array_new (FALSE, FALSE, sizeof (guint));
  job->row_of = g_new (guint, list->instructions->len);
  for (guint i = 0; i < list->instructions->len; i++)
    {
      const RsListedInstruction *instruction = rs_instruction_list_get (list, i);

      if (i == 0 ? instruction->own_scope != 0 : instruction->routine != instruction[-1].routine)
        g_array_append_vals (job->rows, &(guint){ HEADING | i }, 1);
      job->row_of[i] = job->rows->len;
      g_array_append_val (job->rows, i);
      job->greatest_total = MAX (job->greatest_total, fabs (instruction->total));
      job->greatest_self = MAX (job->greatest_self, fabs (instruction->self));
      job->has_lines |= instruction->line != 0;
      job->has_inlined |= instruction->scope != instruction->own_scope;
    }
}

static void
job_run (gpointer data)
{
  Job *job = data;
  g_autoptr (RsStackWeights) weights = rs_basis_weigh_shown_code (&job->basis);

  rs_code_finder_set_hurry (job->finder, job->hurries);
  job->list = rs_instruction_list_new (job->finder, job->basis.paths, weights, job->func, &job->error);
  if (job->list == NULL)
    return;
  job->lacks_lines = rs_code_finder_has_skipped_lines (job->finder);
  job->jumps = rs_jump_lanes_new (job->list);
  lay_out_rows (job);
}

gboolean
rs_instruction_view_has_code (RsInstructionView *self)
{
  return self->shown != NULL && self->shown->list != NULL;
}

/* RS_NONE for a heading, and for no row. */
static guint
get_index (RsInstructionView *self, guint row)
{
  guint index = rs_instruction_view_has_code (self) && row < self->shown->rows->len
                    ? g_array_index (self->shown->rows, guint, row)
                    : HEADING;

  return index & HEADING ? RS_NONE : index;
}

static guint
get_selected (RsInstructionView *self)
{
  return get_index (self, rs_table_view_get_selected (self->table));
}

/* ---- Cells ---- */

static RsLabels *
get_code_labels (RsInstructionView *self)
{
  if (self->code_labels == NULL)
    {
      PangoContext *context = gtk_widget_create_pango_context (GTK_WIDGET (self));
      PangoFontDescription *font = pango_font_description_copy (pango_context_get_font_description (context));

      pango_font_description_set_family (font, "Monospace");
      pango_context_set_font_description (context, font);
      pango_font_description_free (font);
      self->code_labels = rs_labels_new (context);
      g_object_unref (context);
    }
  return self->code_labels;
}

static void
paint_jumps (GtkSnapshot *snapshot, guint row, guint column, const graphene_rect_t *box, gpointer data)
{
  RsInstructionView *self = data;
  guint number = g_array_index (self->shown->rows, guint, row);
  graphene_rect_t whole = *box;

  whole.size.width += CELL_PADDING;
  rs_jump_arrows_paint (&(RsJumpArrows){ self->shown->list, self->shown->jumps, get_selected (self) },
                        snapshot, number & ~HEADING, (number & HEADING) != 0, &whole);
}

static void
paint_code (GtkSnapshot *snapshot, guint row, guint column, const graphene_rect_t *box, gpointer data)
{
  RsInstructionView *self = data;
  const RsPalette *palette = rs_palette_get ();
  const RsInstructionList *list = self->shown->list;
  guint index = get_index (self, row);
  const RsListedInstruction *instruction = rs_instruction_list_get (list, index);
  g_autoptr (GString) text = g_string_new (NULL);
  GdkRGBA tint = rs_rgba_with_alpha (&palette->accent, 0.14f);

  if (rs_instruction_list_is_on_line (list, index, self->marked_line))
    rs_snapshot_fill (snapshot, &tint, box->origin.x - CELL_PADDING, 0, box->size.width + 2 * CELL_PADDING,
                      box->size.height);
  /* Instructions of the function around it lie between. */
  if (index > 0 && instruction[-1].routine == instruction->routine
      && instruction[-1].operation.address + instruction[-1].operation.size != instruction->operation.address)
    rs_snapshot_fill (snapshot, &palette->dim_text, box->origin.x, 0, box->size.width, 1);
  rs_instruction_list_append_text (list, index, MAX_NAME_CHARS, text);
  rs_labels_draw (get_code_labels (self), snapshot, text->str, RS_LABEL_SMALL, &palette->text, box);
}

static void
fill_cost (RsInstructionView *self, double cost, double estimated, double greatest, RsTableCell *cell)
{
  if (cost == 0)
    return;
  g_string_append (cell->text, rs_format_estimate (cost, estimated, self->shown->basis.weights->unit).text);
  cell->bar = fabs (cost) / greatest;
}

static void
append_place (GString *text, const RsInlinedFrame *frame)
{
  if (frame->line != 0)
    g_string_append_printf (text, "%s:%u", basename (frame->file), frame->line);
}

static void
fill_inlined (const RsInstructionList *list, guint index, RsTableCell *cell)
{
  g_autoptr (GArray) frames = rs_instruction_list_get_frames (list, index);
  const RsInlinedFrame *innermost = &g_array_index (frames, RsInlinedFrame, frames->len - 1);

  if (frames->len == 1)
    return;
  g_string_append (cell->text, innermost->name);
  append_place (cell->detail, innermost);
}

static void
fill_heading (const RsListedInstruction *first, Column column, RsTableCell *cell)
{
  const char *name = rs_routine_get_scope (first->routine, 0)->name;

  cell->heading = cell->takes_rest = column == COLUMN_TEXT;
  if (column == COLUMN_TEXT)
    g_string_printf (cell->text, first->own_scope != 0 ? _ ("Inlined into %s") : _ ("Another part of %s"),
                     name);
}

static void
get_cell (guint row, guint column, RsTableCell *cell, gpointer data)
{
  RsInstructionView *self = data;
  const Job *shown = self->shown;
  guint number = g_array_index (shown->rows, guint, row), index = number & ~HEADING;
  const RsListedInstruction *instruction = rs_instruction_list_get (shown->list, index);

  if (column == COLUMN_JUMPS)
    cell->paint = paint_jumps;
  else if (number & HEADING)
    fill_heading (instruction, column, cell);
  else if (column == COLUMN_TOTAL)
    fill_cost (self, instruction->total, instruction->estimated.total, shown->greatest_total, cell);
  else if (column == COLUMN_SELF)
    fill_cost (self, instruction->self, instruction->estimated.self, shown->greatest_self, cell);
  else if (column == COLUMN_ADDRESS)
    g_string_printf (cell->text, "%" G_GINT64_MODIFIER "x", instruction->operation.address);
  else if (column == COLUMN_TEXT)
    {
      rs_instruction_list_append_text (shown->list, index, G_MAXUINT, cell->text);
      cell->paint = paint_code;
    }
  else if (column == COLUMN_LINE && instruction->line != 0)
    g_string_printf (cell->text, "%u", instruction->line);
  else if (column == COLUMN_INLINED)
    fill_inlined (shown->list, index, cell);
  cell->dimmed = column == COLUMN_ADDRESS || column >= COLUMN_LINE;
  if (column == COLUMN_SELF)
    cell->bar_color = rs_palette_get ()->fill[RS_COLOR_ORANGE];
}

static void
set_columns (RsInstructionView *self, const Job *job)
{
  gboolean is_sampled = rs_basis_is_sampled (&job->basis);
  const RsTableColumn columns[N_COLUMNS] = {
    { is_sampled ? _ ("≈ Total") : _ ("Total"), _ ("With what the instruction calls"), 72,
      RS_TABLE_COLUMN_NUMERIC },
    { is_sampled ? _ ("≈ Self") : _ ("Self"),
      _ ("The cost of a slow instruction often shows on the one after it"), 72, RS_TABLE_COLUMN_NUMERIC },
    { _ ("Address"), NULL, 64, RS_TABLE_COLUMN_NUMERIC | RS_TABLE_COLUMN_OPTIONAL },
    { "", _ ("Jumps"), rs_jump_arrows_measure (job->jumps, job->list->instructions->len) + CELL_PADDING },
    { _ ("Instruction"), NULL, 270, RS_TABLE_COLUMN_EXPAND },
    { _ ("Line"), NULL, 48, RS_TABLE_COLUMN_NUMERIC | RS_TABLE_COLUMN_OPTIONAL },
    { _ ("Inlined Call"), NULL, 110,
      RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_FUNCTION | RS_TABLE_COLUMN_OPTIONAL },
  };

  rs_table_view_set_columns (self->table, columns,
                             job->has_inlined ? N_COLUMNS
                             : job->has_lines ? COLUMN_INLINED
                                              : COLUMN_LINE);
}

/* ---- The selection ---- */

/* Also repaints the rows, whose arrows and tints follow the selection. */
static void
show_origin (RsInstructionView *self)
{
  guint index = get_selected (self);
  g_autoptr (GArray) frames =
      index != RS_NONE ? rs_instruction_list_get_frames (self->shown->list, index) : NULL;
  g_autoptr (GString) brief = g_string_new (NULL), whole = g_string_new (NULL);

  for (guint i = 0; frames != NULL && i < frames->len; i++)
    {
      const RsInlinedFrame *frame = &g_array_index (frames, RsInlinedFrame, i);
      g_autofree char *name = rs_fit_name (frame->name, MAX_NAME_CHARS);

      g_string_append_printf (brief, "%s%s ", i > 0 ? "  ›  " : "", name);
      g_string_append_printf (whole, "%s%s ", i > 0 ? "\n" : "", frame->name);
      append_place (brief, frame);
      append_place (whole, frame);
    }
  gtk_label_set_text (self->origin_label, brief->str);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->origin_label), whole->str);
  rs_table_view_set_rows (self->table, rs_table_view_get_n_rows (self->table),
                          rs_table_view_get_selected (self->table));
}

/* It goes to the middle unless it is on the screen. */
static void
select_instruction (RsInstructionView *self, guint index, gboolean always_centers)
{
  guint row = self->shown->row_of[index], page = rs_table_view_get_page_rows (self->table);

  if (always_centers || row - rs_table_view_get_top_row (self->table) >= page)
    rs_table_view_select_in_middle (self->table, row);
  else
    rs_table_view_select (self->table, row);
}

/* FALSE while the instructions of a function that was opened since are on their way. */
static gboolean
is_current (RsInstructionView *self)
{
  return self->shown != NULL && self->shown->func == rs_document_get_source (rs_view_get_document (self));
}

static void
store_cursor (RsInstructionView *self)
{
  guint index = is_current (self) ? get_selected (self) : RS_NONE;
  guint64 address =
      index != RS_NONE ? rs_instruction_list_get (self->shown->list, index)->operation.address : 0;

  rs_document_set_code_cursor (rs_view_get_document (self), (RsCodeCursor){ self->marked_line, address });
}

static void
selection_moved (RsInstructionView *self)
{
  guint index = get_selected (self);

  self->marked_line = index != RS_NONE ? rs_instruction_list_get (self->shown->list, index)->line : 0;
  show_origin (self);
  if (!is_current (self))
    return;
  store_cursor (self);
  if (self->marked_line != 0)
    g_signal_emit_by_name (self, "line-chosen", self->marked_line);
}

static void
follow_jump (RsInstructionView *self, guint row)
{
  guint from = get_index (self, row);
  guint to = from != RS_NONE ? rs_instruction_list_follow_jump (self->shown->list, from) : RS_NONE;

  if (to == RS_NONE)
    return;
  select_instruction (self, to, FALSE);
  selection_moved (self);
}

void
rs_instruction_view_step (RsInstructionView *self, int direction)
{
  guint selected = rs_table_view_get_selected (self->table);

  for (guint row = selected + direction; row < rs_table_view_get_n_rows (self->table); row += direction)
    if (get_index (self, row) != RS_NONE
        && rs_instruction_list_get (self->shown->list, get_index (self, row))->total != 0)
      {
        select_instruction (self, get_index (self, row), FALSE);
        selection_moved (self);
        return;
      }
}

void
rs_instruction_view_mark_line (RsInstructionView *self, guint32 line, gboolean selects)
{
  guint index;

  if (line == self->marked_line)
    return;
  self->marked_line = line;
  index = selects && line != 0 && rs_instruction_view_has_code (self)
              ? rs_instruction_list_find_hottest (self->shown->list, line)
              : RS_NONE;
  if (index != RS_NONE)
    select_instruction (self, index, FALSE);
  else if (selects)
    rs_table_view_select (self->table, RS_NONE);
  if (selects)
    store_cursor (self);
  show_origin (self);
}

/* ---- Results ---- */

static void submit (RsInstructionView *self, gboolean hurries);

static guint
find_cursor (const RsInstructionList *list, RsCodeCursor cursor)
{
  guint index = cursor.address != 0 ? rs_instruction_list_find (list, cursor.address) : RS_NONE;

  if (index == RS_NONE)
    index = rs_instruction_list_find_hottest (list, cursor.line);
  return index != RS_NONE ? index : rs_instruction_list_find_hottest (list, 0);
}

/* The same instruction stays selected, at the same height. */
static void
show_list (RsInstructionView *self, const Job *before, guint selected, guint rows_above)
{
  const Job *job = self->shown;
  guint index = !job->must_jump && selected != RS_NONE ? rs_instruction_list_find (
                    job->list, rs_instruction_list_get (before->list, selected)->operation.address)
                                                       : RS_NONE;

  set_columns (self, job);
  rs_table_view_set_rows (self->table, job->rows->len, index != RS_NONE ? job->row_of[index] : RS_NONE);
  if (job->must_jump)
    select_instruction (
        self, find_cursor (job->list, rs_document_get_code_cursor (rs_view_get_document (self))), TRUE);
  else if (index != RS_NONE && job->row_of[index] != before->row_of[selected])
    rs_table_view_set_top_row (self->table, job->row_of[index] - MIN (job->row_of[index], rows_above));
}

static void
job_finish (gpointer view, gpointer data)
{
  RsInstructionView *self = view;
  Job *job = data, *before = self->shown;
  guint selected = get_selected (self);
  guint rows_above = rs_table_view_get_selected (self->table) - rs_table_view_get_top_row (self->table);

  rs_table_view_set_rows (self->table, 0, RS_NONE);
  self->shown = job;
  if (job->list != NULL)
    show_list (self, before, selected, rows_above);
  else
    {
      g_autofree char *markup = g_markup_printf_escaped ("%s.", job->error->message);

      adw_status_page_set_description (self->status, markup);
    }
  g_clear_pointer (&before, job_free);
  gtk_widget_set_visible (GTK_WIDGET (self->scroller), job->list != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->origin_label), job->has_inlined);
  /* Until a line has been chosen, the source follows the instruction. */
  if (get_selected (self) != RS_NONE && rs_document_get_code_cursor (rs_view_get_document (self)).line == 0)
    selection_moved (self);
  else
    show_origin (self);
  if (is_current (self))
    self->must_jump &= !job->must_jump;
  if (job->lacks_lines)
    submit (self, FALSE);
  g_signal_emit_by_name (self, "loaded");
}

static void
submit (RsInstructionView *self, gboolean hurries)
{
  RsDocument *document = rs_view_get_document (self);
  Job *job;

  if (rs_document_get_source (document) == RS_NONE)
    return;
  job = g_new0 (Job, 1);
  rs_basis_init (&job->basis, document);
  job->func = rs_document_get_source (document);
  job->finder = rs_code_finder_ref (self->finder);
  job->hurries = hurries;
  job->must_jump = self->must_jump;
  rs_worker_submit (self->worker, job);
}

void
rs_instruction_view_refresh (RsInstructionView *self, gboolean must_jump)
{
  /* The user may have chosen a folder since. */
  if (!rs_instruction_view_has_code (self) && must_jump)
    {
      g_auto (GStrv) folders = g_settings_get_strv (rs_settings_get (), "symbol-folders");

      g_clear_pointer (&self->finder, rs_code_finder_unref);
      self->finder = rs_code_finder_new ((const char *const *) folders);
    }
  self->must_jump |= must_jump;
  submit (self, TRUE);
}

/* ---- The widget ---- */

static void
rs_instruction_view_constructed (GObject *object)
{
  static const RsJobFuncs job_funcs = { job_run, job_finish, job_free };

  G_OBJECT_CLASS (rs_instruction_view_parent_class)->constructed (object);
  RS_INSTRUCTION_VIEW (object)->worker = rs_worker_new (object, &job_funcs);
}

static void
rs_instruction_view_dispose (GObject *object)
{
  RsInstructionView *self = RS_INSTRUCTION_VIEW (object);

  g_clear_pointer (&self->worker, rs_worker_free);
  G_OBJECT_CLASS (rs_instruction_view_parent_class)->dispose (object);
  g_clear_pointer (&self->shown, job_free);
  g_clear_pointer (&self->finder, rs_code_finder_unref);
  g_clear_pointer (&self->code_labels, rs_labels_free);
}

static void
rs_instruction_view_system_setting_changed (GtkWidget *widget, GtkSystemSetting setting)
{
  g_clear_pointer (&RS_INSTRUCTION_VIEW (widget)->code_labels, rs_labels_free);
  GTK_WIDGET_CLASS (rs_instruction_view_parent_class)->system_setting_changed (widget, setting);
}

static void
rs_instruction_view_class_init (RsInstructionViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  GType type = G_TYPE_FROM_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_instruction_view_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_instruction_view_dispose;
  widget_class->system_setting_changed = rs_instruction_view_system_setting_changed;
  g_signal_new ("loaded", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("line-chosen", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-instruction-view.ui");
  gtk_widget_class_bind_template_child (widget_class, RsInstructionView, scroller);
  gtk_widget_class_bind_template_child (widget_class, RsInstructionView, origin_label);
  gtk_widget_class_bind_template_child (widget_class, RsInstructionView, status);
}

static void
rs_instruction_view_init (RsInstructionView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->table = RS_TABLE_VIEW (rs_table_view_new (_ ("Instructions"), get_cell, self));
  gtk_scrolled_window_set_child (self->scroller, GTK_WIDGET (self->table));
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (selection_moved), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (follow_jump), self);
}
