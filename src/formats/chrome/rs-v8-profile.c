#include "formats/chrome/rs-v8-profile.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-import.h"
#include "model/markers/rs-marker.h"

#define NO_ID G_MININT64
/* Marks in Node.stack, beside RS_NONE for the root. */
#define UNVISITED (RS_NONE - 1)
#define VISITING (RS_NONE - 2)

typedef struct
{
  gint64 id;
  RsStackIndex stack;
  guint8 is_root;
  guint8 is_idle;
  RsFrameIndex frame;
  gint64 parent_id;
  gint64 hit_count; /* In a heap profile, bytes. */
} Node;

typedef struct
{
  gint64 child_id;
  gint64 parent_id;
} Edge;

struct RsV8Profile
{
  RsBuilder *builder;
  GArray *nodes;
  GArray *edges;
  /* While the file is read, wall_ns holds node ids and time_ns the file's times or deltas. Page faults are
   * most of what a sample costs, so these reuse the columns and have no arrays of their own. */
  RsSampleTable samples;
  guint32 n_samples;
  guint32 n_times;
  gboolean has_timestamps; /* In the old form, in place of deltas. */
  gint64 start_ns;
  gint64 end_ns;
  GArray *counts; /* guint32; empty if each sample counts once. */
  guint32 thread_flags;
  gboolean is_own; /* Ringside wrote it. */
  gboolean is_heap;
  gboolean is_old; /* One nested "head", and a start in seconds. */
};

RsV8Profile *
rs_v8_profile_new (RsBuilder *builder, gint64 start_ns)
{
  RsV8Profile *self = g_new0 (RsV8Profile, 1);

  self->builder = builder;
  self->nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  self->edges = g_array_new (FALSE, FALSE, sizeof (Edge));
  self->counts = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->start_ns = start_ns;
  self->end_ns = RS_NO_TIME;
  return self;
}

void
rs_v8_profile_free (RsV8Profile *self)
{
  g_array_unref (self->nodes);
  g_array_unref (self->edges);
  g_array_unref (self->counts);
  rs_table_clear (&self->samples.rows, &rs_sample_layout);
  g_free (self);
}

/* The most numbers that the array at @json can hold. */
static gsize
count_numbers (const RsJson *json)
{
  gsize length = strspn (json->at, "0123456789,.eE+- \t\r\n"), n_commas = 0;

  for (gsize i = 0; i < length; i++)
    n_commas += json->at[i] == ',';
  return n_commas + 1;
}

/* Appends to a column of the samples, which has *@length cells so far. */
static void
read_numbers (RsV8Profile *self, RsJson *json, gint64 *const *column, guint32 *length, int decimals)
{
  RsRows *rows = &self->samples.rows;
  gsize end = *length + (rs_json_enter_array (json) ? count_numbers (json) : 0);
  guint32 row = *length;

  if (end > RS_MAX_ROWS)
    {
      rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("A thread has more than %u samples"), RS_MAX_ROWS);
      return;
    }
  if (end > rows->length && !rs_import_reserve (json, rows, &rs_sample_layout, end - rows->length))
    return;
  for (gint64 *cells = *column; rs_json_next_element (json) && row < end; row++)
    cells[row] = rs_json_read_scaled (json, decimals);
  *length = row;
  rows->length = MAX (rows->length, row);
}

/* ---- Nodes ---- */

static guint32
read_position (RsJson *json, gboolean counts_from_0)
{
  gint64 position = rs_json_read_int (json);

  return position < 0 || position >= G_MAXINT32 ? 0 : position + counts_from_0;
}

/* In the old form these are members of the node itself, and count from 1. */
static gboolean
read_call_frame_member (RsV8Profile *self, RsJson *json, RsText key, gboolean is_nested, RsFunc *func)
{
  if (rs_text_is (key, "functionName"))
    func->name = rs_json_read_interned (json, self->builder);
  else if (rs_text_is (key, "url"))
    func->file = rs_json_read_interned (json, self->builder);
  else if (rs_text_is (key, "lineNumber"))
    func->line = read_position (json, is_nested);
  else if (rs_text_is (key, "columnNumber"))
    func->column = read_position (json, is_nested);
  else
    return FALSE;
  return TRUE;
}

static void
read_call_frame (RsV8Profile *self, RsJson *json, RsFunc *func)
{
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (!rs_json_read_null (json) && !read_call_frame_member (self, json, key, TRUE, func))
      rs_json_skip (json);
}

static void
set_frame (RsV8Profile *self, Node *node, RsFunc func)
{
  RsBuilder *builder = self->builder;
  RsCategoryIndex category;
  RsFrame frame;
  const char *name;

  if (func.name == RS_EMPTY_STRING)
    func.name = rs_builder_intern_string (builder, "(anonymous)", -1);
  name = rs_profile_get_string (rs_builder_peek (builder), func.name);
  node->is_root = strcmp (name, "(root)") == 0;
  node->is_idle = strcmp (name, "(idle)") == 0;
  func.flags = func.file != RS_EMPTY_STRING || func.line != 0 ? RS_FUNC_JS : RS_FUNC_RELEVANT_FOR_JS;

  if (node->is_idle)
    category = rs_builder_intern_category (builder, "Idle", RS_COLOR_TRANSPARENT);
  else if (strcmp (name, "(garbage collector)") == 0)
    category = rs_builder_intern_category (builder, "GC / CC", RS_COLOR_ORANGE);
  else if (node->is_root || strcmp (name, "(program)") == 0)
    category = RS_CATEGORY_OTHER;
  else if (func.flags == RS_FUNC_JS)
    category = rs_builder_intern_category (builder, "JavaScript", RS_COLOR_YELLOW);
  else
    category = rs_builder_intern_category (builder, "Native", RS_COLOR_BLUE);

  frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));
  frame.category = category;
  node->frame = rs_builder_intern_frame (builder, &frame);
}

static gint64 read_node (RsV8Profile *self, RsJson *json, guint depth);

/* The parent's id may come later in its object. Until then each edge's parent_id is the place of the one
 * before, from *@last_edge back to -1. */
static void
read_children (RsV8Profile *self, RsJson *json, guint depth, gint64 *last_edge)
{
  rs_json_enter_array (json);
  while (rs_json_next_element (json))
    {
      Edge edge = { self->is_old ? read_node (self, json, depth + 1) : rs_json_read_int (json) };

      edge.parent_id = *last_edge;
      *last_edge = self->edges->len;
      g_array_append_val (self->edges, edge);
    }
}

/* Returns the node's id. */
static gint64
read_node (RsV8Profile *self, RsJson *json, guint depth)
{
  Node node = { .id = NO_ID, .parent_id = NO_ID, .stack = UNVISITED };
  RsFunc func = RS_FUNC_INIT (RS_EMPTY_STRING);
  gint64 last_edge = -1;
  RsText key;

  if (depth > RS_JSON_MAX_DEPTH / 2)
    rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("Calls are nested more than %d deep"),
                  RS_JSON_MAX_DEPTH / 2);
  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_json_read_null (json))
      continue;
    else if (rs_text_is (key, "id"))
      node.id = rs_json_read_int (json);
    else if (rs_text_is (key, "callFrame"))
      read_call_frame (self, json, &func);
    else if (rs_text_is (key, "parent"))
      node.parent_id = rs_json_read_int (json);
    else if (rs_text_is (key, "hitCount"))
      node.hit_count = rs_json_read_int (json);
    else if (rs_text_is (key, "selfSize"))
      {
        self->is_heap = TRUE;
        node.hit_count = rs_json_read_int (json);
      }
    else if (rs_text_is (key, "children"))
      read_children (self, json, depth, &last_edge);
    else if (!read_call_frame_member (self, json, key, FALSE, &func))
      rs_json_skip (json);

  if (node.id == NO_ID && self->is_old)
    node.id = -1 - (gint64) self->nodes->len;
  else if (node.id == NO_ID)
    rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("A node has no id"));
  while (last_edge >= 0)
    {
      Edge *edge = &g_array_index (self->edges, Edge, last_edge);

      last_edge = edge->parent_id;
      edge->parent_id = node.id;
    }
  set_frame (self, &node, func);
  g_array_append_val (self->nodes, node);
  return node.id;
}

static void
read_nodes (RsV8Profile *self, RsJson *json)
{
  rs_json_enter_array (json);
  while (rs_json_next_element (json))
    read_node (self, json, 0);
}

static void
read_times (RsV8Profile *self, RsJson *json, gboolean are_timestamps)
{
  /* A file with both has the same times twice. */
  if (self->n_times > 0 && are_timestamps != self->has_timestamps)
    rs_json_skip (json);
  else
    {
      self->has_timestamps = are_timestamps;
      read_numbers (self, json, &self->samples.time_ns, &self->n_times, 3);
    }
}

/* A heap profile's samples are objects, which its nodes add up already. */
static gboolean
is_list_of_objects (RsJson *json)
{
  return rs_json_peek (json) == RS_JSON_ARRAY && json->at[1 + strspn (json->at + 1, " \t\r\n")] == '{';
}

/* The profile's members may lie within "data" and "cpuProfile", as in a trace, or "profile", as the DevTools
 * protocol gives them. */
static void
read_members (RsV8Profile *self, RsJson *json, guint depth)
{
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_json_read_null (json))
      continue;
    else if (rs_text_is (key, "nodes"))
      read_nodes (self, json);
    else if (rs_text_is (key, "head"))
      {
        self->is_old = TRUE;
        read_node (self, json, 0);
      }
    else if (rs_text_is (key, "samples") && !is_list_of_objects (json))
      read_numbers (self, json, &self->samples.wall_ns, &self->n_samples, 0);
    else if (rs_text_is (key, "timeDeltas") || rs_text_is (key, "timestamps"))
      read_times (self, json, rs_text_is (key, "timestamps"));
    else if (rs_text_is (key, "startTime"))
      self->start_ns = rs_json_read_scaled (json, 3);
    else if (rs_text_is (key, "endTime"))
      self->end_ns = rs_json_read_scaled (json, 3);
    else if (rs_text_is (key, RS_V8_LACKS_KEY))
      {
        self->thread_flags = rs_json_read_int (json) & (RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL);
        self->is_own = TRUE;
      }
    else if (rs_text_is (key, RS_V8_COUNTS_KEY) && rs_json_enter_array (json))
      while (rs_json_next_element (json))
        g_array_append_vals (self->counts, &(guint32){ rs_json_read_int (json) }, 1);
    else if (depth < 2 && rs_json_peek (json) == RS_JSON_OBJECT
             && (rs_text_is (key, "data") || rs_text_is (key, "cpuProfile") || rs_text_is (key, "profile")))
      read_members (self, json, depth + 1);
    else
      rs_json_skip (json);
}

void
rs_v8_profile_read (RsV8Profile *self, RsJson *json)
{
  read_members (self, json, 0);
}

/* ---- Stacks ---- */

static int
compare_nodes (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const Node *) a)->id, ((const Node *) b)->id);
}

/* Nodes are sorted, and V8 numbers them from 1 without gaps. */
static inline Node *
find_node (RsV8Profile *self, gint64 id)
{
  Node *nodes = (Node *) self->nodes->data;

  if (G_LIKELY (id > 0 && id <= self->nodes->len && nodes[id - 1].id == id))
    return &nodes[id - 1];
  if (id == NO_ID || self->nodes->len == 0)
    return NULL;
  return bsearch (&(Node){ .id = id }, nodes, self->nodes->len, sizeof (Node), compare_nodes);
}

/* Climbs to a node that has a stack, then makes those of the nodes passed. Fails in a cycle. */
static gboolean
make_stack (RsV8Profile *self, Node *node, GPtrArray *pending)
{
  RsStackIndex stack;

  for (; node != NULL && node->stack == UNVISITED; node = find_node (self, node->parent_id))
    {
      node->stack = VISITING;
      g_ptr_array_add (pending, node);
    }
  stack = node != NULL ? node->stack : RS_NONE;
  if (stack == VISITING)
    return FALSE;
  while (pending->len > 0)
    {
      node = g_ptr_array_steal_index_fast (pending, pending->len - 1);
      if (stack != RS_NONE || !node->is_root)
        stack = rs_builder_intern_stack (self->builder, stack, node->frame);
      node->stack = stack;
    }
  return TRUE;
}

static gboolean
make_stacks (RsV8Profile *self, GError **error)
{
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();

  g_array_sort (self->nodes, compare_nodes);
  for (guint i = 0; i < self->edges->len; i++)
    {
      const Edge *edge = &g_array_index (self->edges, Edge, i);
      Node *child = find_node (self, edge->child_id);

      if (child != NULL)
        child->parent_id = edge->parent_id;
    }
  for (guint i = 0; i < self->nodes->len; i++)
    if (!make_stack (self, &g_array_index (self->nodes, Node, i), pending))
      {
        g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                     _ ("The callers of node %lld form a cycle"),
                     (long long) g_array_index (self->nodes, Node, i).id);
        return FALSE;
      }
  return TRUE;
}

/* "(root)" is no caller of anything, but a sample may name it. */
static RsStackIndex
get_sample_stack (RsV8Profile *self, const Node *node)
{
  return node->stack != RS_NONE ? node->stack : rs_builder_intern_stack (self->builder, RS_NONE, node->frame);
}

/* ---- Samples ---- */

static gint64
get_next_time (const RsV8Profile *self, gsize sample, gint64 previous_ns)
{
  gint64 time_ns = previous_ns + RS_NS_PER_MS;

  if (sample < self->n_times)
    time_ns = self->samples.time_ns[sample] + (self->has_timestamps ? 0 : previous_ns);
  return CLAMP (time_ns, -RS_MAX_TIME / 2, RS_MAX_TIME);
}

/* Each sample lasts until the next. On entry, cpu_ns is 0 for an idle sample and 1 for any other. */
static void
set_lengths (RsSampleTable *samples, gint64 end_ns, gboolean end_is_exact)
{
  guint32 last = samples->rows.length - 1;
  gint64 mean_ns = last > 0 ? (samples->time_ns[last] - samples->time_ns[0]) / last : RS_NS_PER_MS;

  /* Stopping the profiler can take long, and that is not the last sample's time. */
  if (end_ns <= samples->time_ns[last] || (end_ns > samples->time_ns[last] + mean_ns && !end_is_exact))
    end_ns = MIN (samples->time_ns[last] + mean_ns, RS_MAX_TIME);
  for (guint32 i = 0; i <= last; i++)
    {
      samples->wall_ns[i] =
          MIN ((i < last ? samples->time_ns[i + 1] : end_ns) - samples->time_ns[i], RS_MAX_TIME);
      samples->cpu_ns[i] *= samples->wall_ns[i];
    }
}

/* Returns how many samples name a node that is missing, and the first of them. Samples jump about among the
 * nodes, so what they need of each is kept in an array that is small enough for the cache. */
static guint
set_stacks (RsV8Profile *self, RsSampleTable *samples, guint32 *out_first_orphan)
{
  guint64 n_known = self->nodes->len + 1;
  g_autofree guint32 *known =
      g_new0 (guint32, n_known); /* By id: twice 1 + the stack, plus 1 unless it is idle. */
  guint n_orphans = 0;

  for (guint32 i = 0; i < samples->rows.length; i++)
    {
      guint64 id = samples->wall_ns[i];
      guint32 found = id < n_known ? known[id] : 0;

      if (G_UNLIKELY (found == 0))
        {
          const Node *node = find_node (self, (gint64) id);

          if (node != NULL)
            found = (get_sample_stack (self, node) + 1) << 1 | !node->is_idle;
          else if (n_orphans++ == 0)
            *out_first_orphan = i;
          if (id < n_known)
            known[id] = found;
        }
      samples->stack[i] = (found >> 1) - 1;
      samples->cpu_ns[i] = found & 1;
    }
  return n_orphans;
}

static gboolean
complete_samples (RsV8Profile *self, guint *out_n_orphans, GError **error)
{
  RsSampleTable *samples = &self->samples;
  guint32 length = self->n_samples, first_orphan = 0;
  gint64 time_ns = self->start_ns;
  guint n_orphans;

  samples->rows.length = length;
  n_orphans = set_stacks (self, samples, &first_orphan);
  if (out_n_orphans != NULL)
    *out_n_orphans += n_orphans;
  else if (n_orphans > 0)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                   _ ("Sample %u names a node that the file does not have"), first_orphan);
      return FALSE;
    }
  for (guint32 i = 0; i < length; i++)
    samples->time_ns[i] = time_ns = get_next_time (self, i, time_ns);
  for (guint32 i = 0; i < length; i++)
    samples->weight[i] = samples->count[i] =
        i < self->counts->len ? g_array_index (self->counts, guint32, i) : 1;
  memset (samples->event_delay_ms, 0, length * sizeof *samples->event_delay_ms);
  memset (samples->state, RS_STATE_RUNNING, length);

  /* V8 writes negative deltas now and then. */
  rs_table_sort (&samples->rows, &rs_sample_layout, samples->time_ns);
  set_lengths (samples, self->end_ns, self->is_own);
  return TRUE;
}

gboolean
rs_v8_profile_finish (RsV8Profile *self, RsThread *thread, guint *out_n_orphans, GError **error)
{
  RsRows *rows = &thread->samples.rows;

  if (self->n_samples > RS_MAX_ROWS - rows->length)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("A thread has more than %u samples"),
                   RS_MAX_ROWS);
      return FALSE;
    }
  if (!make_stacks (self, error) || (self->n_samples > 0 && !complete_samples (self, out_n_orphans, error)))
    return FALSE;
  thread->flags |= self->thread_flags;
  if (self->n_samples > 0 && rows->length > 0)
    rs_table_append_rows (rows, &self->samples.rows, &rs_sample_layout, 0, self->n_samples);
  else if (self->n_samples > 0)
    {
      RsSampleTable empty = thread->samples;

      thread->samples = self->samples;
      self->samples = empty;
    }
  return TRUE;
}

/* A profile made without a list of samples still counts them in its nodes. */
static void
add_hit_counts (RsV8Profile *self, RsThread *thread)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      const Node *node = &g_array_index (self->nodes, Node, i);

      if (node->hit_count > 0)
        rs_thread_add_sample (
            thread,
            &(RsSample){ .stack = get_sample_stack (self, node),
                         .weight = (double) node->hit_count,
                         .count = self->is_heap ? 1 : rs_import_count_samples ((double) node->hit_count) });
    }
  thread->weight_unit = self->is_heap ? RS_UNIT_BYTES : RS_UNIT_SAMPLES;
  rs_import_lay_out_by_weight (thread, RS_NS_PER_MS);
  rs_builder_peek (self->builder)->meta.flags |= RS_PROFILE_UNTIMED;
}

gboolean
rs_cpuprofile_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (RsV8Profile) self = rs_v8_profile_new (builder, 0);
  g_auto (RsJson) json = { 0 };
  RsThread *thread = rs_import_add_lone_thread (builder, "JavaScript");
  RsProfile *profile = rs_builder_peek (builder);

  rs_json_init_input (&json, input);
  rs_v8_profile_read (self, &json);
  if (!rs_json_finish (&json, error))
    return FALSE;
  if (self->nodes->len == 0)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("The V8 profile has no nodes"));
      return FALSE;
    }
  rs_import_set_source (builder, self->is_heap ? "V8 heap profile" : "V8 CPU profile");
  if (self->is_old)
    self->end_ns = RS_NO_TIME;
  if (!rs_v8_profile_finish (self, thread, NULL, error))
    return FALSE;

  if (self->n_samples == 0)
    add_hit_counts (self, thread);
  else if (self->n_times == 0)
    profile->meta.flags |= RS_PROFILE_UNTIMED;
  else
    rs_import_settle_samples (profile, 0);
  return TRUE;
}
