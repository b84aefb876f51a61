#include "symbols/rs-late-names.h"

typedef struct
{
  RsJitMap *map;
  gint64 time_ns;
  RsFrameIndex frame;
} Code;

struct RsLateNames
{
  GArray *code;
  GHashTable *maps; /* Those that the code refers to. */
};

RsLateNames *
rs_late_names_new (void)
{
  RsLateNames names = { g_array_new (FALSE, FALSE, sizeof (Code)),
                        g_hash_table_new_full (NULL, NULL, (GDestroyNotify) rs_jit_map_unref, NULL) };

  return g_memdup2 (&names, sizeof names);
}

void
rs_late_names_free (RsLateNames *self)
{
  g_array_unref (self->code);
  g_hash_table_unref (self->maps);
  g_free (self);
}

void
rs_late_names_add (RsLateNames *self, RsFrameIndex frame, RsJitMap *map, gint64 time_ns)
{
  g_hash_table_add (self->maps, rs_jit_map_ref (map));
  g_array_append_val (self->code, ((Code){ map, time_ns, frame }));
}

RsLateNames *
rs_late_names_copy (const RsLateNames *self, const RsCopier *copier)
{
  RsLateNames *copy = rs_late_names_new ();

  for (guint i = 0; i < self->code->len; i++)
    {
      const Code *code = &g_array_index (self->code, Code, i);

      if (copier->frames[code->frame] != 0)
        rs_late_names_add (copy, copier->frames[code->frame] - 1, code->map, code->time_ns);
    }
  return copy;
}

RsFrameIndex
rs_late_names_apply (const RsLateNames *self, RsBuilder *builder)
{
  RsFrameTable *frames = &rs_builder_peek (builder)->frames;
  RsFrameIndex first = RS_NONE;
  GHashTableIter maps;
  gpointer map;

  g_hash_table_iter_init (&maps, self->maps);
  while (g_hash_table_iter_next (&maps, &map, NULL))
    rs_jit_map_refresh (map);
  for (guint i = 0; i < self->code->len; i++)
    {
      const Code *code = &g_array_index (self->code, Code, i);
      const char *name = rs_jit_map_find (code->map, frames->address[code->frame], code->time_ns);
      RsFuncIndex func;

      if (name == NULL)
        continue;
      func = rs_builder_intern_func (builder, &RS_FUNC_INIT (rs_builder_intern_string (builder, name, -1)));
      if (func == frames->func[code->frame])
        continue;
      if (first == RS_NONE)
        rs_table_unshare (&frames->rows, &rs_frame_layout);
      first = MIN (first, code->frame);
      frames->func[code->frame] = func;
    }
  return first;
}
