#include "model/analysis/rs-excerpt.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "model/analysis/rs-copy-events.h"
#include "model/analysis/rs-sharing.h"
#include "model/profile/rs-notes.h"
#include "model/stacks/rs-source-file.h"

/* RS_ALIGN_AUTO goes by the clock unless that leaves more of the timeline empty than this. */
#define MAX_IDLE_MS 60000
/* Beyond this a merge shares equal stacks. That takes time, but a query for each profile would otherwise need
 * room for the stacks of them all. */
#define FEW_PROFILES 10

const char *const rs_alignment_names[] = { "auto", "clock", "start", NULL };

/* One profile on its way into a builder. */
typedef struct
{
  RsCopier copier;
  RsCopyTimes times;
  const char *label;
  /* For a merge: the strings of the pids and tids that earlier profiles have, and this one's place. */
  GHashTable *taken_ids;
  guint place;

  RsProcessIndex *processes; /* Per process and thread of the source: its copy, or RS_NONE. */
  RsThreadIndex *threads;
} Part;

static RsStringIndex
copy_id (Part *part, RsStringIndex id)
{
  RsStringIndex copy = rs_copy_string (&part->copier, id);

  if (part->taken_ids == NULL || !g_hash_table_contains (part->taken_ids, GUINT_TO_POINTER (copy)))
    return copy;
  return rs_builder_intern_printf (
      part->copier.builder, "%s.%u",
      id != RS_EMPTY_STRING ? rs_profile_get_string (part->copier.source, id) : "0", part->place);
}

static RsStringIndex
copy_process_name (Part *part, RsStringIndex name)
{
  if (part->label == NULL)
    return rs_copy_string (&part->copier, name);
  return rs_builder_intern_printf (part->copier.builder, "%s%s%s", part->label,
                                   name != RS_EMPTY_STRING ? ": " : "",
                                   rs_profile_get_string (part->copier.source, name));
}

static RsProcessIndex
copy_process (Part *part, RsProcessIndex index)
{
  RsCopier *copier = &part->copier;
  RsProcess process = *copier->source->processes[index];

  if (part->processes[index] != RS_NONE)
    return part->processes[index];
  process.pid = copy_id (part, process.pid);
  process.name = copy_process_name (part, process.name);
  process.type = rs_copy_string (copier, process.type);
  process.command_line = rs_copy_string (copier, process.command_line);
  process.parent = process.parent != RS_NONE ? part->processes[process.parent] : RS_NONE;
  /* The kernel's totals would be wrong for a part of a life. */
  if (!rs_range_holds_life (part->times.range, copier->source, process.start_ns, process.end_ns))
    {
      process.usage = (RsUsage){ 0 };
      process.peak_resident_bytes = 0;
    }
  process.start_ns = rs_copy_time (&part->times, process.start_ns);
  process.end_ns = rs_copy_time (&part->times, process.end_ns);
  part->processes[index] = rs_builder_add_process (copier->builder, process.pid, process.name);
  *rs_builder_peek (copier->builder)->processes[part->processes[index]] = process;
  return part->processes[index];
}

static void
copy_thread (Part *part, RsThreadIndex index)
{
  RsCopier *copier = &part->copier;
  const RsThread *source = copier->source->threads[index];
  RsProcessIndex process = copy_process (part, source->process);
  RsStringIndex tid = copy_id (part, source->tid);
  RsThread *thread;

  part->threads[index] =
      rs_builder_add_thread (copier->builder, process, tid, rs_copy_string (copier, source->name));
  thread = rs_builder_get_thread (copier->builder, part->threads[index]);
  thread->flags = source->flags;
  thread->weight_unit = source->weight_unit;
  thread->samplers = rs_copy_string (copier, source->samplers);
  thread->creator = source->creator < index ? part->threads[source->creator] : RS_NONE;
  if (rs_range_holds_life (part->times.range, copier->source, source->start_ns, source->end_ns))
    thread->usage = source->usage;
  thread->start_ns = rs_copy_time (&part->times, source->start_ns);
  thread->end_ns = rs_copy_time (&part->times, source->end_ns);
  rs_copy_thread_events (copier, &part->times, source, thread);
}

static void
copy_counter (Part *part, const RsCounter *source)
{
  RsCopier *copier = &part->copier;
  RsCounter *counter = rs_builder_add_counter (copier->builder, part->processes[source->process],
                                               rs_copy_string (copier, source->name));

  counter->category = rs_copy_string (copier, source->category);
  counter->description = rs_copy_string (copier, source->description);
  counter->unit = rs_copy_string (copier, source->unit);
  counter->color = rs_copy_string (copier, source->color);
  counter->flags = source->flags;
  rs_copy_counter_samples (&part->times, source, counter);
}

static void
copy_gaps (Part *part)
{
  const RsGapTable *gaps = &part->copier.source->gaps;

  for (guint32 i = 0; i < gaps->rows.length; i++)
    {
      RsProcessIndex process = gaps->process[i] != RS_NONE ? part->processes[gaps->process[i]] : RS_NONE;
      RsThreadIndex thread = gaps->thread[i] != RS_NONE ? part->threads[gaps->thread[i]] : RS_NONE;

      if (gaps->start_ns[i] < part->times.range.end_ns && gaps->end_ns[i] >= part->times.range.start_ns
          && (process == RS_NONE) == (gaps->process[i] == RS_NONE)
          && (thread == RS_NONE) == (gaps->thread[i] == RS_NONE))
        rs_builder_add_gap (part->copier.builder, gaps->kind[i], process, thread,
                            (RsRange){ rs_copy_time (&part->times, gaps->start_ns[i]),
                                       rs_copy_time (&part->times, gaps->end_ns[i]) });
    }
}

static void
copy_warnings (Part *part)
{
  const RsProfile *source = part->copier.source;

  for (guint32 i = 0; i < source->warnings.rows.length; i++)
    rs_builder_add_warning_text (part->copier.builder,
                                 rs_profile_get_string (source, source->warnings.text[i]));
}

/* A note on a function comes along if the function has. */
static void
copy_notes (Part *part)
{
  g_autoptr (RsNotes) notes = rs_notes_new_from_profile (part->copier.source);
  g_autofree RsFuncIndex *funcs = rs_notes_find_funcs (notes, part->copier.source);

  for (guint i = 0; i < notes->n_notes; i++)
    {
      RsNote note = notes->notes[i];

      if (!rs_note_concerns (&note, part->times.range)
          || (funcs[i] != RS_NONE && part->copier.funcs[funcs[i]] == 0))
        continue;
      note.range = (RsRange){ rs_copy_time (&part->times, note.range.start_ns),
                              rs_copy_time (&part->times, note.range.end_ns) };
      rs_builder_add_note (part->copier.builder, &note);
    }
}

/* All that belongs to @threads, or to all threads if that is NULL. */
static void
copy_part (Part *part, const RsThreadIndex *threads, guint32 n_threads)
{
  const RsProfile *source = part->copier.source;
  g_autofree RsProcessIndex *process_copies = g_new (RsProcessIndex, source->n_processes);
  g_autofree RsThreadIndex *thread_copies = g_new (RsThreadIndex, source->n_threads);
  g_autofree guint8 *chosen = g_new0 (guint8, source->n_threads);

  part->processes = process_copies;
  part->threads = thread_copies;
  for (guint32 row = 0; row < source->named_weights.rows.length; row++)
    rs_copy_named_weight (&part->copier, row);
  if (part->taken_ids != NULL)
    rs_copy_sampled_stacks (&part->copier);
  for (RsProcessIndex i = 0; i < source->n_processes; i++)
    process_copies[i] = RS_NONE;
  for (RsProcessIndex i = 0; threads == NULL && i < source->n_processes; i++)
    copy_process (part, i);
  for (guint32 i = 0; threads != NULL && i < n_threads; i++)
    chosen[threads[i]] = TRUE;

  for (RsThreadIndex i = 0; i < source->n_threads; i++)
    if (threads == NULL || chosen[i])
      copy_thread (part, i);
    else
      thread_copies[i] = RS_NONE;
  for (RsThreadIndex i = 0; i < source->n_threads; i++)
    if (thread_copies[i] != RS_NONE)
      rs_copy_thread_waits (&part->copier, &part->times, thread_copies, source->threads[i],
                            rs_builder_get_thread (part->copier.builder, thread_copies[i]));
  for (guint32 i = 0; i < source->n_counters; i++)
    if (process_copies[source->counters[i]->process] != RS_NONE)
      copy_counter (part, source->counters[i]);
  copy_gaps (part);
  copy_warnings (part);
  copy_notes (part);
  rs_copier_clear (&part->copier);
}

/* What describes the profile as a whole. */
static void
copy_meta (RsCopier *copier)
{
  const RsProfile *source = copier->source;
  RsProfileMeta meta = source->meta;

  meta.product = rs_copy_string (copier, meta.product);
  meta.imported_from = rs_copy_string (copier, meta.imported_from);
  rs_builder_peek (copier->builder)->meta = meta;
  for (guint32 i = 0; i < source->properties.rows.length; i++)
    {
      const char *key = rs_profile_get_string (source, source->properties.key[i]);
      const char *json = rs_profile_get_string (source, source->properties.json[i]);

      if (!g_str_equal (key, RS_VIEW_PROPERTY))
        rs_builder_set_property (copier->builder, key, json, -1);
    }
}

RsProfile *
rs_profile_cut (const RsProfile *profile, const RsThreadIndex *threads, guint32 n_threads, RsRange range,
                GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProfileMeta *meta = &rs_builder_peek (builder)->meta;
  RsRange whole = rs_profile_get_range (profile);
  Part part = { .times.range = range };

  rs_copier_init (&part.copier, rs_profile_get_source (profile), builder, 0);
  copy_meta (&part.copier);
  if (range.start_ns > whole.start_ns || range.end_ns < whole.end_ns)
    {
      meta->start_ns = rs_copy_time (&part.times, whole.start_ns);
      meta->end_ns = rs_copy_time (&part.times, whole.end_ns);
    }
  copy_part (&part, threads, n_threads);
  return rs_builder_finish (builder, error);
}

RsProfile *
rs_profile_strip (const RsProfile *profile, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsBuilder) reduced = rs_builder_new_from_profile (rs_profile_get_source (profile));
  g_autoptr (RsProfile) allowed = NULL;
  Part part = { .times.range = RS_RANGE_ALL };

  rs_sharing_remove_private (reduced);
  allowed = rs_builder_finish (reduced, error);
  if (allowed == NULL)
    return NULL;
  rs_copier_init (&part.copier, allowed, builder, RS_COPY_STRIP);
  copy_meta (&part.copier);
  copy_part (&part, NULL, 0);
  return rs_builder_finish (builder, error);
}

/* ---- Merging ---- */

static gboolean
are_contemporary (const RsProfile *const *profiles, guint n_profiles)
{
  double first_ms = INFINITY, last_ms = -INFINITY, covered_ms = 0;

  for (guint i = 0; i < n_profiles; i++)
    {
      RsRange range = rs_profile_get_range (profiles[i]);
      double start_ms = profiles[i]->meta.start_time_ms + (double) range.start_ns / RS_NS_PER_MS;
      double length_ms = (double) (range.end_ns - range.start_ns) / RS_NS_PER_MS;

      first_ms = MIN (first_ms, start_ms);
      last_ms = MAX (last_ms, start_ms + length_ms);
      covered_ms += length_ms;
    }
  return last_ms - first_ms - covered_ms <= MAX_IDLE_MS;
}

/* How far to move @profile onto the clock of @first. */
static gint64
find_shift (const RsProfile *first, const RsProfile *profile, RsAlignment alignment)
{
  double shift_ns = (profile->meta.start_time_ms - first->meta.start_time_ms) * RS_NS_PER_MS;

  if (alignment == RS_ALIGN_START)
    return rs_profile_get_range (first).start_ns - rs_profile_get_range (profile).start_ns;
  return llround (fmax (fmin (shift_ns, RS_MAX_TIME), -RS_MAX_TIME));
}

static gboolean
has_true_sums (const RsProfileMeta *meta)
{
  return !(meta->flags & RS_PROFILE_UNTIMED) || meta->flags & RS_PROFILE_SUMMED;
}

static void
merge_meta (RsBuilder *builder, const RsProfile *profile, const RsCopyTimes *times, gboolean is_first)
{
  RsProfileMeta *meta = &rs_builder_peek (builder)->meta;
  RsRange range = rs_profile_get_range (profile);
  gint64 start_ns = rs_copy_time (times, range.start_ns), end_ns = rs_copy_time (times, range.end_ns);
  gboolean has_sums;

  meta->start_ns = is_first ? start_ns : MIN (meta->start_ns, start_ns);
  meta->end_ns = is_first ? end_ns : MAX (meta->end_ns, end_ns);
  if (is_first)
    return;
  /* One profile without timestamps makes the merged timeline a mere order. Sums of times stay valid only if
   * every profile has real ones. */
  if ((meta->flags ^ profile->meta.flags) & RS_PROFILE_UNTIMED)
    rs_builder_add_warning (
        builder, N_ ("One of the merged profiles has no times, so the timeline is only an order."));
  has_sums = has_true_sums (meta) && has_true_sums (&profile->meta);
  meta->flags = (meta->flags & profile->meta.flags & RS_PROFILE_RECORDED)
                | ((meta->flags | profile->meta.flags) & RS_PROFILE_UNTIMED);
  meta->flags |= meta->flags & RS_PROFILE_UNTIMED && has_sums ? RS_PROFILE_SUMMED : 0;
  meta->interval_ns = MIN (meta->interval_ns, profile->meta.interval_ns);
  meta->lost_records += profile->meta.lost_records;
}

static void
take_ids (const RsProfile *merged, RsProcessIndex first_process, RsThreadIndex first_thread,
          GHashTable *taken_ids)
{
  for (RsProcessIndex i = first_process; i < merged->n_processes; i++)
    g_hash_table_add (taken_ids, GUINT_TO_POINTER (merged->processes[i]->pid));
  for (RsThreadIndex i = first_thread; i < merged->n_threads; i++)
    g_hash_table_add (taken_ids, GUINT_TO_POINTER (merged->threads[i]->tid));
}

static void
merge_part (RsBuilder *builder, const RsProfile *profile, Part *part, RsCopyFlags flags)
{
  rs_copier_init (&part->copier, rs_profile_get_source (profile), builder, flags);
  if (profile->meta.flags & RS_PROFILE_RECORDED)
    part->copier.task_suffix = rs_builder_peek (builder)->n_threads;
  if (part->place == 0)
    copy_meta (&part->copier);
  merge_meta (builder, profile, &part->times, part->place == 0);
  copy_part (part, NULL, 0);
}

void
rs_builder_append_profile (RsBuilder *builder, const RsProfile *profile, gint64 shift_ns, guint place)
{
  g_autoptr (GHashTable) taken_ids = g_hash_table_new (NULL, NULL);
  Part part = { .times = { RS_RANGE_ALL, shift_ns }, .taken_ids = taken_ids, .place = place };

  take_ids (rs_builder_peek (builder), 0, 0, taken_ids);
  merge_part (builder, profile, &part, RS_COPY_JOIN_FUNCS | RS_COPY_JOIN_STACKS);
}

RsProfile *
rs_profile_merge (const RsProfile *const *profiles, const char *const *labels, guint n_profiles,
                  RsAlignment alignment, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (GHashTable) taken_ids = g_hash_table_new (NULL, NULL);
  const RsProfile *merged = rs_builder_peek (builder);

  if (alignment == RS_ALIGN_AUTO)
    alignment = are_contemporary (profiles, n_profiles) ? RS_ALIGN_CLOCK : RS_ALIGN_START;
  for (guint i = 0; i < n_profiles; i++)
    {
      Part part = { .times = { RS_RANGE_ALL, find_shift (profiles[0], profiles[i], alignment) },
                    .label = labels != NULL ? labels[i] : NULL,
                    .taken_ids = taken_ids,
                    .place = i };
      const char *kept_code = rs_profile_get_property (profiles[i], RS_KEPT_CODE_PROPERTY);

      merge_part (builder, profiles[i], &part,
                  RS_COPY_JOIN_FUNCS | (n_profiles > FEW_PROFILES ? RS_COPY_JOIN_STACKS : 0));
      if (i > 0 && kept_code != NULL)
        rs_builder_set_property (builder, RS_KEPT_CODE_PROPERTY, kept_code, -1);
      take_ids (merged, merged->n_processes - profiles[i]->n_processes,
                merged->n_threads - profiles[i]->n_threads, taken_ids);
    }
  return rs_builder_finish (builder, error);
}
