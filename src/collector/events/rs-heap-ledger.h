/* Makes rows of what one process allocates and frees, which it is told in order.
 *
 * Most blocks are freed at once. So changes are held for a few milliseconds, and the blocks that both begin
 * and end in that window become one pair of rows for each stack, without an address. Those that are alive at
 * the window's highest point stay apart, which keeps the peak exact. */
#pragma once

#include "collector/events/rs-heap-blocks.h"
#include "model/profile/rs-copier.h"

G_BEGIN_DECLS

typedef struct RsHeapLedger RsHeapLedger;

/* When something happens, and who does it. */
typedef struct
{
  gint64 time_ns;
  RsThreadIndex thread; /* RS_NONE if that has no row; its blocks then count only in the level. */
  RsStackIndex stack;
} RsHeapOrigin;

/* Told how the heap's level changes, some thousand times a second at most. */
typedef void (*RsHeapLevelFunc) (gint64 time_ns, double change, double n_operations, gpointer user_data);

RsHeapLedger *rs_heap_ledger_new (RsBuilder *builder, RsHeapLevelFunc on_level, gpointer user_data);
void rs_heap_ledger_free (RsHeapLedger *self);
void rs_heap_ledger_copy_names (RsHeapLedger *self, RsCopier *copier);

/* @count blocks have @bytes in all, of which one was seen; a count of 0 is what is left of an older block. It
 * ends any other block at @address. Both numbers must fit an RsHeapBlock. */
void rs_heap_ledger_begin_block (RsHeapLedger *self, const RsHeapOrigin *origin, guint64 address,
                                 gint64 bytes, guint32 count);
/* There need be none. */
void rs_heap_ledger_end_block (RsHeapLedger *self, const RsHeapOrigin *origin, guint64 address);
/* The same for one that should not have been counted. If it has no row yet, it gets none. */
void rs_heap_ledger_revoke_block (RsHeapLedger *self, const RsHeapOrigin *origin, guint64 address);
void rs_heap_ledger_end_all (RsHeapLedger *self, gint64 time_ns);
/* Fetches what a coming call for @address will need. */
void rs_heap_ledger_prefetch (const RsHeapLedger *self, guint64 address);

/* Writes the rows that are held. */
void rs_heap_ledger_flush (RsHeapLedger *self);
/* The same, unless there are many and their window is still open at @time_ns. */
void rs_heap_ledger_flush_unless_busy (RsHeapLedger *self, gint64 time_ns);

G_END_DECLS
