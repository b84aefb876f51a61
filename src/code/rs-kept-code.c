#include "code/rs-kept-code.h"

static void
binary_free (gpointer data)
{
  RsKeptBinary *self = data;

  g_free (self->key);
  g_ptr_array_unref (self->routines);
  g_free (self);
}

static void
passage_clear (gpointer passage)
{
  g_free (((RsSourcePassage *) passage)->text);
}

static void
source_free (gpointer data)
{
  RsKeptSource *self = data;

  g_free (self->path);
  g_array_unref (self->passages);
  g_free (self);
}

RsKeptCode *
rs_kept_code_new (void)
{
  RsKeptCode self = { g_ptr_array_new_with_free_func (binary_free),
                      g_ptr_array_new_with_free_func (source_free) };

  return g_memdup2 (&self, sizeof self);
}

void
rs_kept_code_free (RsKeptCode *self)
{
  g_ptr_array_unref (self->binaries);
  g_ptr_array_unref (self->sources);
  g_free (self);
}

RsKeptBinary *
rs_kept_code_add_binary (RsKeptCode *self, const char *key)
{
  RsKeptBinary *binary = g_new0 (RsKeptBinary, 1);

  binary->key = g_strdup (key);
  binary->routines = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_routine_unref);
  g_ptr_array_add (self->binaries, binary);
  return binary;
}

RsKeptSource *
rs_kept_code_add_source (RsKeptCode *self, const char *path)
{
  RsKeptSource *source = g_new (RsKeptSource, 1);

  *source = (RsKeptSource){ g_strdup (path), -1, 0, g_array_new (FALSE, FALSE, sizeof (RsSourcePassage)) };
  g_array_set_clear_func (source->passages, passage_clear);
  g_ptr_array_add (self->sources, source);
  return source;
}

RsKeptSource *
rs_kept_code_find_source (const RsKeptCode *self, const char *path)
{
  for (guint i = 0; i < self->sources->len; i++)
    if (g_str_equal (((RsKeptSource *) self->sources->pdata[i])->path, path))
      return self->sources->pdata[i];
  return NULL;
}

const char *
rs_profile_get_lib_key (const RsProfile *profile, RsLibIndex lib)
{
  return rs_profile_get_string (profile, profile->libs.code_id[lib] ?: profile->libs.path[lib]);
}
