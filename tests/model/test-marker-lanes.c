/* Lanes, their layout and flows, against naive versions. */
#include "model/markers/rs-flows.h"
#include "model/markers/rs-marker-rows.h"
#include "rs-test-markers.h"

#define N_SEEDS 12
#define SPAN_NS 1000000

/* Whether some marker of @lane that comes before @row is still open when @row starts. */
static gboolean
is_blocked (const RsLane *lane, const RsMarkerTable *markers, guint32 row)
{
  for (guint32 i = 0; i < lane->length; i++)
    if (rs_markers_precede (markers, lane->rows[i], row)
        && markers->end_ns[lane->rows[i]] > markers->start_ns[row])
      return TRUE;
  return FALSE;
}

static void
check_packing (const RsLanes *lanes, const RsMarkerTable *markers, RsLaneMode mode)
{
  g_autofree guint8 *seen = g_new0 (guint8, markers->rows.length);

  for (const RsLane *lane = lanes->lanes; lane < lanes->lanes + lanes->n_lanes; lane++)
    for (guint32 i = 0; i < lane->length; i++)
      {
        guint32 row = lane->rows[i];

        seen[row]++;
        g_assert_cmpuint (lane->group, ==, mode == RS_LANES_BY_NAME ? markers->name[row] : RS_NONE);
        g_assert_true (i == 0 || markers->end_ns[lane->rows[i - 1]] <= markers->start_ns[row]);
        for (const RsLane *above = lanes->lanes; above < lane; above++)
          if (above->group == lane->group && markers->phase[above->rows[0]] != RS_MARKER_INSTANT)
            g_assert_true (is_blocked (above, markers, row));
      }
  for (guint32 row = 0; row < markers->rows.length; row++)
    g_assert_cmpuint (seen[row], ==, 1);
}

static void
test_packing (void)
{
  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (RsProfile) profile = rs_test_markers_generate (seed, seed * 150, seed % 2 ? 200 : SPAN_NS);
      const RsMarkerTable *markers = &profile->threads[1]->markers;
      const guint32 *order = rs_profile_get_marker_order (profile, 1);

      for (guint32 i = 1; i < markers->rows.length; i++)
        g_assert_true (rs_markers_precede (markers, order[i - 1], order[i]));
      check_packing (rs_profile_get_lanes (profile, 1, RS_LANES_BY_NAME), markers, RS_LANES_BY_NAME);
      check_packing (rs_profile_get_lanes (profile, 1, RS_LANES_NESTED), markers, RS_LANES_NESTED);
      g_assert_cmpuint (rs_profile_get_lanes (profile, 1, RS_LANES_NETWORK)->n_lanes, ==, 0);
    }
}

/* Every marker in view lies within a box, and a wide one has its own. */
static void
check_layout (const RsLane *lane, const RsMarkerTable *markers, RsRange view, double width)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (RsMarkerBox));
  double scale = width / (double) (view.end_ns - view.start_ns);
  guint32 position = rs_lane_find (lane, markers, view.start_ns);

  rs_lane_layout (lane, markers, view, width, boxes);
  g_assert_cmpuint (boxes->len, <=, 2 * width / RS_LANE_CELL_WIDTH + 4);
  g_assert_true (position == 0 || markers->end_ns[lane->rows[position - 1]] < view.start_ns);
  for (guint i = 0; i < boxes->len; i++)
    {
      const RsMarkerBox *box = &g_array_index (boxes, RsMarkerBox, i);

      g_assert_cmpuint (box->row, ==, lane->rows[position]);
      for (guint32 end = position + box->count; position < end; position++)
        {
          double left = (double) (markers->start_ns[lane->rows[position]] - view.start_ns) * scale;
          double right = (double) (markers->end_ns[lane->rows[position]] - view.start_ns) * scale;

          g_assert_cmpfloat (box->x, <=, MAX (left, 0) + 0.01);
          g_assert_cmpfloat (box->x + box->width, >=, MIN (right, width) - 0.01);
          g_assert_true (box->count == 1 || right - left <= RS_LANE_CELL_WIDTH);
        }
    }
  g_assert_true (position == lane->length || markers->start_ns[lane->rows[position]] > view.end_ns);
}

static void
test_layout (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (1, 60000, SPAN_NS);
  const RsLanes *lanes = rs_profile_get_lanes (profile, 0, RS_LANES_NESTED);

  for (gint64 length_ns = 10; length_ns < SPAN_NS * 100; length_ns *= 7)
    for (guint32 i = 0; i < lanes->n_lanes; i++)
      check_layout (&lanes->lanes[i], &profile->threads[0]->markers, (RsRange){ 5000, 5000 + length_ns },
                    300);
}

static gint64
get_distance (const RsMarkerTable *markers, guint32 row, gint64 time_ns)
{
  return MAX (0, MAX (markers->start_ns[row] - time_ns, time_ns - markers->end_ns[row]));
}

static void
test_picking (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (2, 600, SPAN_NS);
  const RsMarkerTable *markers = &profile->threads[0]->markers;
  const RsLanes *lanes = rs_profile_get_lanes (profile, 0, RS_LANES_NESTED);
  const gint64 tolerance_ns = 2000;

  for (gint64 time_ns = -SPAN_NS / 5; time_ns < SPAN_NS; time_ns += 1009)
    {
      gint64 edge_ns = rs_lanes_find_edge (lanes, markers, time_ns, tolerance_ns), nearest_ns = G_MAXINT64;

      for (guint32 row = 0; row < markers->rows.length; row++)
        nearest_ns = MIN (nearest_ns,
                          MIN (ABS (markers->start_ns[row] - time_ns), ABS (markers->end_ns[row] - time_ns)));
      g_assert_true (nearest_ns > tolerance_ns ? edge_ns == RS_NO_TIME
                                               : ABS (edge_ns - time_ns) == nearest_ns);

      for (const RsLane *lane = lanes->lanes; lane < lanes->lanes + lanes->n_lanes; lane++)
        {
          guint32 row = rs_lane_pick (lane, markers, time_ns, tolerance_ns);

          nearest_ns = G_MAXINT64;
          for (guint32 i = 0; i < lane->length; i++)
            nearest_ns = MIN (nearest_ns, get_distance (markers, lane->rows[i], time_ns));
          g_assert_true (nearest_ns > tolerance_ns ? row == RS_NONE
                                                   : get_distance (markers, row, time_ns) == nearest_ns);
        }
    }
}

/* The rows hold each marker that is shown once, and no other. */
static void
test_rows (void)
{
  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (RsProfile) profile = rs_test_markers_generate (seed, seed * 60, 100);
      g_autoptr (GArray) all = rs_test_markers_list (profile);
      RsRange range = { seed, 20 + seed };
      g_autoptr (RsMarkerSet) matches = rs_test_markers_filter (profile, range, "paint");
      g_autoptr (RsMarkerSet) shown = rs_test_markers_filter (profile, range, seed % 2 ? "paint" : NULL);
      g_autoptr (RsMarkerRows) rows = rs_marker_rows_new (
          shown, matches, range,
          (RsLaneMode[]){ RS_LANES_BY_NAME, RS_LANES_NESTED, RS_LANES_NETWORK }[seed % 3]);
      guint64 n_shown = 0, n_matches = 0;

      for (guint i = 0; i < rows->rows->len; i++)
        {
          n_shown += rs_marker_rows_get (rows, i)->lane.length;
          n_matches += rs_marker_rows_get (rows, i)->matches.length;
        }
      g_assert_cmpuint (n_shown, ==, shown->count);
      g_assert_cmpuint (n_matches, ==, matches->count);
      for (guint i = 0; i < all->len; i++)
        g_assert_cmpint (rs_marker_rows_find (rows, g_array_index (all, RsMarkerRef, i), NULL) != RS_NONE, ==,
                         rs_marker_set_contains (shown, g_array_index (all, RsMarkerRef, i)));
    }
}

static const char *
get_flow_id (const RsProfile *profile, RsMarkerRef marker)
{
  const char *id = rs_marker_get_string (profile, marker, "flow");

  return id != NULL ? id : rs_marker_get_string (profile, marker, "last");
}

static RsMarkerRef
follow_naively (const RsProfile *profile, const GArray *all, guint from)
{
  RsMarkerRef marker = g_array_index (all, RsMarkerRef, from), best = RS_NO_MARKER;
  const char *id = rs_marker_get_string (profile, marker, "flow");
  gint64 from_ns = rs_marker_get_range (profile, marker).start_ns, best_ns = G_MAXINT64;

  for (guint i = 0; id != NULL && i < all->len; i++)
    {
      RsMarkerRef other = g_array_index (all, RsMarkerRef, i);
      gint64 start_ns = rs_marker_get_range (profile, other).start_ns;

      if (get_flow_id (profile, other) == id && (start_ns > from_ns || (start_ns == from_ns && i > from))
          && start_ns < best_ns)
        {
          best = other;
          best_ns = start_ns;
        }
    }
  return best;
}

static void
test_flows (void)
{
  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (RsProfile) profile = rs_test_markers_generate (seed, seed * 30, seed % 2 ? 20 : SPAN_NS);
      g_autoptr (GArray) all = rs_test_markers_list (profile);
      const RsFlows *flows = rs_profile_get_flows (profile);
      int balance = 0;

      for (guint i = 0; i < all->len; i++)
        {
          RsMarkerRef marker = g_array_index (all, RsMarkerRef, i),
                      next = rs_flows_step (flows, marker, TRUE);

          g_assert_true (rs_marker_equal (next, follow_naively (profile, all, i)));
          if (next.thread != RS_NONE)
            g_assert_true (rs_marker_equal (rs_flows_step (flows, next, FALSE), marker));
          balance += (next.thread != RS_NONE) - (rs_flows_step (flows, marker, FALSE).thread != RS_NONE);
        }
      g_assert_cmpint (balance, ==, 0);
    }
}

static RsMarkerRef
add_message (RsBuilder *builder, RsThreadIndex index, gint64 time_ns, const char *direction, int other_pid,
             int number)
{
  RsThread *thread = rs_builder_get_thread (builder, index);

  rs_test_add_text (builder, thread, "messageType", "Msg_Start");
  rs_test_add_text (builder, thread, "direction", direction);
  rs_test_add_real (builder, thread, "otherPid", other_pid);
  rs_test_add_real (builder, thread, "messageSeqno", number);
  return (RsMarkerRef){ index,
                        rs_test_add_marker (builder, thread, "IPC", rs_test_add_type (builder, RS_IPC_TYPE),
                                            (RsRange){ time_ns, time_ns }) };
}

static void
test_ipc (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) profile = NULL;
  RsMarkerRef received, sent, reverse, other;

  for (guint pid = 10; pid <= 11; pid++)
    {
      RsStringIndex id = rs_builder_intern_printf (builder, "%u", pid);

      rs_builder_add_thread (builder, rs_builder_add_process (builder, id, id), id, id);
    }
  received = add_message (builder, 0, 30, "receiving", 11, 5);
  reverse = add_message (builder, 0, 20, "sending", 11, 5);
  sent = add_message (builder, 1, 10, "sending", 10, 5);
  other = add_message (builder, 1, 15, "sending", 10, 6);
  profile = rs_builder_finish (builder, NULL);

  g_assert_true (rs_marker_equal (rs_flows_step (rs_profile_get_flows (profile), sent, TRUE), received));
  g_assert_true (rs_marker_equal (rs_flows_step (rs_profile_get_flows (profile), received, FALSE), sent));
  g_assert_cmpuint (rs_flows_step (rs_profile_get_flows (profile), reverse, TRUE).thread, ==, RS_NONE);
  g_assert_cmpuint (rs_flows_step (rs_profile_get_flows (profile), other, TRUE).thread, ==, RS_NONE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/lanes/packing", test_packing);
  g_test_add_func ("/lanes/layout", test_layout);
  g_test_add_func ("/lanes/picking", test_picking);
  g_test_add_func ("/lanes/rows", test_rows);
  g_test_add_func ("/flows/ids", test_flows);
  g_test_add_func ("/flows/ipc", test_ipc);
  return g_test_run ();
}
