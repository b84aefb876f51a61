#include "app/stacks/rs-stack-chart-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/chart/rs-gaps.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-placeholders.h"

#define STEP_PIXELS 2
#define GUTTER_PADDING 8
/* Bytes of values that a label is made from at most. */
#define LONGEST_VALUES 400

typedef struct
{
  RsStackChart *chart;
  RsBoxPainter *boxes;
  GtkSnapshot *snapshot;
  RsAxis axis;
  double scroll;
  RsFuncIndex selected_func;
  gint64 step_ns;
  const RsPalette *palette;
} Painting;

guint32
rs_stack_chart_find_lane (RsStackChart *self, double y)
{
  guint32 lane = 0;

  y += rs_chart_get_scroll (self);
  while (lane < rs_stack_lanes_get_length (self->content->lanes) && self->content->tops[lane + 1] <= y)
    lane++;
  return lane;
}

static graphene_rect_t
place (const RsChartContent *content, const RsAxis *axis, double scroll, const RsChartCall *call)
{
  RsRange range = call->box.range;

  if (range.end_ns < axis->range.start_ns || range.start_ns >= axis->range.end_ns)
    return GRAPHENE_RECT_INIT (0, 0, 0, 0);
  return rs_box_snap (rs_axis_get_x (axis, MAX (range.start_ns, axis->range.start_ns)),
                      rs_axis_get_x (axis, MIN (range.end_ns, axis->range.end_ns)),
                      content->tops[call->lane] + (double) call->box.row * RS_BOX_HEIGHT - scroll,
                      RS_BOX_HEIGHT);
}

graphene_rect_t
rs_stack_chart_place (RsStackChart *self, const RsChartCall *call)
{
  RsAxis axis = rs_chart_get_axis (self);

  return place (self->content, &axis, rs_chart_get_scroll (self), call);
}

/* ---- Words ---- */

static RsStackRow
get_entry (const RsChartContent *content, const RsStackBox *box)
{
  const RsCallPaths *paths = content->basis.paths;

  return (RsStackRow){ .sums.func = paths->func[box->path],
                       .category = paths->category[box->path],
                       .inlined = paths->inlined[box->path] };
}

static RsShownState
get_state (const RsChartContent *content, const RsChartCall *call)
{
  return rs_profile_get_shown_state (
      content->basis.paths->profile, rs_stack_lanes_get_lane (content->lanes, call->lane).thread,
      call->box.state, call->box.range.start_ns + rs_range_get_length (call->box.range) / 2);
}

static const char *
get_name (const RsChartContent *content, const RsChartCall *call)
{
  if (call->box.state != RS_STATE_RUNNING)
    return rs_shown_state_get_label (get_state (content, call));
  return rs_call_paths_get_func_name (content->basis.paths, content->basis.paths->func[call->box.path]);
}

typedef struct
{
  const RsFieldTable *fields;
  guint32 first_field;
  guint32 n_fields;
  RsSpanFlags flags;
} Note;

static Note
get_note (const RsChartContent *content, const RsChartCall *call)
{
  RsStackLane lane = rs_stack_lanes_get_lane (content->lanes, call->lane);
  const RsThread *thread = content->basis.paths->profile->threads[lane.thread];
  const RsSpanLevel *level = lane.traced ? &thread->levels[call->box.level] : NULL;
  guint32 note = lane.traced ? rs_span_level_find_note (level, call->box.event) : RS_NONE;

  if (note == RS_NONE)
    return (Note){ NULL };
  return (Note){ &thread->fields, level->notes.first_field[note], level->notes.n_fields[note],
                 level->notes.flags[note] };
}

/* Whether the box begins with a sample whose stack is estimated. */
static gboolean
is_estimate (const RsChartContent *content, const RsChartCall *call)
{
  const RsProfile *profile = content->basis.paths->profile;
  const guint8 *estimated = rs_profile_get_estimated_stacks (profile);
  const RsSampleTable *samples =
      &profile->threads[rs_stack_lanes_get_lane (content->lanes, call->lane).thread]->samples;
  guint32 next;

  if (estimated == NULL)
    return FALSE;
  next = rs_times_lower_bound (samples->time_ns, samples->rows.length, call->box.range.start_ns + 1);
  return next > 0 && samples->stack[next - 1] != RS_NONE && estimated[samples->stack[next - 1]];
}

static char *
describe_duration (const RsChartContent *content, const RsChartCall *call)
{
  RsFigure duration = rs_format_duration (call->box.range.end_ns - call->box.range.start_ns);
  gboolean traced = rs_stack_lanes_get_lane (content->lanes, call->lane).traced;

  if (!traced && is_estimate (content, call))
    return g_strdup (rs_mark_estimate (duration, TRUE).text);
  return g_strconcat (!traced ? "≈ " : get_note (content, call).flags != 0 ? "≥ " : "", duration.text, NULL);
}

static void
list_values (const RsChartContent *content, const RsChartCall *call, RsFactFunc add, gpointer target)
{
  const RsProfile *profile = content->basis.paths->profile;
  Note note = get_note (content, call);
  g_autoptr (GString) value = g_string_new (NULL);

  for (guint32 field = note.first_field; field < note.first_field + note.n_fields; field++)
    {
      rs_field_append_text (g_string_truncate (value, 0), profile, note.fields, field, RS_NONE);
      add (target, rs_profile_get_string (profile, note.fields->key[field]), value->str);
    }
}

static void
append_value (gpointer data, const char *key, const char *value)
{
  GString *text = data;

  g_string_append_printf (text, "%s%s = %s", text->len > 0 ? ", " : "", key, value);
}

static char *
dup_values (const RsChartContent *content, const RsChartCall *call)
{
  GString *text = g_string_new (NULL);

  list_values (content, call, append_value, text);
  return g_strdelimit (g_string_free (text, FALSE), "\t\r\n", ' ');
}

void
rs_stack_chart_fill_tip (RsStackChart *self, const RsChartCall *call, RsTip *tip)
{
  const RsChartContent *content = self->content;
  RsStackRow entry = get_entry (content, &call->box);
  gboolean waits = call->box.state != RS_STATE_RUNNING;
  GdkRGBA fill = waits ? rs_palette_get ()->state[get_state (content, call)]
                       : rs_stack_row_get_fill (&entry, &content->basis);
  g_autofree char *duration = describe_duration (content, call);
  RsSpanFlags flags = get_note (content, call).flags;

  rs_tip_set_title (tip, get_name (content, call), &fill);
  rs_tip_add_row (tip, _ ("Duration"), duration);
  rs_tip_add_row (tip, _ ("Start"),
                  flags & RS_SPAN_UNSTARTED
                      ? _ ("Before the data begins")
                      : rs_format_moment (content->basis.paths->profile, call->box.range.start_ns).text);
  if (flags & RS_SPAN_UNENDED)
    rs_tip_add_row (tip, _ ("End"), _ ("Still open when the data ends"));
  if (waits)
    rs_tip_add_row (tip, _ ("In"), rs_stack_row_get_name (&entry, &content->basis));
  list_values (content, call, (RsFactFunc) rs_tip_add_row, tip);
  rs_stack_row_list_origin (&entry, &content->basis, (RsFactFunc) rs_tip_add_row, tip);
}

char *
rs_stack_chart_dup_summary (RsStackChart *self, const RsChartCall *call)
{
  g_autofree char *duration = describe_duration (self->content, call);
  g_autofree char *values = dup_values (self->content, call);

  return g_strchomp (
      g_strjoin ("\t", get_name (self->content, call),
                 rs_format_moment (self->content->basis.paths->profile, call->box.range.start_ns).text,
                 duration, values, NULL));
}

/* ---- Painting ---- */

/* Whether the search finds, by its values, a call of this level that starts within @starts. */
static gboolean
has_value (const Painting *painting, const RsChartCall *call, RsRange starts)
{
  const RsStackChart *self = painting->chart;
  RsStackLane lane = rs_stack_lanes_get_lane (self->content->lanes, call->lane);

  return self->found != NULL && lane.traced
         && rs_call_search_has_match (self->found, lane.thread, call->box.level, starts);
}

static GdkRGBA
choose_fill (const Painting *painting, const RsChartCall *call, const RsStackRow *entry)
{
  const RsStackChart *self = painting->chart;
  const RsPalette *palette = painting->palette;
  gint64 start_ns = call->box.range.start_ns;

  if (call->box.state != RS_STATE_RUNNING)
    return rs_palette_get_state_fill (palette, get_state (self->content, call));
  if (self->found == NULL)
    return rs_box_painter_get_fill (painting->boxes, entry);
  if ((!call->box.merged && has_value (painting, call, (RsRange){ start_ns, start_ns + 1 }))
      || rs_basis_matches (&self->content->basis, rs_view_get_document (painting->chart), entry->sums.func))
    return palette->match;
  return palette->muted;
}

/* Marks the steps of a merged box in which a call that was found by its values starts. */
static void
mark_values (const Painting *painting, RsChartCall call)
{
  RsRange whole = call.box.range;

  if (!has_value (painting, &call, whole))
    return;
  for (gint64 start_ns = whole.start_ns; start_ns < whole.end_ns; start_ns += painting->step_ns)
    {
      graphene_rect_t rect;

      call.box.range = (RsRange){ start_ns, MIN (start_ns + painting->step_ns, whole.end_ns) };
      rect = place (painting->chart->content, &painting->axis, painting->scroll, &call);
      if (has_value (painting, &call, call.box.range))
        rs_box_painter_fill (painting->boxes, &rect, &painting->palette->match, FALSE);
    }
}

static void
label_call (const Painting *painting, const RsChartCall *call, const graphene_rect_t *rect)
{
  const RsChartContent *content = painting->chart->content;
  g_autofree char *duration = call->box.merged ? NULL : describe_duration (content, call);
  g_autofree char *values = call->box.merged ? g_strdup (_ ("many times")) : dup_values (content, call);

  if (strlen (values) > LONGEST_VALUES)
    *g_utf8_find_prev_char (values, values + LONGEST_VALUES) = '\0';
  rs_box_painter_label (painting->boxes, rect, get_name (content, call), *values != '\0' ? values : NULL,
                        duration);
}

static void
paint_call (const Painting *painting, const RsChartCall *call)
{
  const RsPalette *palette = painting->palette;
  graphene_rect_t rect = place (painting->chart->content, &painting->axis, painting->scroll, call);
  RsStackRow entry = get_entry (painting->chart->content, &call->box);
  GdkRGBA fill = choose_fill (painting, call, &entry);
  gboolean waits = call->box.state != RS_STATE_RUNNING;

  if (rect.size.width == 0)
    return;
  if (entry.sums.func == painting->selected_func && !waits)
    fill = rs_rgba_mix (&fill, &palette->accent, 0.25f);
  if (rs_box_painter_fill (painting->boxes, &rect, &fill, waits))
    label_call (painting, call, &rect);
  if (call->box.merged)
    mark_values (painting, *call);
}

static void
paint_gutter (const Painting *painting, guint32 index, int width)
{
  const RsChartContent *content = painting->chart->content;
  const RsProfile *profile = content->basis.paths->profile;
  const RsPalette *palette = painting->palette;
  RsLabels *labels = rs_view_get_labels (painting->chart);
  RsStackLane lane = rs_stack_lanes_get_lane (content->lanes, index);
  double top = content->tops[index] - painting->scroll, bottom = content->tops[index + 1] - painting->scroll;
  graphene_rect_t room = GRAPHENE_RECT_INIT (GUTTER_PADDING, MIN (MAX (top, 0), bottom - 2 * RS_BOX_HEIGHT),
                                             painting->axis.x - 2 * GUTTER_PADDING, RS_BOX_HEIGHT);

  if (index > 0)
    rs_snapshot_fill (painting->snapshot, &palette->grid, 0, top - 3, width, 1);
  rs_labels_draw (labels, painting->snapshot, rs_profile_get_thread_name (profile, lane.thread),
                  RS_LABEL_BOLD | RS_LABEL_SMALL, &palette->text, &room);
  room.origin.y += RS_BOX_HEIGHT - 2;
  rs_labels_draw (labels, painting->snapshot, lane.traced ? _ ("Traced calls") : _ ("Samples"),
                  RS_LABEL_SMALL, &palette->dim_text, &room);
}

/* Behind the calls, so that missing data is not taken for a thread that did nothing. */
static void
paint_gaps (const Painting *painting, guint32 lane, int height)
{
  const RsChartContent *content = painting->chart->content;
  const RsProfile *profile = content->basis.paths->profile;
  RsThreadIndex thread = rs_stack_lanes_get_lane (content->lanes, lane).thread;
  float top = MAX (content->tops[lane] - painting->scroll, 0);
  float bottom = MIN (content->tops[lane + 1] - painting->scroll, height);

  rs_gaps_paint ((RsGapOwner){ profile, profile->threads[thread]->process, thread }, painting->snapshot,
                 &painting->axis, top, bottom - top);
}

static void
paint_lane (const Painting *painting, guint32 lane, int height)
{
  const RsChartContent *content = painting->chart->content;
  double hidden = painting->scroll - content->tops[lane];
  guint32 first_row = MAX (hidden, 0) / RS_BOX_HEIGHT;
  guint32 end_row =
      MIN (ceil ((hidden + height) / RS_BOX_HEIGHT), rs_stack_lanes_get_lane (content->lanes, lane).n_rows);
  RsStackViewport viewport = { painting->axis.range, painting->step_ns, first_row,
                               end_row - MIN (first_row, end_row) };
  g_autoptr (GArray) boxes = rs_stack_lanes_get_boxes (content->lanes, lane, &viewport);

  for (guint i = 0; i < boxes->len; i++)
    paint_call (painting, &(RsChartCall){ lane, g_array_index (boxes, RsStackBox, i) });
}

void
rs_stack_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsStackChart *self = RS_STACK_CHART (chart);
  const RsChartContent *content = self->content;
  RsDocument *document = rs_view_get_document (self);
  Painting painting = { self,
                        NULL,
                        snapshot,
                        rs_chart_get_axis (self),
                        rs_chart_get_scroll (self),
                        /* A search has the colours to itself. */ *rs_document_get_search (document) == '\0'
                            ? rs_document_get_selection (document).func
                            : RS_NONE };

  if (content == NULL)
    return;
  painting.step_ns = MAX (llround (STEP_PIXELS * rs_axis_get_ns_per_pixel (&painting.axis)), 1);
  painting.palette = rs_palette_get ();
  painting.boxes = rs_box_painter_new (self, snapshot, &content->basis);
  for (guint32 lane = rs_stack_chart_find_lane (self, 0);
       lane < rs_stack_lanes_get_length (content->lanes) && content->tops[lane] < painting.scroll + height;
       lane++)
    {
      paint_gutter (&painting, lane, width);
      paint_gaps (&painting, lane, height);
      paint_lane (&painting, lane, height);
    }
  rs_box_painter_finish (painting.boxes);
}
