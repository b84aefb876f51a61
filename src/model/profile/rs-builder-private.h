/* The builder's state, and how its tables are interned. */
#pragma once

#include "model/base/rs-row-index.h"
#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* Rows that were added, not interned, enter the index only when something is next interned. */
typedef struct
{
  RsRowIndex index;
  guint32 n_seen;
} LazyIndex;

typedef enum
{
  INDEX_STRINGS,
  INDEX_CATEGORIES,
  INDEX_SUBCATEGORIES,
  INDEX_LIBS,
  INDEX_FUNCS,
  INDEX_FRAMES,
  INDEX_STACKS,
  INDEX_SCHEMAS,
  INDEX_WARNINGS,
  N_INDEXES,
} IndexId;

struct RsBuilder
{
  RsProfile profile;
  LazyIndex indexes[N_INDEXES];
  guint32 process_capacity;
  guint32 thread_capacity;
  guint32 counter_capacity;
  const char *text_error; /* Untranslated: why a string could not be kept. */
};

typedef struct
{
  const char *text;
  gsize length;
} Text;

/* For the tables whose rows are told apart by one or two columns of indexes. */
typedef struct
{
  const guint32 *first_column, *second_column;
  guint32 first, second;
} Pair;

typedef union
{
  Text text;
  Pair pair;
  RsLib lib;
  RsFunc func;
  RsFrame frame;
} Key;

typedef struct
{
  Key (*load) (const RsProfile *profile, guint32 row, const Key *like);
  guint32 (*hash) (const Key *key);
  RsRowEqualFunc equal;
} KeyType;

/* The first row that equals @key, or RS_NONE. */
G_ALWAYS_INLINE static inline guint32
find_row (RsBuilder *self, IndexId id, const RsRows *table, KeyType type, Key key)
{
  LazyIndex *lazy = &self->indexes[id];

  for (; lazy->n_seen < table->length; lazy->n_seen++)
    {
      Key added = type.load (&self->profile, lazy->n_seen, &key);
      guint32 hash = type.hash (&added);
      RsRowSlot *slot = rs_row_index_find (&lazy->index, hash, type.equal, &added, &self->profile);

      if (slot->row == RS_NONE)
        rs_row_index_fill (&lazy->index, slot, hash, lazy->n_seen);
    }
  return rs_row_index_find (&lazy->index, type.hash (&key), type.equal, &key, &self->profile)->row;
}

static inline Key
load_pair (const RsProfile *profile, guint32 row, const Key *like)
{
  const guint32 *first = like->pair.first_column, *second = like->pair.second_column;

  return (Key){ .pair = { first, second, first[row], second[row] } };
}

static inline guint32
hash_pair (const Key *key)
{
  return rs_hash_pair (key->pair.first, key->pair.second);
}

static inline gboolean
pair_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const Pair *pair = key;

  return pair->first_column[row] == pair->first && pair->second_column[row] == pair->second;
}

G_ALWAYS_INLINE static inline guint32
find_pair (RsBuilder *self, IndexId id, const RsRows *table, Pair pair)
{
  return find_row (self, id, table, (KeyType){ load_pair, hash_pair, pair_equal }, (Key){ .pair = pair });
}

static inline guint32
find_name (RsBuilder *self, IndexId id, const RsRows *table, const RsStringIndex *column, RsStringIndex name)
{
  return find_pair (self, id, table, (Pair){ column, column, name, name });
}
/* Establishes the table's order and bounds. */
void rs_waits_settle (RsWaitTable *waits);

G_END_DECLS
