#include "model/base/rs-row-index.h"

#include <string.h>
#include <sys/auxv.h>

#include "model/base/rs-sparse.h"

guint64 rs_hash_seed;

__attribute__ ((constructor)) static void
seed_hashes (void)
{
  memcpy (&rs_hash_seed, (const void *) getauxval (AT_RANDOM), sizeof rs_hash_seed);
}

static inline guint64
load (const char *bytes, gsize size)
{
  guint64 word = 0;

  memcpy (&word, bytes, size);
  return word;
}

guint64
rs_hash_bytes (const char *bytes, gsize length)
{
  guint64 hash = rs_hash_add (0, length);

  /* The last load overlaps the one before, which spares a loop over single bytes. */
  if (length >= 8)
    {
      for (gsize i = 0; i + 8 < length; i += 8)
        hash = rs_hash_add (hash, load (bytes + i, 8));
      return rs_hash_add (hash, load (bytes + length - 8, 8));
    }
  if (length >= 4)
    return rs_hash_add (hash, load (bytes, 4) << 32 | load (bytes + length - 4, 4));
  if (length > 0)
    return rs_hash_add (hash, load (bytes, 1) << 16 | load (bytes + length / 2, 1) << 8
                                  | load (bytes + length - 1, 1));
  return hash;
}

void
rs_row_index_reserve (RsRowIndex *self, gsize n_rows)
{
  gsize n_slots = MAX (self->n_slots, 64);
  RsRowSlot *slots;

  while (n_slots <= n_rows * 2)
    n_slots *= 2;
  if (n_slots == self->n_slots)
    return;

  slots = rs_dense_new (RsRowSlot, n_slots);
  memset (slots, 0xff, n_slots * sizeof *slots);
  for (gsize i = 0; i < self->n_slots; i++)
    if (self->slots[i].row != RS_NONE)
      {
        gsize place = self->slots[i].hash;

        while (slots[place & (n_slots - 1)].row != RS_NONE)
          place++;
        slots[place & (n_slots - 1)] = self->slots[i];
      }
  g_free (self->slots);
  self->slots = slots;
  self->n_slots = n_slots;
}

void
rs_row_index_clear (RsRowIndex *self)
{
  g_free (self->slots);
  *self = (RsRowIndex){ 0 };
}
