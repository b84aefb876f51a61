#include "model/markers/rs-marker-lanes.h"

#include <string.h>

#include "model/base/rs-sparse.h"

#define INSERTION_SORT_LENGTH 16

/* ---- Time order ---- */

/* A merge sort that touches only where the halves interleave: files are nearly in order. */
static void
sort_rows (const RsMarkerTable *markers, guint32 *rows, guint32 length, guint32 *scratch)
{
  guint32 half = length / 2, low = 0, high = half;

  if (length <= INSERTION_SORT_LENGTH)
    {
      for (guint32 i = 1; i < length; i++)
        {
          guint32 row = rows[i], place = i;

          for (; place > 0 && rs_markers_precede (markers, row, rows[place - 1]); place--)
            rows[place] = rows[place - 1];
          rows[place] = row;
        }
      return;
    }
  sort_rows (markers, rows, half, scratch);
  sort_rows (markers, rows + half, length - half, scratch);
  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (rs_markers_precede (markers, rows[middle], rows[half]))
        low = middle + 1;
      else
        high = middle;
    }
  memcpy (scratch, rows + low, (half - low) * sizeof *rows);
  for (guint32 left = 0, right = half, out = low; left < half - low; out++)
    rows[out] = right < length && rs_markers_precede (markers, rows[right], scratch[left]) ? rows[right++]
                                                                                           : scratch[left++];
}

static gpointer
derive_order (const RsProfile *profile, guint32 thread)
{
  const RsMarkerTable *markers = &profile->threads[thread]->markers;
  g_autofree guint32 *scratch = g_new (guint32, markers->rows.length / 2 + 1);
  guint32 *rows = rs_dense_new (guint32, markers->rows.length + 1);

  for (guint32 row = 0; row < markers->rows.length; row++)
    rows[row] = row;
  sort_rows (markers, rows, markers->rows.length, scratch);
  return rows;
}

const guint32 *
rs_profile_get_marker_order (const RsProfile *profile, RsThreadIndex thread)
{
  return rs_profile_derive (profile, derive_order, thread, g_free);
}

/* ---- Packing ---- */

/* A lane while it fills. */
typedef struct
{
  guint32 length;
  guint32 next; /* In the rows of the result. */
} Shelf;

typedef struct
{
  RsStringIndex name;
  RsCategoryIndex category;
  guint32 instants; /* A shelf, or RS_NONE. */
  /* A binary tree over `capacity` lanes, rooted at 1: each node has the earliest end below it. It finds the
   * first free lane in logarithmic time, however many markers overlap. */
  gint64 *ends_ns;
  guint32 *shelves; /* Per lane. */
  guint32 n_lanes;
  guint32 capacity;
} Group;

typedef struct
{
  const RsProfile *profile;
  RsLaneMode mode;
  RsSchemaIndex network, screenshot;
  GArray *groups;
  GArray *shelves;
  GHashTable *group_of_name; /* Counting from 1. */
  struct
  {
    RsStringIndex name;
    guint32 group;
  } recent[256];
} Packer;

static void
clear_group (gpointer data)
{
  Group *group = data;

  g_free (group->ends_ns);
  g_free (group->shelves);
}

static void
grow_group (Group *group)
{
  guint32 capacity = MAX (group->capacity * 2, 1);
  gint64 *ends_ns = g_new (gint64, (gsize) capacity * 2);

  for (guint32 lane = 0; lane < capacity; lane++)
    ends_ns[capacity + lane] = lane < group->capacity ? group->ends_ns[group->capacity + lane] : G_MININT64;
  for (gsize node = capacity - 1; node > 0; node--)
    ends_ns[node] = MIN (ends_ns[node * 2], ends_ns[node * 2 + 1]);
  g_free (group->ends_ns);
  group->ends_ns = ends_ns;
  group->shelves = g_renew (guint32, group->shelves, capacity);
  group->capacity = capacity;
}

static guint32
add_shelf (Packer *packer)
{
  return g_array_set_size (packer->shelves, packer->shelves->len + 1)->len - 1;
}

static guint32
place_interval (Packer *packer, Group *group, gint64 start_ns, gint64 end_ns)
{
  gsize node = 1;
  guint32 lane;

  if (group->capacity == 0 || group->ends_ns[1] > start_ns)
    grow_group (group);
  while (node < group->capacity)
    node = node * 2 + (group->ends_ns[node * 2] > start_ns);
  lane = node - group->capacity;
  for (group->ends_ns[node] = end_ns; node > 1; node /= 2)
    group->ends_ns[node / 2] = MIN (group->ends_ns[node], group->ends_ns[node ^ 1]);
  if (lane == group->n_lanes)
    group->shelves[group->n_lanes++] = add_shelf (packer);
  return group->shelves[lane];
}

static Group *
ensure_group (Packer *packer, RsStringIndex name, RsCategoryIndex category)
{
  guint slot = name % G_N_ELEMENTS (packer->recent);

  if (G_UNLIKELY (packer->recent[slot].group == 0 || packer->recent[slot].name != name))
    {
      guint32 group = GPOINTER_TO_UINT (g_hash_table_lookup (packer->group_of_name, GUINT_TO_POINTER (name)));

      if (group == 0)
        {
          group = g_array_append_val (packer->groups, ((Group){ name, category, RS_NONE }))->len;
          g_hash_table_insert (packer->group_of_name, GUINT_TO_POINTER (name), GUINT_TO_POINTER (group));
        }
      packer->recent[slot].name = name;
      packer->recent[slot].group = group;
    }
  return &g_array_index (packer->groups, Group, packer->recent[slot].group - 1);
}

static gboolean
is_included (const Packer *packer, RsSchemaIndex schema)
{
  const RsProfile *profile = packer->profile;

  if (schema == RS_NONE)
    return packer->mode == RS_LANES_STRIP ? profile->meta.flags & RS_PROFILE_RECORDED
                                          : packer->mode != RS_LANES_NETWORK;
  if (packer->mode == RS_LANES_NETWORK)
    return schema == packer->network;
  if (packer->mode == RS_LANES_STRIP
      && (schema == packer->network
          || !(profile->schemas.display[schema] & ~(RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE))))
    return FALSE;
  return schema != packer->screenshot;
}

/* Returns the marker's shelf, or RS_NONE. */
static guint32
place_marker (Packer *packer, const RsMarkerTable *markers, guint32 row)
{
  Group *group;
  guint32 shelf;

  if (!is_included (packer, markers->schema[row]))
    return RS_NONE;
  group = ensure_group (packer,
                        packer->mode == RS_LANES_BY_NAME
                            ? rs_markers_get_group (packer->profile, markers, row, packer->network)
                            : RS_NONE,
                        markers->category[row]);
  if (markers->phase[row] != RS_MARKER_INSTANT)
    shelf = place_interval (packer, group, markers->start_ns[row], markers->end_ns[row]);
  else if ((shelf = group->instants) == RS_NONE)
    shelf = group->instants = add_shelf (packer);
  g_array_index (packer->shelves, Shelf, shelf).length++;
  return shelf;
}

static int
compare_groups (gconstpointer a_data, gconstpointer b_data, gpointer profile)
{
  const Group *a = a_data, *b = b_data;

  /* "Other" is category 0, and wraps round to come last. */
  if (a->category != b->category)
    return RS_COMPARE (a->category - 1, b->category - 1);
  return g_ascii_strcasecmp (rs_profile_get_string (profile, a->name),
                             rs_profile_get_string (profile, b->name));
}

static void
add_lane (RsLanes *lanes, Shelf *shelf, RsStringIndex name, guint32 *n_rows)
{
  lanes->lanes[lanes->n_lanes++] = (RsLane){ lanes->rows + *n_rows, shelf->length, name };
  shelf->next = *n_rows;
  *n_rows += shelf->length;
}

/* Lanes with room for the rows of each shelf. */
static RsLanes *
arrange_lanes (const Packer *packer, guint32 n_placed)
{
  RsLanes *lanes = g_new0 (RsLanes, 1);
  guint32 n_rows = 0;

  lanes->lanes = g_new (RsLane, packer->shelves->len);
  lanes->rows = rs_dense_new (guint32, n_placed);
  g_array_sort_with_data (packer->groups, compare_groups, (gpointer) packer->profile);
  for (guint i = 0; i < packer->groups->len; i++)
    {
      const Group *group = &g_array_index (packer->groups, Group, i);

      if (group->instants != RS_NONE)
        add_lane (lanes, &g_array_index (packer->shelves, Shelf, group->instants), group->name, &n_rows);
      for (guint32 lane = 0; lane < group->n_lanes; lane++)
        add_lane (lanes, &g_array_index (packer->shelves, Shelf, group->shelves[lane]), group->name, &n_rows);
    }
  return lanes;
}

static gpointer
derive_lanes (const RsProfile *profile, guint32 thread_and_mode)
{
  RsThreadIndex thread = thread_and_mode / RS_N_LANE_MODES;
  const RsMarkerTable *markers = &profile->threads[thread]->markers;
  const guint32 *order = rs_profile_get_marker_order (profile, thread);
  g_autofree guint32 *shelf_at = rs_dense_new (guint32, markers->rows.length);
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (Group));
  g_autoptr (GArray) shelves = g_array_new (FALSE, TRUE, sizeof (Shelf));
  g_autoptr (GHashTable) group_of_name = g_hash_table_new (NULL, NULL);
  Packer packer = { profile,
                    thread_and_mode % RS_N_LANE_MODES,
                    rs_profile_find_schema (profile, RS_NETWORK_TYPE),
                    rs_profile_find_schema (profile, RS_SCREENSHOT_TYPE),
                    groups,
                    shelves,
                    group_of_name };
  guint32 n_placed = 0;
  RsLanes *lanes;

  g_array_set_clear_func (groups, clear_group);
  for (guint32 i = 0; i < markers->rows.length; i++)
    {
      shelf_at[i] = place_marker (&packer, markers, order[i]);
      n_placed += shelf_at[i] != RS_NONE;
    }
  lanes = arrange_lanes (&packer, n_placed);
  for (guint32 i = 0; i < markers->rows.length; i++)
    if (shelf_at[i] != RS_NONE)
      lanes->rows[g_array_index (shelves, Shelf, shelf_at[i]).next++] = order[i];
  return lanes;
}

static void
free_lanes (gpointer data)
{
  RsLanes *lanes = data;

  g_free (lanes->lanes);
  g_free (lanes->rows);
  g_free (lanes);
}

const RsLanes *
rs_profile_get_lanes (const RsProfile *profile, RsThreadIndex thread, RsLaneMode mode)
{
  return rs_profile_derive (profile, derive_lanes, thread * RS_N_LANE_MODES + mode, free_lanes);
}
