#include "collector/runtimes/hotspot/rs-hotspot-scopes.h"

#include "collector/arch/rs-hotspot-arch.h"
#include "symbols/rs-isa.h"

#define WORD 8
#define MAX_SCOPES 128
#define MAX_LOOP_END 128
#define C2_LEVEL 4
#define UNKNOWN_BCI G_MAXINT32

typedef struct
{
  guint64 method;
  gint32 bci;
} Scope;

/* Outermost first. */
typedef struct
{
  Scope scopes[MAX_SCOPES];
  guint length;
} Chain;

static RsSlice
get_descriptor (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 index)
{
  return rs_slice_cut (blob->pcs, index * layout->pc_desc.size, layout->pc_desc.size);
}

static guint64
get_pc (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 index)
{
  return blob->code_start + rs_hotspot_get_signed (get_descriptor (layout, blob, index), layout->pc_desc.pc);
}

/* The first descriptor at or after @pc, or their number. */
static guint
search (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 pc)
{
  guint low = 0, high = blob->pcs.size / layout->pc_desc.size;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (get_pc (layout, blob, middle) < pc)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

gboolean
rs_hotspot_has_scope_at (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 pc)
{
  return pc > blob->code_start && get_pc (layout, blob, search (layout, blob, pc)) == pc;
}

/* It is empty for the descriptors that only mark the two ends. */
static void
decode_chain (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint index, Chain *chain)
{
  guint64 offset = rs_hotspot_get (get_descriptor (layout, blob, index), layout->pc_desc.scope);
  Scope inner_first[MAX_SCOPES];
  guint length = 0;

  chain->length = 0;
  while (offset != 0)
    {
      RsCursor cursor = rs_cursor_at (blob->scopes, offset);
      guint64 method_number;

      offset = rs_hotspot_decode_number (layout, &cursor);
      method_number = rs_hotspot_decode_number (layout, &cursor);
      if (length == MAX_SCOPES || method_number == 0)
        return;
      inner_first[length++] =
          (Scope){ rs_hotspot_get (blob->metadata, (RsHotspotField){ (method_number - 1) * WORD, WORD }),
                   (gint32) (rs_hotspot_decode_number (layout, &cursor) - 1) };
      if (cursor.failed)
        return;
    }
  while (length > 0)
    chain->scopes[chain->length++] = inner_first[--length];
}

/* Cuts @chain to the calls that @other is within too. */
static void
keep_common (Chain *chain, const Chain *other)
{
  guint length = 1;

  while (length < MIN (chain->length, other->length)
         && chain->scopes[length - 1].bci == other->scopes[length - 1].bci
         && chain->scopes[length].method == other->scopes[length].method)
    length++;
  chain->length = MIN (chain->length, length);
}

static gboolean
is_poll (const RsHotspotBlob *blob, guint64 pc)
{
  return rs_hotspot_is_safepoint_poll (rs_slice_cut (blob->bytes, pc - blob->start, WORD));
}

/* Whether @pc is in the end of a loop that has descriptor @index as its poll, and no other before that. */
static gboolean
follows_poll_in_loop (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 pc, guint index)
{
  guint64 poll = get_pc (layout, blob, index), target;
  RsSlice rest =
      rs_slice_cut (blob->bytes, pc - blob->start, MIN (get_pc (layout, blob, index + 1) - pc, MAX_LOOP_END));
  gsize offset = 0;

  if (index == 0 || !is_poll (blob, poll))
    return FALSE;
  while (rs_isa_next_jump (rest, pc, &offset, &target))
    if (target <= poll && target > get_pc (layout, blob, index - 1))
      return TRUE;
  return FALSE;
}

/* Code that is not described belongs to the loop whose poll is next to it. Failing that, it is known to be
 * only in the methods that the descriptions on both sides of it share. */
static void
find_chain (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 pc, gboolean after_call,
            Chain *chain)
{
  guint index = search (layout, blob, pc);
  guint64 next_pc = get_pc (layout, blob, index);
  Chain previous = { .length = 0 };

  /* A call is described at its end, and a poll at its start. */
  if (next_pc == pc && !after_call && !is_poll (blob, pc))
    next_pc = get_pc (layout, blob, ++index);
  decode_chain (layout, blob, index, chain);
  if (next_pc == pc || index == 0)
    return;
  decode_chain (layout, blob, index - 1, &previous);
  if (follows_poll_in_loop (layout, blob, pc, index - 1))
    *chain = previous;
  else if (chain->length == 0)
    *chain = (Chain){ { previous.scopes[0] }, MIN (previous.length, 1) };
  else if (!is_poll (blob, next_pc))
    keep_common (chain, &previous);
}

const RsHotspotPlace *
rs_hotspot_find_compiled_place (const RsHotspotLayout *layout, RsHotspotMethods *methods,
                                const RsUnwindInput *input, RsHotspotBlob *blob, guint64 pc,
                                gboolean after_call)
{
  gpointer key = GSIZE_TO_POINTER (pc * 2 + after_call);
  const RsHotspotPlace *place = g_hash_table_lookup (blob->places, key);
  guint64 method = rs_hotspot_get (blob->bytes, layout->nmethod.method);
  RsHotspotTier tier = rs_hotspot_get (blob->bytes, layout->nmethod.level) == C2_LEVEL ? RS_HOTSPOT_TIER_C2
                                                                                       : RS_HOTSPOT_TIER_C1;
  gboolean is_named = TRUE;
  Chain chain;

  if (!rs_hotspot_holds_for (blob->valid_from_ns, input))
    return rs_hotspot_methods_intern_place (methods, NULL, 0, tier, NULL);
  if (place != NULL)
    return place;

  find_chain (layout, blob, pc, after_call, &chain);
  if (chain.length == 0 || chain.scopes[0].method != method)
    {
      chain.scopes[0] = (Scope){ method, UNKNOWN_BCI };
      chain.length = 1;
    }
  for (guint i = 0; i < chain.length; i++)
    {
      place = rs_hotspot_methods_intern_place (
          methods, rs_hotspot_methods_find (methods, input, chain.scopes[i].method), chain.scopes[i].bci,
          tier, place);
      is_named &= place->name != NULL;
    }
  if (is_named)
    g_hash_table_insert (blob->places, key, (gpointer) place);
  return place;
}
