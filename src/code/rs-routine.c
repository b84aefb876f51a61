#include "code/rs-routine.h"

RsRoutine *
rs_routine_new (void)
{
  RsRoutine *self = g_atomic_rc_box_new0 (RsRoutine);

  self->scopes = g_array_new (FALSE, FALSE, sizeof (RsInlineScope));
  self->places = g_array_new (FALSE, FALSE, sizeof (RsCodePlace));
  self->names = g_hash_table_new (NULL, NULL);
  self->other_parts = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->texts = g_string_chunk_new (1024);
  return self;
}

RsRoutine *
rs_routine_ref (const RsRoutine *self)
{
  return g_atomic_rc_box_acquire ((RsRoutine *) self);
}

static void
clear (gpointer data)
{
  RsRoutine *self = data;

  g_bytes_unref (self->code);
  g_array_unref (self->scopes);
  g_array_unref (self->places);
  g_hash_table_unref (self->names);
  g_array_unref (self->other_parts);
  g_string_chunk_free (self->texts);
}

void
rs_routine_unref (RsRoutine *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const char *
rs_routine_intern (RsRoutine *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text ?: "", -1);

  return g_string_chunk_insert_const (self->texts, valid);
}

GArray *
rs_routine_split (const RsRoutine *self)
{
  RsSlice code = { g_bytes_get_data (self->code, NULL), g_bytes_get_size (self->code) };

  return rs_machine_code_split (self->machine, code, self->address);
}

RsRoutine *
rs_routines_find (const GPtrArray *routines, guint64 in_profile)
{
  for (guint i = 0; i < routines->len; i++)
    {
      RsRoutine *routine = routines->pdata[i];

      if (rs_routine_holds (routine, in_profile + routine->base))
        return routine;
    }
  return NULL;
}
