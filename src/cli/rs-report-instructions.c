/* `ringside report --asm`, as text and as JSON. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "cli/rs-print.h"
#include "code/rs-instruction-list.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-short-names.h"

#define ADDRESS_WIDTH 9
#define LINE_WIDTH 6
#define TEXT_WIDTH 44
#define MAX_NAME_BYTES 60

typedef struct
{
  guint index;
  double cost;
  guint distance; /* To the nearest instruction that has a cost. */
} Candidate;

static int
compare_by_interest (gconstpointer a, gconstpointer b)
{
  const Candidate *left = a, *right = b;

  return RS_COMPARE (right->cost, left->cost) ?: RS_COMPARE (left->distance, right->distance);
}

static int
compare_by_index (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const Candidate *) a)->index, ((const Candidate *) b)->index);
}

/* Candidate: the @top heaviest, filled up with their neighbours, in the order of the code. */
static GArray *
choose (const RsInstructionList *list, guint top)
{
  guint count = list->instructions->len;
  GArray *chosen = g_array_set_size (g_array_new (FALSE, FALSE, sizeof (Candidate)), count);
  Candidate *all = &g_array_index (chosen, Candidate, 0);

  for (guint i = 0; i < count; i++)
    {
      double cost = fabs (rs_instruction_list_get (list, i)->total);

      all[i] = (Candidate){ i, cost, cost != 0 ? 0 : i > 0 ? all[i - 1].distance + 1 : count };
    }
  for (guint i = count; i-- > 1;)
    all[i - 1].distance = MIN (all[i - 1].distance, all[i].distance + 1);
  g_array_sort (chosen, compare_by_interest);
  g_array_set_size (chosen, MIN (count, top));
  g_array_sort (chosen, compare_by_index);
  return chosen;
}

static RsInstructionList *
list_instructions (const RsReport *report, GError **error)
{
  g_autoptr (RsCodeFinder) finder = rs_code_finder_new (report->symbol_folders);

  return rs_instruction_list_new (finder, report->paths, report->weights,
                                  report->questions[RS_QUESTION_INSTRUCTIONS].row.func, error);
}

/* ---- Text ---- */

static void
append_origin (GString *text, const RsInstructionList *list, guint index)
{
  g_autoptr (GArray) frames = rs_instruction_list_get_frames (list, index);
  const RsInlinedFrame *frame = &g_array_index (frames, RsInlinedFrame, frames->len - 1);
  g_autofree char *name = frames->len > 1 ? rs_fit_name (frame->name, MAX_NAME_BYTES) : NULL;

  if (name != NULL)
    g_string_append_printf (text, "  ; %s", name);
  if (name != NULL && frame->line != 0)
    g_string_append_printf (text, " (%s:%u)", basename (frame->file), frame->line);
}

static void
append_instruction (GString *out, const RsReport *report, const RsInstructionList *list, guint index)
{
  const RsListedInstruction *instruction = rs_instruction_list_get (list, index);
  g_autoptr (GString) code = g_string_new (NULL), text = g_string_new (NULL);
  char line[16] = "";

  if (instruction->total != 0 || instruction->self != 0)
    rs_report_append_costs (report, &report->questions[RS_QUESTION_INSTRUCTIONS].row,
                            &(RsFunctionRow){ .self = instruction->self,
                                              .total = instruction->total,
                                              .estimated = instruction->estimated },
                            out);
  else
    rs_print_cell (out, "", 2 * (RS_FIGURE_WIDTH + RS_SHARE_WIDTH));
  if (instruction->line != 0)
    g_snprintf (line, sizeof line, "%u", instruction->line);
  rs_instruction_list_append_text (list, index, MAX_NAME_BYTES, code);
  g_string_printf (text, "  %*" G_GINT64_MODIFIER "x %*s  %-*s", ADDRESS_WIDTH,
                   instruction->operation.address, LINE_WIDTH, line, TEXT_WIDTH, code->str);
  append_origin (text, list, index);
  rs_print_line (out, "%s", g_strchomp (text->str));
}

/* What lies between @instruction and the one that was printed @before it, which may be NULL. */
static void
append_break (GString *out, const RsListedInstruction *before, const RsListedInstruction *instruction)
{
  gboolean is_new_host =
      instruction->own_scope != 0 && (before == NULL || before->routine != instruction->routine);

  if (!is_new_host
      && (before == NULL
          || before->operation.address + before->operation.size == instruction->operation.address))
    return;
  rs_print_cell (out, "", 2 * (RS_FIGURE_WIDTH + RS_SHARE_WIDTH) + 2);
  if (is_new_host)
    {
      g_autofree char *name =
          rs_fit_name (rs_routine_get_scope (instruction->routine, 0)->name, MAX_NAME_BYTES);

      rs_print_line (out, _ ("Inlined into %s"), name);
    }
  else
    rs_print_line (out, "%*s…", ADDRESS_WIDTH - 1, "");
}

void
rs_report_append_instructions (const RsReport *self, GString *out)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsInstructionList) list = list_instructions (self, &error);
  g_autoptr (GArray) chosen = list != NULL ? choose (list, self->top) : NULL;
  g_autoptr (GString) heading = g_string_new (NULL);
  const RsListedInstruction *before = NULL;

  if (list == NULL)
    {
      rs_print_line (out, "%s.", error->message);
      return;
    }
  rs_print_cell (heading, _ ("Address"), ADDRESS_WIDTH);
  rs_print_cell (heading, _ ("Line"), LINE_WIDTH + 1);
  g_string_append_printf (heading, "  %s", _ ("Instruction"));
  rs_report_append_cost_heading (out, heading->str);
  for (guint i = 0; i < chosen->len; i++)
    {
      guint index = g_array_index (chosen, Candidate, i).index;

      append_break (out, before, rs_instruction_list_get (list, index));
      append_instruction (out, self, list, index);
      before = rs_instruction_list_get (list, index);
    }
  rs_print_omitted (out, list->instructions->len, self->top);
  if (list->omitted_total != 0)
    rs_print_line (out, _ ("%s is in copies of the function that are not listed."),
                   rs_format_weight (list->omitted_total, self->weights->unit).text);
}

/* ---- JSON ---- */

static void
write_place (RsJsonWriter *out, const char *file, guint32 line)
{
  if (line == 0)
    return;
  rs_json_write_string (rs_json_key (out, "file"), file);
  rs_json_write_uint (rs_json_key (out, "line"), line);
}

static void
write_inlined (RsJsonWriter *out, const GArray *frames)
{
  if (frames->len == 1)
    return;
  rs_json_open (rs_json_key (out, "inlined"), '[');
  for (guint i = 1; i < frames->len; i++)
    {
      const RsInlinedFrame *frame = &g_array_index (frames, RsInlinedFrame, i);

      rs_json_open (out, '{');
      rs_json_write_string (rs_json_key (out, "name"), frame->name);
      write_place (out, frame->file, frame->line);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static void
write_instruction (RsJsonWriter *out, const RsInstructionList *list, guint index, RsUnit unit)
{
  const RsListedInstruction *instruction = rs_instruction_list_get (list, index);
  g_autoptr (GArray) frames = rs_instruction_list_get_frames (list, index);
  g_autoptr (GString) text = g_string_new (NULL);

  rs_instruction_list_append_text (list, index, G_MAXUINT, text);
  rs_json_open (out, '{');
  rs_json_write_uint (rs_json_key (out, "address"), instruction->operation.address);
  rs_json_write_string (rs_json_key (out, "text"), text->str);
  rs_print_json_sums (out, instruction->self, instruction->total, instruction->estimated, unit);
  write_place (out, list->file, g_array_index (frames, RsInlinedFrame, 0).line);
  write_inlined (out, frames);
  if (instruction->own_scope != 0)
    rs_json_write_string (rs_json_key (out, "inlined_into"),
                          rs_routine_get_scope (instruction->routine, 0)->name);
  rs_json_close (out, '}');
}

void
rs_report_write_instructions (const RsReport *self, RsJsonWriter *out)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsInstructionList) list = list_instructions (self, &error);
  g_autoptr (GArray) chosen = list != NULL ? choose (list, self->top) : NULL;

  rs_json_open (rs_json_key (out, "instructions"), '[');
  for (guint i = 0; list != NULL && i < chosen->len; i++)
    write_instruction (out, list, g_array_index (chosen, Candidate, i).index, self->weights->unit);
  rs_json_close (out, ']');
  if (list == NULL)
    {
      rs_json_write_string (rs_json_key (out, "instructions_unavailable"), error->message);
      return;
    }
  rs_print_json_omitted (out, "instructions_omitted", list->instructions->len, self->top);
  if (list->omitted_total != 0)
    rs_print_json_weight (out, "instructions_unlisted_total", list->omitted_total, self->weights->unit);
}
