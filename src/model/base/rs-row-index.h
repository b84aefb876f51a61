/* A hash index of a table's rows, for interning. It holds hashes and row numbers; the caller compares. */
#pragma once

#include "model/base/rs-columns.h"

G_BEGIN_DECLS

typedef struct
{
  guint32 hash;
  guint32 row; /* RS_NONE in a free slot. */
} RsRowSlot;

/* All zeros is an empty index. */
typedef struct
{
  RsRowSlot *slots;
  gsize n_slots;
  guint32 n_rows;
} RsRowIndex;

typedef gboolean (*RsRowEqualFunc) (gconstpointer key, guint32 row, gconstpointer table);

/* Differs from run to run, so that no file can be made to collide. */
extern guint64 rs_hash_seed;

static inline guint64
rs_hash_add (guint64 hash, guint64 value)
{
  unsigned __int128 product = (unsigned __int128) (hash ^ value ^ rs_hash_seed) * 0x9e3779b97f4a7c15u;

  return (guint64) (product >> 64) ^ (guint64) product;
}

static inline guint64
rs_hash_pair (guint32 first, guint32 second)
{
  return rs_hash_add (rs_hash_add (0, (guint64) first << 32 | second), 0);
}

guint64 rs_hash_bytes (const char *bytes, gsize length);

/* Makes room for @n_rows in all. */
void rs_row_index_reserve (RsRowIndex *self, gsize n_rows);
void rs_row_index_clear (RsRowIndex *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsRowIndex, rs_row_index_clear)

/* The slot of the row that equals @key, or else the free slot to pass to rs_row_index_fill (). */
G_ALWAYS_INLINE static inline RsRowSlot *
rs_row_index_find (RsRowIndex *self, guint32 hash, RsRowEqualFunc equal, gconstpointer key,
                   gconstpointer table)
{
  if (G_UNLIKELY ((gsize) self->n_rows * 2 >= self->n_slots))
    rs_row_index_reserve (self, (gsize) self->n_rows + 1);

  for (gsize i = hash;; i++)
    {
      RsRowSlot *slot = &self->slots[i & (self->n_slots - 1)];

      if (slot->row == RS_NONE || (slot->hash == hash && equal (key, slot->row, table)))
        return slot;
    }
}

static inline void
rs_row_index_fill (RsRowIndex *self, RsRowSlot *slot, guint32 hash, guint32 row)
{
  *slot = (RsRowSlot){ hash, row };
  self->n_rows++;
}

G_END_DECLS
