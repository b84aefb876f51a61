/* A map from the 64-bit ids of a file to rows. Unlike a GHashTable's, its hash cannot be made to collide. */
#pragma once

#include <string.h>

#include "model/base/rs-row-index.h"

G_BEGIN_DECLS

typedef struct
{
  guint64 id;
  guint32 space; /* 1 + the caller's; 0 in a free slot. */
  guint32 row;
} RsIdSlot;

/* All zeros is an empty map. An id counts within its space, so that one map can serve several tables. */
typedef struct
{
  RsIdSlot *slots;
  gsize n_slots;
  gsize n_ids;
} RsIdMap;

static inline RsIdSlot *
rs_id_map_probe (const RsIdMap *self, guint32 space, guint64 id)
{
  for (gsize i = rs_hash_add (rs_hash_add (0, id), space);; i++)
    {
      RsIdSlot *slot = &self->slots[i & (self->n_slots - 1)];

      if (slot->space == 0 || (slot->id == id && slot->space == space + 1))
        return slot;
    }
}

/* Or RS_NONE. @space is below RS_NONE. */
static inline guint32
rs_id_map_get (const RsIdMap *self, guint32 space, guint64 id)
{
  const RsIdSlot *slot = self->n_slots > 0 ? rs_id_map_probe (self, space, id) : NULL;

  return slot != NULL && slot->space != 0 ? slot->row : RS_NONE;
}

static inline void
rs_id_map_grow (RsIdMap *self)
{
  RsIdMap old = *self;

  self->n_slots = MAX (old.n_slots * 2, 16);
  self->slots = g_new0 (RsIdSlot, self->n_slots);
  for (gsize i = 0; i < old.n_slots; i++)
    if (old.slots[i].space != 0)
      *rs_id_map_probe (self, old.slots[i].space - 1, old.slots[i].id) = old.slots[i];
  g_free (old.slots);
}

/* The id's row, to read or set; RS_NONE if the id is new. It moves when the map is next added to. */
static inline guint32 *
rs_id_map_ensure (RsIdMap *self, guint32 space, guint64 id)
{
  RsIdSlot *slot;

  if (G_UNLIKELY (self->n_ids * 2 >= self->n_slots))
    rs_id_map_grow (self);
  slot = rs_id_map_probe (self, space, id);
  if (slot->space == 0)
    {
      *slot = (RsIdSlot){ id, space + 1, RS_NONE };
      self->n_ids++;
    }
  return &slot->row;
}

static inline void
rs_id_map_set (RsIdMap *self, guint32 space, guint64 id, guint32 row)
{
  *rs_id_map_ensure (self, space, id) = row;
}

static inline void
rs_id_map_clear (RsIdMap *self)
{
  g_free (self->slots);
  *self = (RsIdMap){ 0 };
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsIdMap, rs_id_map_clear)

G_END_DECLS
