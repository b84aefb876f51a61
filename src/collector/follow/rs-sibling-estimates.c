#include "collector/follow/rs-sibling-estimates.h"

/* On a busy machine short threads start just after ticks, so their samples lie further apart than is due. */
#define GAP_SAMPLES 6
#define MAX_SURPLUS_SAMPLES 32

typedef struct RsSiblings
{
  RsStackIndex stack;     /* Of the last sample that had a surplus, or RS_NONE; */
  RsStackIndex estimated; /* and the same under its label, once that is needed. */
  gint64 surplus_ns;
} Siblings;

/* A runtime starts all its threads at one function, so their names must agree too, up to a pool's numbers. */
static Siblings *
find_siblings (RsLiveThread *thread)
{
  RsImage *image = thread->process->image;
  GHashTable *table = thread->roster->siblings;
  RsLocation routine = { 0 };
  g_autofree char *key = NULL;
  Siblings *siblings;

  if (thread->start_routine != 0)
    rs_address_space_locate (image->space, thread->start_routine, thread->start_ns, &routine);
  key = g_strdup_printf ("%p %" G_GINT64_MODIFIER "x %d %s %.*s", (gpointer) routine.module, routine.address,
                         image->forked, image->executable ?: "", (int) strcspn (thread->name, "0123456789"),
                         thread->name);
  siblings = g_hash_table_lookup (table, key);
  if (siblings == NULL)
    g_hash_table_insert (table, g_steal_pointer (&key),
                         siblings = g_memdup2 (&(Siblings){ RS_NONE, RS_NONE }, sizeof *siblings));
  return siblings;
}

void
rs_estimate_from_siblings (RsLiveThread *thread, GArray *rows)
{
  gint64 period_ns = thread->tick_period_ns;
  RsStackIndex stack;
  gint64 surplus_ns = rs_ledger_take_surplus (thread->ledger, &stack);
  Siblings *siblings;

  if (period_ns == 0 || rows->len == 0)
    return;
  if (thread->siblings == NULL)
    thread->siblings = find_siblings (thread);
  siblings = thread->siblings;

  siblings->surplus_ns = CLAMP (siblings->surplus_ns + surplus_ns, 0, MAX_SURPLUS_SAMPLES * period_ns);
  if (surplus_ns > period_ns / 4 && thread->n_new_samples <= 2)
    *siblings = (Siblings){ stack, RS_NONE, MAX (siblings->surplus_ns, GAP_SAMPLES * period_ns) };
  thread->n_new_samples = 0;

  for (guint i = 0; i < rows->len && siblings->stack != RS_NONE && siblings->surplus_ns > 0; i++)
    {
      RsLedgerRow *row = &g_array_index (rows, RsLedgerRow, i);

      if (row->what.state != RS_STATE_RUNNING || row->what.stack != RS_NONE || row->wall_ns > 2 * period_ns)
        continue;
      if (siblings->estimated == RS_NONE)
        siblings->estimated = rs_live_profile_mark_estimated (thread->profile, siblings->stack);
      row->what.stack = siblings->estimated;
      siblings->surplus_ns -= row->wall_ns;
    }
}
