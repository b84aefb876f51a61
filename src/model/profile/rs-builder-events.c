/* Rows of a thread's or a counter's own tables. */
#include "model/profile/rs-builder-private.h"

#include <string.h>

#include "model/profile/rs-profile-private.h"

guint32
rs_thread_add_marker (RsThread *thread, const RsMarker *marker)
{
  RsMarkerTable *table = &thread->markers;
  guint32 row = rs_table_append (&table->rows, &rs_marker_layout);

  table->start_ns[row] = marker->start_ns;
  table->end_ns[row] = marker->end_ns;
  table->name[row] = marker->name;
  table->category[row] = marker->category;
  table->schema[row] = marker->schema;
  table->stack[row] = marker->stack;
  table->first_field[row] = marker->first_field;
  table->n_fields[row] = marker->n_fields;
  table->phase[row] = marker->phase;
  return row;
}

RsMarker
rs_thread_get_marker (const RsThread *thread, guint32 marker)
{
  const RsMarkerTable *table = &thread->markers;

  return (RsMarker){ table->start_ns[marker],    table->end_ns[marker],   table->name[marker],
                     table->category[marker],    table->schema[marker],   table->stack[marker],
                     table->first_field[marker], table->n_fields[marker], table->phase[marker] };
}

RsSpanLevel *
rs_thread_ensure_level (RsThread *thread, guint32 depth)
{
  if (depth >= thread->n_levels)
    {
      if (depth >= rs_count_level_room (thread->n_levels))
        thread->levels = g_renew (RsSpanLevel, thread->levels, rs_count_level_room (depth + 1));
      memset (thread->levels + thread->n_levels, 0, (depth + 1 - thread->n_levels) * sizeof (RsSpanLevel));
      thread->n_levels = depth + 1;
    }
  return &thread->levels[depth];
}

void
rs_span_level_add_note (RsSpanLevel *level, guint32 first_field, guint32 n_fields, RsSpanFlags flags)
{
  RsSpanNoteTable *table = &level->notes;
  guint32 row = rs_table_append (&table->rows, &rs_span_note_layout);

  table->span[row] = level->spans.rows.length - 1;
  table->first_field[row] = first_field;
  table->n_fields[row] = n_fields;
  table->flags[row] = flags;
}

void
rs_thread_close_spans (RsThread *thread, const RsStackTable *stacks)
{
  for (guint32 depth = thread->n_levels; depth-- > 1;)
    {
      const RsSpanLevel *level = &thread->levels[depth];
      RsSpanLevel *above = &thread->levels[depth - 1];
      guint32 length = level->spans.rows.length, n_above = above->spans.rows.length;
      gint64 covered_ns = n_above > 0 ? rs_span_level_get_end (above, n_above - 1) : -RS_MAX_TIME;
      guint32 first = rs_times_lower_bound (level->spans.start_ns, length, covered_ns + 1);
      RsStackIndex caller = first < length ? stacks->prefix[level->spans.stack[length - 1]] : RS_NONE;

      if (caller == RS_NONE)
        continue;
      rs_span_level_add (above, level->spans.start_ns[first], rs_span_level_get_end (level, length - 1),
                         caller);
      rs_span_level_add_note (above, 0, 0, RS_SPAN_UNSTARTED | RS_SPAN_UNENDED);
    }
}

void
rs_thread_add_allocation (RsThread *thread, const RsAllocation *allocation)
{
  RsAllocationTable *table = &thread->allocations;
  guint32 row = rs_table_append (&table->rows, &rs_allocation_layout);

  table->time_ns[row] = allocation->time_ns;
  table->stack[row] = allocation->stack;
  table->bytes[row] = allocation->bytes;
  table->address[row] = allocation->address;
  table->class_name[row] = allocation->class_name;
  table->is_js[row] = allocation->is_js;
  table->count[row] = allocation->is_remainder ? 0 : MAX (allocation->count, 1);
  table->error[row] = allocation->error;
}

void
rs_counter_add_sample (RsCounter *counter, gint64 time_ns, double delta, double operations)
{
  RsCounterSampleTable *table = &counter->samples;
  guint32 row = rs_table_append (&table->rows, &rs_counter_sample_layout);

  table->time_ns[row] = time_ns;
  table->delta[row] = delta;
  table->operations[row] = operations;
}

void
rs_thread_add_wait (RsThread *thread, const RsWaitRow *wait)
{
  RsWaitTable *table = &thread->waits;
  guint32 row = rs_table_append (&table->rows, &rs_wait_layout);

  table->start_ns[row] = wait->start_ns;
  table->end_ns[row] = wait->end_ns;
  table->delay_ns[row] = wait->delay_ns;
  table->stack[row] = wait->stack;
  table->object[row] = wait->object;
  table->waker[row] = wait->waker;
  table->waker_stack[row] = wait->waker_stack;
  table->target[row] = wait->target;
  table->wake[row] = wait->wake;
  table->flags[row] = wait->flags;
}

RsWaitRow
rs_thread_get_wait (const RsThread *thread, guint32 row)
{
  const RsWaitTable *table = &thread->waits;

  return (RsWaitRow){ table->start_ns[row], table->end_ns[row], table->delay_ns[row],    table->stack[row],
                      table->object[row],   table->waker[row],  table->waker_stack[row], table->target[row],
                      table->wake[row],     table->flags[row] };
}

/* The collector writes what it has seen so far of a long wait, and only the last piece knows how it ended. */
static gboolean
is_continued (const RsWaitTable *waits, guint32 row)
{
  return row + 1 < waits->rows.length && waits->flags[row] & (RS_WAIT_ROUGH | RS_WAIT_UNENDED)
         && waits->wake[row] == RS_WAKE_UNKNOWN && waits->end_ns[row] >= waits->start_ns[row + 1]
         && waits->stack[row] == waits->stack[row + 1];
}

static gboolean
is_settled (const RsWaitTable *waits)
{
  for (guint32 row = 0; row < waits->rows.length; row++)
    if (waits->delay_ns[row] > waits->end_ns[row] - waits->start_ns[row] || is_continued (waits, row)
        || (row > 0 && waits->start_ns[row] < waits->end_ns[row - 1]))
      return FALSE;
  return TRUE;
}

void
rs_waits_settle (RsWaitTable *waits)
{
  g_autofree guint32 *kept = NULL;
  guint32 n_kept = 0;

  rs_table_sort (&waits->rows, &rs_wait_layout, waits->start_ns);
  if (is_settled (waits))
    return;
  rs_table_unshare (&waits->rows, &rs_wait_layout);
  kept = g_new (guint32, waits->rows.length);
  for (guint32 row = 0; row < waits->rows.length; row++)
    if (is_continued (waits, row))
      waits->start_ns[row + 1] = waits->start_ns[row];
    else
      {
        /* A wait that was seen from outside may seem to last into the next. */
        gint64 limit_ns = row + 1 < waits->rows.length ? waits->start_ns[row + 1] : G_MAXINT64;
        gint64 woken_ns = waits->end_ns[row] - waits->delay_ns[row];

        waits->end_ns[row] = CLAMP (waits->end_ns[row], waits->start_ns[row], limit_ns);
        waits->delay_ns[row] =
            waits->end_ns[row] - CLAMP (woken_ns, waits->start_ns[row], waits->end_ns[row]);
        kept[n_kept++] = row;
      }
  rs_table_select (&waits->rows, &rs_wait_layout, kept, n_kept);
}

void
rs_thread_add_syscalls (RsThread *thread, gint64 time_ns, RsStringIndex name, guint32 count, gint64 total_ns)
{
  RsSyscallTable *table = &thread->syscalls;
  guint32 row = rs_table_append (&table->rows, &rs_syscall_layout);

  table->time_ns[row] = time_ns;
  table->name[row] = name;
  table->count[row] = count;
  table->total_ns[row] = total_ns;
}
