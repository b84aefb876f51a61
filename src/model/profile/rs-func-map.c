#include "model/profile/rs-func-map.h"

#include <string.h>

struct RsFuncMap
{
  guint32 n_before;
  guint32 n_after;
  RsFuncIndex *funcs; /* NULL for growth. */
};

static gboolean
is_prefix (gconstpointer before, gsize before_size, gconstpointer after, gsize after_size)
{
  return before_size <= after_size
         && (before_size == 0 || before == after || memcmp (before, after, before_size) == 0);
}

#define COLUMN_HAS_GROWN(table, column)                                                                      \
  is_prefix (before->table.column, before->table.rows.length * sizeof *before->table.column,                 \
             after->table.column, after->table.rows.length * sizeof *after->table.column)

static gboolean
has_only_grown (const RsProfile *before, const RsProfile *after)
{
  return COLUMN_HAS_GROWN (text, byte) && COLUMN_HAS_GROWN (funcs, name) && COLUMN_HAS_GROWN (frames, func)
         && COLUMN_HAS_GROWN (stacks, frame);
}

/* An address within a library fits 48 bits. */
static gpointer
get_place (const RsProfile *profile, RsFrameIndex frame)
{
  guint64 lib = profile->funcs.lib[profile->frames.func[frame]];

  return GSIZE_TO_POINTER (lib << 48 ^ profile->frames.address[frame]);
}

static gboolean
has_place (const RsProfile *profile, RsFrameIndex frame)
{
  return profile->frames.address[frame] != RS_NO_ADDRESS && profile->frames.inline_depth[frame] == 0;
}

static void
map_by_name (RsFuncMap *self, const RsProfile *before, const RsProfile *after)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  for (RsFuncIndex func = 0; func < self->n_after; func++)
    g_hash_table_insert (names, (gpointer) rs_profile_get_func_name (after, func), GUINT_TO_POINTER (func));

  for (RsFuncIndex func = 0; func < self->n_before; func++)
    {
      const char *name = rs_profile_get_func_name (before, func);

      if (func < self->n_after && g_str_equal (name, rs_profile_get_func_name (after, func)))
        self->funcs[func] = func;
      else
        self->funcs[func] = GPOINTER_TO_UINT (g_hash_table_lookup (names, name));
    }
}

static void
map_by_address (RsFuncMap *self, const RsProfile *before, const RsProfile *after)
{
  g_autoptr (GHashTable) places = g_hash_table_new (NULL, NULL);

  for (RsFrameIndex frame = 0; frame < after->frames.rows.length; frame++)
    if (has_place (after, frame))
      g_hash_table_insert (places, get_place (after, frame), GUINT_TO_POINTER (after->frames.func[frame]));

  for (RsFrameIndex frame = 0; frame < before->frames.rows.length; frame++)
    {
      gpointer func;

      if (has_place (before, frame)
          && g_hash_table_lookup_extended (places, get_place (before, frame), NULL, &func))
        self->funcs[before->frames.func[frame]] = GPOINTER_TO_UINT (func);
    }
}

RsFuncMap *
rs_func_map_new (const RsProfile *before, const RsProfile *after)
{
  RsFuncMap *self = g_new0 (RsFuncMap, 1);

  self->n_before = before->funcs.rows.length;
  self->n_after = after->funcs.rows.length;
  if (!has_only_grown (before, after))
    {
      self->funcs = g_new (RsFuncIndex, self->n_before + 1);
      map_by_name (self, before, after);
      map_by_address (self, before, after);
    }
  return self;
}

void
rs_func_map_free (RsFuncMap *self)
{
  g_free (self->funcs);
  g_free (self);
}

gboolean
rs_func_map_is_growth (const RsFuncMap *self)
{
  return self->funcs == NULL;
}

RsFuncIndex
rs_func_map_get (const RsFuncMap *self, RsFuncIndex func)
{
  if (func == RS_NONE)
    return RS_NONE;
  if (func >= self->n_before)
    return func - self->n_before + self->n_after;
  return self->funcs != NULL ? self->funcs[func] : func;
}
