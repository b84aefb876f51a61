#include "collector/runtimes/cpython/rs-cpython-pauses.h"

#include "collector/host/rs-proc.h"

#define N_YOUNG_ENTRIES 11
#define N_OLD_ENTRIES 3
#define MAX_TOTAL_S 1e9

/* A gc_generation_stats. All but its times are sums over the generation's collections so far. */
typedef struct
{
  gint64 start_ns, end_ns;
  guint64 count;
  guint64 objects[3];
  double total_s;
  guint64 heap_size;
} Entry;

/* Each generation has a circle of entries, and then a word for the index of the latest. */
#define CIRCLE_SIZE(n_entries) ((n_entries) * sizeof (Entry) + sizeof (guint64))
#define MAX_STATS_SIZE (CIRCLE_SIZE (N_YOUNG_ENTRIES) + 2 * CIRCLE_SIZE (N_OLD_ENTRIES))

static void
list_generation (RsCpythonPauses *self, guint generation, const guint8 *circle, guint n_entries,
                 GArray *pauses)
{
  static const char *const kinds[] = { "Generation 0", "Generation 1", "Generation 2" };
  guint latest = circle[n_entries * sizeof (Entry)];

  for (guint i = 1; i <= n_entries; i++)
    {
      Entry entry;

      memcpy (&entry, circle + (latest + i) % n_entries * sizeof entry, sizeof entry);
      /* One that is being written begins as a copy of the last, or is old in part. */
      if (entry.total_s > 0 && entry.total_s < MAX_TOTAL_S && entry.end_ns <= self->read_ns
          && entry.start_ns >= self->generations[generation].known_ns)
        rs_pause_tally_add (&self->generations[generation],
                            &(RsPause){ { entry.start_ns, entry.end_ns }, kinds[generation] }, entry.count,
                            (gint64) (entry.total_s * RS_NS_PER_S), pauses);
    }
}

void
rs_cpython_pauses_list (RsCpythonPauses *self, const RsCpythonMemory *memory, guint64 runtime_address,
                        GArray *pauses)
{
  const RsCpythonLayout *layout = memory->layout;
  guint n_young = layout->is_free_threaded ? 1 : N_YOUNG_ENTRIES,
        n_old = layout->is_free_threaded ? 1 : N_OLD_ENTRIES;
  gsize size = CIRCLE_SIZE (n_young) + 2 * CIRCLE_SIZE (n_old);
  guint8 stats[MAX_STATS_SIZE];
  guint64 address;

  if (layout->gc.timed_stats_size != size)
    return;
  self->read_ns = rs_now_ns ();
  address = rs_cpython_read_word (memory, rs_cpython_find_main_interpreter (memory, runtime_address)
                                              + layout->gc.stats);
  if (rs_proc_read_memory (address, stats, size, GINT_TO_POINTER (memory->tid)) != size)
    return;
  list_generation (self, 0, stats, n_young, pauses);
  for (guint i = 1; i < RS_CPYTHON_N_GENERATIONS; i++)
    list_generation (self, i, stats + CIRCLE_SIZE (n_young) + (i - 1) * CIRCLE_SIZE (n_old), n_old, pauses);
}
