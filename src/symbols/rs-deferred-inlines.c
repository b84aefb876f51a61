#include "symbols/rs-deferred-inlines.h"

struct RsDeferredInlines
{
  GHashTable *frames; /* A stand-in, to a GArray of RsFrameIndex. */
  GArray *stacks;     /* For each of the builder's that was seen, the one without stand-ins. */
};

RsDeferredInlines *
rs_deferred_inlines_new (void)
{
  RsDeferredInlines *self = g_new (RsDeferredInlines, 1);

  self->frames = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  self->stacks = g_array_new (FALSE, FALSE, sizeof (RsStackIndex));
  return self;
}

void
rs_deferred_inlines_free (RsDeferredInlines *self)
{
  g_hash_table_unref (self->frames);
  g_array_unref (self->stacks);
  g_free (self);
}

void
rs_deferred_inlines_add (RsDeferredInlines *self, RsFrameIndex stand_in, const RsFrameIndex *frames,
                         guint n_frames)
{
  g_hash_table_insert (self->frames, GUINT_TO_POINTER (stand_in),
                       g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *frames), frames, n_frames));
}

RsDeferredInlines *
rs_deferred_inlines_copy (const RsDeferredInlines *self, RsCopier *copier)
{
  RsDeferredInlines *copy = rs_deferred_inlines_new ();
  GHashTableIter entries;
  gpointer stand_in, frames;

  g_hash_table_iter_init (&entries, self->frames);
  while (g_hash_table_iter_next (&entries, &stand_in, &frames))
    if (copier->frames[GPOINTER_TO_UINT (stand_in)] != 0)
      {
        GArray *copied = g_array_copy (frames);

        for (guint i = 0; i < copied->len; i++)
          g_array_index (copied, RsFrameIndex, i) =
              rs_copy_frame (copier, g_array_index (copied, RsFrameIndex, i));
        g_hash_table_insert (copy->frames,
                             GUINT_TO_POINTER (rs_copy_frame (copier, GPOINTER_TO_UINT (stand_in))), copied);
      }
  return copy;
}

static RsStackIndex
expand_stack (const RsDeferredInlines *self, RsBuilder *builder, RsStackIndex stack)
{
  const RsStackTable *stacks = &rs_builder_peek (builder)->stacks;
  const GArray *frames = g_hash_table_lookup (self->frames, GUINT_TO_POINTER (stacks->frame[stack]));
  RsStackIndex prefix = stacks->prefix[stack];

  if (prefix != RS_NONE)
    prefix = g_array_index (self->stacks, RsStackIndex, prefix);
  if (frames == NULL)
    return prefix == stacks->prefix[stack] ? stack
                                           : rs_builder_intern_stack (builder, prefix, stacks->frame[stack]);
  for (guint i = 0; i < frames->len; i++)
    prefix = rs_builder_intern_stack (builder, prefix, g_array_index (frames, RsFrameIndex, i));
  return prefix;
}

void
rs_deferred_inlines_apply (RsDeferredInlines *self, RsBuilder *builder)
{
  RsProfile *profile = rs_builder_peek (builder);

  if (g_hash_table_size (self->frames) == 0)
    return;
  while (self->stacks->len < profile->stacks.rows.length)
    {
      RsStackIndex expanded = expand_stack (self, builder, self->stacks->len);

      g_array_append_val (self->stacks, expanded);
    }
  rs_renumber_event_stacks (profile, (const RsStackIndex *) self->stacks->data);
}

static void
renumber_stacks (const RsTableSlot *slots, gpointer holder, const RsStackIndex *new_index)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    for (guint i = 0; i < slot->layout->n_columns; i++)
      if (slot->layout->columns[i].kind == RS_COLUMN_STACK)
        {
          RsRows *table = rs_table_slot_get (slot, holder);
          RsStackIndex *cells;

          rs_table_unshare (table, slot->layout);
          cells = (RsStackIndex *) rs_table_get_column (table, &slot->layout->columns[i]);
          for (guint32 row = 0; row < table->length; row++)
            if (cells[row] != RS_NONE)
              cells[row] = new_index[cells[row]];
        }
}

void
rs_renumber_event_stacks (RsProfile *profile, const RsStackIndex *new_index)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      renumber_stacks (rs_thread_slots, profile->threads[i], new_index);
      for (guint32 depth = 0; depth < profile->threads[i]->n_levels; depth++)
        renumber_stacks (rs_span_level_slots, &profile->threads[i]->levels[depth], new_index);
    }
}
