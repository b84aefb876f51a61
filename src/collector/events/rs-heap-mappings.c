#include "collector/events/rs-heap-mappings.h"

#define N_GAPS 4

typedef struct
{
  guint64 start, end;
} Span;

typedef struct
{
  Span span;
  RsPagesState state;
  RsHeapOrigin origin; /* Of what made it usable. */
} Mapping;

struct RsHeapMappings
{
  RsHeapLedger *ledger;
  GTree *mappings; /* By their ends. They do not overlap. */

  /* Stretches between mappings where blocks lately were. */
  Span gaps[N_GAPS];
  guint n_gaps_found;
};

static int
compare_addresses (gconstpointer a, gconstpointer b, gpointer unused)
{
  return (GPOINTER_TO_SIZE (a) > GPOINTER_TO_SIZE (b)) - (GPOINTER_TO_SIZE (a) < GPOINTER_TO_SIZE (b));
}

RsHeapMappings *
rs_heap_mappings_new (RsHeapLedger *ledger)
{
  RsHeapMappings *self = g_new0 (RsHeapMappings, 1);

  self->ledger = ledger;
  self->mappings = g_tree_new_full (compare_addresses, NULL, NULL, g_free);
  return self;
}

void
rs_heap_mappings_free (RsHeapMappings *self)
{
  g_tree_unref (self->mappings);
  g_free (self);
}

void
rs_heap_mappings_copy_names (RsHeapMappings *self, RsCopier *copier)
{
  for (GTreeNode *node = g_tree_node_first (self->mappings); node != NULL; node = g_tree_node_next (node))
    {
      Mapping *mapping = g_tree_node_value (node);

      mapping->origin.stack = rs_copy_stack (copier, mapping->origin.stack);
    }
}

/* The first that overlaps @span, or NULL. */
static Mapping *
find_first (const RsHeapMappings *self, Span span)
{
  GTreeNode *node = g_tree_upper_bound (self->mappings, GSIZE_TO_POINTER (span.start));
  Mapping *mapping = node != NULL ? g_tree_node_value (node) : NULL;

  return mapping != NULL && span.start < span.end && mapping->span.start < span.end ? mapping : NULL;
}

RsPagesState
rs_heap_mappings_get_state (const RsHeapMappings *self, guint64 address)
{
  const Mapping *mapping = find_first (self, (Span){ address, address + 1 });

  return mapping != NULL ? mapping->state : RS_PAGES_UNKNOWN;
}

/* @count is as for the ledger. */
static void
add (RsHeapMappings *self, Mapping mapping, guint32 count)
{
  if (mapping.span.start >= mapping.span.end || mapping.state == RS_PAGES_UNKNOWN)
    return;
  g_tree_insert (self->mappings, GSIZE_TO_POINTER (mapping.span.end), g_memdup2 (&mapping, sizeof mapping));
  memset (self->gaps, 0, sizeof self->gaps);
  if (mapping.state == RS_PAGES_USABLE)
    rs_heap_ledger_begin_block (self->ledger, &mapping.origin, mapping.span.start,
                                (gint64) (mapping.span.end - mapping.span.start), count);
}

/* Takes the part within @span out of @mapping, and returns that. What is left keeps its stack. */
static Span
cut (RsHeapMappings *self, const RsHeapOrigin *origin, const Mapping *mapping, Span span)
{
  Mapping old = *mapping;

  g_tree_remove (self->mappings, GSIZE_TO_POINTER (old.span.end));
  if (old.state == RS_PAGES_USABLE)
    rs_heap_ledger_end_block (self->ledger, origin, old.span.start);
  old.origin.time_ns = origin->time_ns;
  add (self, (Mapping){ { old.span.start, span.start }, old.state, old.origin }, 0);
  add (self, (Mapping){ { span.end, old.span.end }, old.state, old.origin }, 0);
  return (Span){ MAX (old.span.start, span.start), MIN (old.span.end, span.end) };
}

void
rs_heap_mappings_replace (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 start, guint64 end,
                          RsPagesState state)
{
  Span span = { start, end };
  const Mapping *mapping;

  while ((mapping = find_first (self, span)) != NULL)
    cut (self, origin, mapping, span);
  add (self, (Mapping){ span, state, *origin }, 1);
}

void
rs_heap_mappings_protect (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 start, guint64 end,
                          RsPagesState state)
{
  const Mapping *mapping;

  for (Span span = { start, end }; (mapping = find_first (self, span)) != NULL;)
    {
      guint64 next = mapping->span.end;

      if (mapping->state != state)
        add (self, (Mapping){ cut (self, origin, mapping, span), state, *origin }, 1);
      span.start = next;
    }
}

static void
look_for_arena (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 address)
{
  GTreeNode *next = g_tree_upper_bound (self->mappings, GSIZE_TO_POINTER (address));
  GTreeNode *previous = next != NULL ? g_tree_node_previous (next) : g_tree_node_last (self->mappings);
  const Mapping *mapping = next != NULL ? g_tree_node_value (next) : NULL;

  if (mapping == NULL || address < mapping->span.start)
    {
      self->gaps[self->n_gaps_found++ % N_GAPS] =
          (Span){ previous != NULL ? GPOINTER_TO_SIZE (g_tree_node_key (previous)) : 0,
                  mapping != NULL ? mapping->span.start : G_MAXUINT64 };
      return;
    }
  if (mapping->state == RS_PAGES_USABLE)
    rs_heap_ledger_revoke_block (self->ledger, origin, mapping->span.start);
  g_tree_remove (self->mappings, GSIZE_TO_POINTER (mapping->span.end));
}

void
rs_heap_mappings_note_block (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 address)
{
  for (guint i = 0; i < N_GAPS; i++)
    if (address >= self->gaps[i].start && address < self->gaps[i].end)
      return;
  look_for_arena (self, origin, address);
}
