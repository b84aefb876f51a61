#include "collector/runtimes/hotspot/rs-hotspot-pauses.h"

#include "collector/host/rs-proc.h"
#include "collector/runtimes/hotspot/rs-hotspot-counters.h"

#define MAX_TEXT 64
/* The later ones are the pauses within a concurrent cycle. */
#define N_COLLECTORS_WITH_CAUSES 2

/* Interned, or NULL. */
static const char *
read_text (const RsUnwindInput *input, guint64 address)
{
  char text[MAX_TEXT] = "";

  input->read_code (address, text, sizeof text - 1, input->code_data);
  return text[0] != '\0' && g_str_is_ascii (text) ? g_intern_string (text) : NULL;
}

static RsHotspotField
find_collector_counter (GHashTable *counters, guint collector, const char *name)
{
  g_autofree char *full_name = g_strdup_printf ("sun.gc.collector.%u.%s", collector, name);

  return rs_hotspot_find_counter (counters, full_name);
}

/* The JVM's clock counts nanoseconds from its start, of which it keeps the date in whole milliseconds. */
static gint64
find_origin (GHashTable *counters, const RsUnwindInput *input)
{
  guint64 start_ms =
      rs_hotspot_read (input, 0, rs_hotspot_find_counter (counters, "sun.rt.createVmBeginTime"));
  gint64 now_us = g_get_real_time (), now_ns = rs_now_ns ();

  if (start_ms == 0 || start_ms > (guint64) now_us / 1000)
    return 0;
  return MAX (now_ns - (now_us - (gint64) start_ms * 1000) * RS_NS_PER_US + RS_NS_PER_MS / 2, 1);
}

static void
find_collectors (RsHotspotPauses *self, const RsHotspotLayout *layout, const RsUnwindInput *input)
{
  g_autoptr (GHashTable) counters = rs_hotspot_list_counters (layout, input);

  self->origin_ns = find_origin (counters, input);
  self->cause = rs_hotspot_find_counter (counters, "sun.gc.cause").offset;
  self->last_cause = rs_hotspot_find_counter (counters, "sun.gc.lastCause").offset;
  self->n_collectors = 0;
  for (guint i = 0; i < RS_HOTSPOT_MAX_COLLECTORS; i++)
    {
      const char *name = read_text (input, find_collector_counter (counters, i, "name").offset);

      /* That one counts whole cycles, most of which run beside the program. */
      if (name != NULL && !g_str_has_prefix (name, "Shenandoah"))
        self->collectors[self->n_collectors++] = (RsHotspotCollector){
          name,
          i < N_COLLECTORS_WITH_CAUSES && name[0] != 'Z',
          find_collector_counter (counters, i, "invocations"),
          find_collector_counter (counters, i, "time"),
          find_collector_counter (counters, i, "lastEntryTime"),
          find_collector_counter (counters, i, "lastExitTime"),
          .tally.known_ns = self->origin_ns,
        };
    }
  /* The JVM notes its start time only once it has started. Without counters there is nothing to wait for. */
  if (self->origin_ns == 0 && g_hash_table_size (counters) == 0)
    self->origin_ns = 1;
}

/* A pause sets its entry, the count, its exit and the total, in that order. TRUE if there was a new one. */
static gboolean
list_collector (RsHotspotPauses *self, RsHotspotCollector *collector, const RsUnwindInput *input,
                GArray *pauses)
{
  gint64 start_ns = rs_now_ns ();
  guint64 count = rs_hotspot_read (input, 0, collector->count), entry, exit, total;
  guint n_before = pauses->len;

  if (count <= collector->tally.count)
    {
      collector->tally.known_ns = MAX (collector->tally.known_ns, start_ns);
      return FALSE;
    }
  exit = rs_hotspot_read (input, 0, collector->exit);
  total = rs_hotspot_read (input, 0, collector->total);
  entry = rs_hotspot_read (input, 0, collector->entry);
  if (exit < entry || exit > (guint64) rs_now_ns () || total > exit
      || (gint64) total <= collector->tally.total_ns || rs_hotspot_read (input, 0, collector->count) != count)
    return FALSE;
  /* It lies between the last look and this one, also if the date has been set since the start. */
  self->origin_ns = MAX (self->origin_ns, collector->tally.known_ns - (gint64) entry - RS_NS_PER_MS);
  self->origin_ns = MIN (self->origin_ns, rs_now_ns () - (gint64) exit);
  rs_pause_tally_add (
      &collector->tally,
      &(RsPause){ { self->origin_ns + (gint64) entry, self->origin_ns + (gint64) exit }, collector->name },
      count, (gint64) total, pauses);
  return pauses->len > n_before;
}

void
rs_hotspot_pauses_list (RsHotspotPauses *self, const RsHotspotLayout *layout, const RsUnwindInput *input,
                        GArray *pauses)
{
  guint latest = RS_NONE;
  gboolean has_cause = FALSE;

  self->read_ns = rs_now_ns ();
  if (self->origin_ns == 0)
    find_collectors (self, layout, input);
  for (guint i = 0; i < self->n_collectors && self->origin_ns != 0; i++)
    if (list_collector (self, &self->collectors[i], input, pauses)
        && (latest == RS_NONE
            || g_array_index (pauses, RsPause, latest).range.end_ns < self->collectors[i].tally.known_ns))
      {
        latest = pauses->len - 1;
        has_cause = self->collectors[i].has_cause;
      }
  /* Only the latest collection's is kept, from when it is over until the next begins. */
  if (has_cause && g_strcmp0 (read_text (input, self->cause), "No GC") == 0)
    g_array_index (pauses, RsPause, latest).cause = read_text (input, self->last_cause);
}
