#include "collector/account/rs-recent-map.h"

RsRecentMap
rs_recent_map_new (guint capacity)
{
  return (RsRecentMap){ { g_hash_table_new (NULL, NULL), g_hash_table_new (NULL, NULL) }, capacity };
}

void
rs_recent_map_clear (RsRecentMap *self)
{
  g_clear_pointer (&self->generations[0], g_hash_table_unref);
  g_clear_pointer (&self->generations[1], g_hash_table_unref);
}

void
rs_recent_map_age (RsRecentMap *self)
{
  g_hash_table_unref (self->generations[1]);
  self->generations[1] = self->generations[0];
  self->generations[0] = g_hash_table_new (NULL, NULL);
}

void
rs_recent_map_insert (RsRecentMap *self, guint64 id, guint32 row)
{
  if (g_hash_table_size (self->generations[0]) >= self->capacity)
    rs_recent_map_age (self);
  g_hash_table_insert (self->generations[0], GSIZE_TO_POINTER (id), GUINT_TO_POINTER (row));
}

guint32
rs_recent_map_lookup (const RsRecentMap *self, guint64 id)
{
  gpointer row;

  for (guint i = 0; i < G_N_ELEMENTS (self->generations); i++)
    if (g_hash_table_lookup_extended (self->generations[i], GSIZE_TO_POINTER (id), NULL, &row))
      return GPOINTER_TO_UINT (row);
  return RS_NONE;
}

void
rs_recent_map_copy_stacks (RsRecentMap *self, RsCopier *copier)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->generations); i++)
    {
      GHashTableIter iter;
      gpointer stack;

      g_hash_table_iter_init (&iter, self->generations[i]);
      while (g_hash_table_iter_next (&iter, NULL, &stack))
        g_hash_table_iter_replace (&iter,
                                   GUINT_TO_POINTER (rs_copy_stack (copier, GPOINTER_TO_UINT (stack))));
    }
}
