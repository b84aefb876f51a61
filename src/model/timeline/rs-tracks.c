#include "model/timeline/rs-tracks.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-network.h"
#include "model/profile/rs-compared-runs.h"
#include "model/profile/rs-process-labels.h"
#include "model/stacks/rs-critical-path.h"
#include "model/timeline/rs-thread-load.h"
#include "model/waits/rs-stalls.h"

#define MIN_POOL 5
#define OVERVIEW_BINS 4096
/* With no more threads than this, all are shown. */
#define FEW_THREADS 4
/* Of the busiest thread's time. */
#define IDLE_SHARE 0.03
#define MAX_STALLS 8

typedef struct
{
  const RsProfile *profile;
  GPtrArray *tracks;
  GPtrArray *activities;
  guint8 *idle;      /* Per thread. */
  GArray **pools;    /* Per thread: the threads of its name. */
  GArray **threads;  /* Per process, main thread first. */
  GArray **counters; /* Per process. */
  GArray *graphs;    /* Rows of schema_fields. */
  RsSchemaIndex network, screenshot;
  double most_busy_ns; /* Of any thread. */
} Listing;

static void
track_free (gpointer data)
{
  RsTrack *track = data;

  g_free (track->name);
  g_clear_pointer (&track->activity, rs_activity_index_free);
  g_clear_pointer (&track->series, rs_series_free);
  g_clear_pointer (&track->rows, g_array_unref);
  g_free (track);
}

static GArray *
new_indexes (void)
{
  return g_array_new (FALSE, FALSE, sizeof (guint32));
}

/* Takes @name. @detail tells a thread's tracks of one kind apart. */
static RsTrack *
add_track (Listing *listing, RsTrackKind kind, RsThreadIndex thread, guint32 detail, char *name)
{
  RsTrack *track = g_new0 (RsTrack, 1);

  track->kind = kind;
  track->key = (guint64) kind << 61 ^ (guint64) detail << 29 ^ (guint32) (thread + 1);
  track->name = name;
  track->thread = thread;
  if (thread != RS_NONE)
    {
      track->process = listing->profile->threads[thread]->process;
      track->idle = listing->idle[thread];
    }
  g_ptr_array_add (listing->tracks, track);
  return track;
}

/* ---- Which threads are idle, and which form pools ---- */

static void
find_idle_threads (Listing *listing)
{
  const RsProfile *profile = listing->profile;
  const double *loads = rs_profile_get_thread_loads (profile);
  gboolean recorded = profile->meta.flags & RS_PROFILE_RECORDED;

  for (RsThreadIndex index = 0; index < profile->n_threads; index++)
    listing->most_busy_ns = MAX (listing->most_busy_ns, loads[index]);

  for (RsThreadIndex index = 0; profile->n_threads > FEW_THREADS && index < profile->n_threads; index++)
    {
      const RsThread *thread = profile->threads[index];
      gboolean is_main = (thread->flags & RS_THREAD_MAIN) && thread->process == 0;
      gboolean works = loads[index] > listing->most_busy_ns * IDLE_SHARE;
      /* Every recorded thread has markers for its start and its waits, but its track draws none of those. */
      gboolean tells =
          recorded
              ? thread->n_levels > 0 || rs_profile_get_lanes (profile, index, RS_LANES_STRIP)->n_lanes > 0
              : listing->most_busy_ns == 0 && (thread->markers.rows.length > 0 || thread->n_levels > 0);

      listing->idle[index] = !is_main && !works && !tells && index > 0;
    }
}

/* A stalled thread uses no CPU, and the one that holds it up may use none either, but both must be shown. */
static void
keep_stalled_threads (Listing *listing)
{
  const RsProfile *profile = listing->profile;
  g_autoptr (GArray) threads = rs_profile_list_default_threads (profile, RS_WEIGHT_CPU);
  RsScope scope = { (const RsThreadIndex *) threads->data, threads->len, RS_RANGE_ALL };
  g_autoptr (GArray) stalls = rs_stalls_find (profile, &scope, MAX_STALLS);

  for (guint i = 0; i < stalls->len; i++)
    {
      const RsStall *stall = &g_array_index (stalls, RsStall, i);

      listing->idle[stall->longest.thread] = FALSE;
      if (stall->wait.holder != RS_NONE)
        listing->idle[stall->wait.holder] = FALSE;
    }
}

/* So must one that has a good part of the critical path, though it only sleeps. */
static void
keep_critical_threads (Listing *listing)
{
  const RsProfile *profile = listing->profile;
  g_autoptr (RsCriticalPath) path = rs_critical_path_find (profile, 0, RS_RANGE_ALL);
  g_autofree double *critical_ns = g_new0 (double, profile->n_threads);
  double least_ns = (double) rs_range_get_length (rs_profile_get_range (profile)) * IDLE_SHARE;

  for (const RsStretch *stretch = path->stretches; stretch < path->stretches + path->n_stretches; stretch++)
    {
      critical_ns[stretch->thread] += (double) (stretch->end_ns - stretch->start_ns);
      listing->idle[stretch->thread] &= critical_ns[stretch->thread] <= least_ns;
    }
}

/* Without the arguments in a process's label, which pool members do not share. */
static const char *
get_bare_name (const RsProfile *profile, RsThreadIndex index)
{
  if (rs_thread_goes_by_process (profile, index))
    return rs_profile_get_string (profile, profile->processes[profile->threads[index]->process]->name);
  return rs_profile_get_thread_name (profile, index);
}

/* "Worker #12" and "pool-3" without their numbers. */
static char *
dup_stem (const char *name)
{
  gsize length = strlen (name);

  while (length > 0 && (g_ascii_isdigit (name[length - 1]) || strchr (" #-_:/.", name[length - 1]) != NULL))
    length--;
  return length > 0 ? g_strndup (name, length) : g_strdup (name);
}

/* Threads pool within their process, and processes that have one thread pool with each other. */
static GHashTable *
find_pools (Listing *listing)
{
  const RsProfile *profile = listing->profile;
  GHashTable *pools = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);

  for (RsThreadIndex index = 1; index < profile->n_threads; index++)
    {
      const RsThread *thread = profile->threads[index];
      gboolean alone = listing->threads[thread->process]->len == 1;
      RsStringIndex process_name = profile->processes[thread->process]->name;
      g_autofree char *stem = dup_stem (get_bare_name (profile, index));
      g_autofree char *key =
          g_strdup_printf ("%d %u %s", alone, alone ? process_name : thread->process, stem);

      if (!alone && (thread->flags & RS_THREAD_MAIN))
        continue;
      listing->pools[index] = g_hash_table_lookup (pools, key);
      if (listing->pools[index] == NULL)
        g_hash_table_insert (pools, g_steal_pointer (&key), listing->pools[index] = new_indexes ());
      g_array_append_val (listing->pools[index], index);
    }
  return pools;
}

/* ---- Tracks made of markers ---- */

static GArray *
list_markers (const RsProfile *profile, RsThreadIndex thread, RsSchemaIndex schema)
{
  const RsMarkerTable *markers = &profile->threads[thread]->markers;
  const guint32 *order = rs_profile_get_marker_order (profile, thread);
  GArray *rows = new_indexes ();

  for (guint32 i = 0; i < markers->rows.length; i++)
    if (markers->schema[order[i]] == schema)
      g_array_append_val (rows, order[i]);
  return rows;
}

static RsSeries *
plot_field (const RsThread *thread, GArray *rows, RsStringIndex key)
{
  gint64 *time_ns = g_new (gint64, rows->len);
  double *value = g_new (double, rows->len);

  for (guint i = 0; i < rows->len; i++)
    {
      guint32 row = g_array_index (rows, guint32, i);
      guint32 field = rs_thread_find_marker_field (thread, row, key);

      time_ns[i] = thread->markers.start_ns[row];
      value[i] = field != RS_NONE ? rs_field_get_number (&thread->fields, field) : NAN;
    }
  return rs_series_new (time_ns, value, rows->len);
}

/* One track for each name that markers of the field's schema have. */
static void
add_graphs (Listing *listing, RsThreadIndex index, guint32 field)
{
  const RsProfile *profile = listing->profile;
  const RsSchemaFieldTable *fields = &profile->schema_fields;
  const RsThread *thread = profile->threads[index];
  const char *label = rs_profile_get_string (profile, fields->label[field] ?: fields->key[field]);
  g_autoptr (GArray) rows = list_markers (profile, index, fields->schema[field]);
  g_autoptr (GHashTable) by_name = g_hash_table_new (NULL, NULL);
  guint first = listing->tracks->len;

  for (guint i = 0; i < rows->len; i++)
    {
      RsStringIndex name = thread->markers.name[g_array_index (rows, guint32, i)];
      RsTrack *track = g_hash_table_lookup (by_name, GUINT_TO_POINTER (name));

      if (track == NULL)
        {
          track = add_track (listing, RS_TRACK_GRAPH, index, name * 1021 + field,
                             g_strdup_printf ("%s · %s", rs_profile_get_string (profile, name), label));
          track->index = field;
          track->rows = new_indexes ();
          g_hash_table_insert (by_name, GUINT_TO_POINTER (name), track);
        }
      g_array_append_val (track->rows, g_array_index (rows, guint32, i));
    }

  for (guint i = first; i < listing->tracks->len; i++)
    {
      RsTrack *track = listing->tracks->pdata[i];

      track->series = plot_field (thread, track->rows, fields->key[field]);
      track->idle |= track->series->extent.low == track->series->extent.high;
    }
}

/* It is 0 between frames. */
static void
add_frames (Listing *listing, RsThreadIndex index, const RsFrameTimes *times)
{
  RsTrack *track = add_track (listing, RS_TRACK_FRAMES, index, 0, g_strdup (_ ("Frame time")));
  gint64 *time_ns = g_new (gint64, 2 * (gsize) times->n_frames);
  double *value = g_new (double, 2 * (gsize) times->n_frames);
  guint32 length = 0;

  track->frames = times;
  track->rows = new_indexes ();
  track->idle = FALSE;
  for (guint32 i = 0; i < times->n_frames; i++)
    {
      RsRange range = times->frames[i].range;

      g_array_append_val (track->rows, times->frames[i].marker);
      time_ns[length] = range.start_ns;
      value[length++] = (double) rs_range_get_length (range) / RS_NS_PER_MS;
      if (i + 1 == times->n_frames || times->frames[i + 1].range.start_ns > range.end_ns)
        {
          time_ns[length] = range.end_ns;
          value[length++] = 0;
        }
    }
  track->series = rs_series_new (time_ns, value, length);
}

static void
add_marker_tracks (Listing *listing, RsThreadIndex index)
{
  const RsProfile *profile = listing->profile;
  const RsMarkerTable *markers = &profile->threads[index]->markers;
  const RsFrameTimes *frames = rs_profile_get_frame_times (profile, index);
  g_autofree guint8 *used = NULL;

  if (frames != NULL)
    add_frames (listing, index, frames);
  if (listing->network == RS_NONE && listing->screenshot == RS_NONE && listing->graphs->len == 0)
    return;
  used = g_new0 (guint8, profile->schemas.rows.length);
  for (guint32 row = 0; row < markers->rows.length; row++)
    if (markers->schema[row] != RS_NONE)
      used[markers->schema[row]] = TRUE;

  if (listing->screenshot != RS_NONE && used[listing->screenshot])
    {
      RsTrack *track = add_track (listing, RS_TRACK_SCREENSHOTS, index, 0, g_strdup (_ ("Screenshots")));

      track->rows = list_markers (profile, index, listing->screenshot);
      track->idle = FALSE;
    }
  if (listing->network != RS_NONE && used[listing->network])
    add_track (listing, RS_TRACK_NETWORK, index, 0, g_strdup (_ ("Network")))->lanes =
        rs_profile_get_lanes (profile, index, RS_LANES_NETWORK);
  for (guint i = 0; i < listing->graphs->len; i++)
    if (used[profile->schema_fields.schema[g_array_index (listing->graphs, guint32, i)]])
      add_graphs (listing, index, g_array_index (listing->graphs, guint32, i));
}

/* ---- Threads, pools and processes ---- */

static RsTrack *
add_thread (Listing *listing, RsThreadIndex index)
{
  const RsProfile *profile = listing->profile;
  RsTrack *track =
      add_track (listing, RS_TRACK_THREAD, index, 0, g_strdup (rs_profile_get_thread_name (profile, index)));

  track->activity = listing->activities->pdata[index];
  track->lanes = rs_profile_get_lanes (profile, index, RS_LANES_STRIP);
  track->leads = g_array_index (listing->threads[track->process], RsThreadIndex, 0) == index;
  return track;
}

/* The CPU use of a recorded process with one thread is in that thread's track. */
static gboolean
repeats_thread (Listing *listing, RsProcessIndex process, const RsCounter *counter)
{
  return (listing->profile->meta.flags & RS_PROFILE_RECORDED) && listing->threads[process]->len == 1
         && g_str_equal (rs_profile_get_string (listing->profile, counter->category), "CPU");
}

static void
add_counters (Listing *listing, RsProcessIndex process, gboolean idle, const RsTrack *pool)
{
  const RsProfile *profile = listing->profile;
  GArray *counters = listing->counters[process];
  gint64 end_ns = process < profile->n_processes ? profile->processes[process]->end_ns : RS_NO_TIME;

  for (guint i = 0; i < counters->len; i++)
    {
      guint32 index = g_array_index (counters, guint32, i);
      const RsCounter *counter = profile->counters[index];
      RsTrack *track = add_track (listing, RS_TRACK_COUNTER, RS_NONE, index,
                                  g_strdup (rs_profile_get_string (profile, counter->name)));

      track->index = index;
      track->process = counter->process;
      track->pool = pool;
      track->series = rs_series_new_for_counter (
          counter, end_ns != RS_NO_TIME ? end_ns : rs_profile_get_range (profile).end_ns);
      track->idle = idle || track->series->extent.low >= track->series->extent.high
                    || repeats_thread (listing, process, counter);
    }
  g_array_set_size (counters, 0);
}

/* "cc1" stays whole where every member has it. */
static char *
dup_pool_name (const RsProfile *profile, GArray *threads)
{
  const char *name = get_bare_name (profile, g_array_index (threads, RsThreadIndex, 0));

  for (guint i = 1; i < threads->len; i++)
    if (!g_str_equal (name, get_bare_name (profile, g_array_index (threads, RsThreadIndex, i))))
      return dup_stem (name);
  return g_strdup (name);
}

static void
add_pool (Listing *listing, GArray *threads)
{
  RsThreadIndex first = g_array_index (threads, RsThreadIndex, 0);
  RsTrack *pool = add_track (listing, RS_TRACK_POOL, first, 0, dup_pool_name (listing->profile, threads));
  gboolean of_processes = listing->threads[pool->process]->len == 1;
  g_autofree RsActivityIndex **parts = g_new (RsActivityIndex *, threads->len);
  const double *loads = rs_profile_get_thread_loads (listing->profile);
  double busy_ns = 0;

  for (guint i = 0; i < threads->len; i++)
    {
      guint position = listing->tracks->len;
      RsTrack *member = add_thread (listing, g_array_index (threads, RsThreadIndex, i));

      add_marker_tracks (listing, member->thread);
      for (; position < listing->tracks->len; position++)
        ((RsTrack *) listing->tracks->pdata[position])->pool = pool;
      if (of_processes)
        add_counters (listing, member->process, TRUE, pool);
      pool->idle &= member->idle;
      member->idle = FALSE;
      parts[i] = member->activity;
      busy_ns += loads[member->thread];
    }

  pool->idle &= busy_ns <= listing->most_busy_ns * IDLE_SHARE;
  pool->process = of_processes ? RS_NONE : pool->process;
  pool->rows = g_array_ref (threads);
  pool->activity = rs_activity_index_new_sum (listing->profile, parts, threads->len, RS_POOL_BINS);
}

static void
add_process (Listing *listing, RsProcessIndex process)
{
  GArray *threads = listing->threads[process];
  const double *loads = rs_profile_get_thread_loads (listing->profile);
  gboolean idle = threads->len > 0;

  for (guint i = 0; i < threads->len; i++)
    {
      RsThreadIndex index = g_array_index (threads, RsThreadIndex, i);
      GArray *pool = listing->pools[index];

      /* A thread may be shown for its waits alone, and its counters would then only take room. */
      idle &= listing->idle[index]
              || (listing->profile->n_processes > 1 && loads[index] <= listing->most_busy_ns * IDLE_SHARE);
      if (pool == NULL || pool->len < MIN_POOL)
        {
          add_thread (listing, index);
          add_marker_tracks (listing, index);
        }
      else if (g_array_index (pool, RsThreadIndex, 0) == index)
        add_pool (listing, pool);
    }
  add_counters (listing, process, idle, NULL);
}

/* The first process of a comparison's later side, or RS_NONE. */
static RsProcessIndex
find_other_side (const RsProfile *profile)
{
  const RsComparison *comparison = rs_profile_get_comparison (profile);

  for (RsThreadIndex index = 0; comparison != NULL && index < profile->n_threads; index++)
    if (comparison->thread_run[index] >= comparison->n_before)
      return profile->threads[index]->process;
  return RS_NONE;
}

/* A recording begins with the program that was started, and a browser with its busiest process. */
static void
add_processes (Listing *listing)
{
  const RsProfile *profile = listing->profile;
  RsProcessIndex first = 0, second = find_other_side (profile);

  if (!(profile->meta.flags & RS_PROFILE_RECORDED) && profile->n_threads > 0)
    first = profile->threads[rs_profile_find_leading_thread (profile)]->process;
  add_process (listing, first);
  if (second != first && second != RS_NONE)
    add_process (listing, second);
  for (RsProcessIndex process = 0; process <= profile->n_processes; process++)
    if (process != first && process != second)
      add_process (listing, process);
}

/* Which thread a recording meets first is chance, so they go by their names. */
static int
compare_threads (gconstpointer a, gconstpointer b, gpointer data)
{
  const RsProfile *profile = data;
  const RsThread *first = profile->threads[*(const RsThreadIndex *) a],
                 *second = profile->threads[*(const RsThreadIndex *) b];

  if ((first->flags | second->flags) & RS_THREAD_MAIN)
    return (int) (second->flags & RS_THREAD_MAIN) - (int) (first->flags & RS_THREAD_MAIN);
  return strverscmp (rs_profile_get_string (profile, first->name),
                     rs_profile_get_string (profile, second->name));
}

/* Counters that belong to no process are listed under an extra one. */
static void
group_by_process (Listing *listing)
{
  const RsProfile *profile = listing->profile;

  for (RsProcessIndex process = 0; process <= profile->n_processes; process++)
    {
      listing->threads[process] = new_indexes ();
      listing->counters[process] = new_indexes ();
    }
  for (int is_main = TRUE; is_main >= FALSE; is_main--)
    for (RsThreadIndex index = 0; index < profile->n_threads; index++)
      if (!!(profile->threads[index]->flags & RS_THREAD_MAIN) == is_main)
        g_array_append_val (listing->threads[profile->threads[index]->process], index);
  for (RsProcessIndex process = 0;
       profile->meta.flags & RS_PROFILE_RECORDED && process < profile->n_processes; process++)
    g_array_sort_with_data (listing->threads[process], compare_threads, (gpointer) profile);
  for (guint32 index = 0; index < profile->n_counters; index++)
    g_array_append_val (listing->counters[MIN (profile->counters[index]->process, profile->n_processes)],
                        index);
}

static gpointer
derive_tracks (const RsProfile *profile, guint32 unused)
{
  RsTracks *self = g_new0 (RsTracks, 1);
  g_autoptr (GPtrArray) activities = g_ptr_array_new ();
  g_autoptr (GArray) graphs = new_indexes ();
  g_autoptr (RsStackColors) colors = rs_stack_colors_new (profile, NULL);
  g_autofree guint8 *idle = g_new0 (guint8, profile->n_threads);
  g_autofree GArray **pools = g_new0 (GArray *, profile->n_threads);
  g_autofree GArray **threads = g_new (GArray *, profile->n_processes + 1);
  g_autofree GArray **counters = g_new (GArray *, profile->n_processes + 1);
  g_autoptr (GHashTable) pool_table = NULL;
  Listing listing = { profile,
                      g_ptr_array_new_with_free_func (track_free),
                      activities,
                      idle,
                      pools,
                      threads,
                      counters,
                      graphs,
                      rs_profile_find_schema (profile, RS_NETWORK_TYPE),
                      rs_profile_find_schema (profile, RS_SCREENSHOT_TYPE) };

  for (guint32 field = 0; field < profile->schema_fields.rows.length; field++)
    if (profile->schema_fields.graph[field] != RS_GRAPH_NONE)
      g_array_append_val (graphs, field);
  for (RsThreadIndex index = 0; index < profile->n_threads; index++)
    g_ptr_array_add (activities, rs_activity_index_new (profile, index, colors));
  group_by_process (&listing);
  find_idle_threads (&listing);
  if (profile->n_threads > 0 && memchr (idle, TRUE, profile->n_threads) != NULL)
    {
      keep_stalled_threads (&listing);
      if (profile->meta.flags & RS_PROFILE_RECORDED)
        keep_critical_threads (&listing);
    }
  pool_table = find_pools (&listing);
  add_processes (&listing);

  for (RsProcessIndex process = 0; process <= profile->n_processes; process++)
    {
      g_array_unref (threads[process]);
      g_array_unref (counters[process]);
    }

  self->tracks = listing.tracks;
  self->overview = rs_activity_index_new_sum (profile, (RsActivityIndex **) activities->pdata,
                                              activities->len, OVERVIEW_BINS);
  return self;
}

static void
tracks_free (gpointer data)
{
  RsTracks *self = data;

  rs_activity_index_free (self->overview);
  g_ptr_array_unref (self->tracks);
  g_free (self);
}

const RsTracks *
rs_profile_get_tracks (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_tracks, 0, tracks_free);
}
