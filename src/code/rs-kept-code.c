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
  binary->recording = self->recording;
  binary->routines = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_routine_unref);
  g_ptr_array_add (self->binaries, binary);
  return binary;
}

RsKeptSource *
rs_kept_code_add_source (RsKeptCode *self, const char *path)
{
  RsKeptSource *source = g_new (RsKeptSource, 1);

  *source = (RsKeptSource){ g_strdup (path), self->recording, -1, 0,
                            g_array_new (FALSE, FALSE, sizeof (RsSourcePassage)) };
  g_array_set_clear_func (source->passages, passage_clear);
  g_ptr_array_add (self->sources, source);
  return source;
}

const char *
rs_profile_get_lib_key (const RsProfile *profile, RsLibIndex lib)
{
  return rs_profile_get_string (profile, profile->libs.code_id[lib] ?: profile->libs.breakpad_id[lib]);
}

gboolean
rs_module_is_lib (const RsModule *self, const RsProfile *profile, RsLibIndex lib)
{
  g_autofree char *key = profile->libs.code_id[lib] != RS_EMPTY_STRING
                             ? g_strdup (rs_module_get_build_id (self))
                             : rs_module_dup_breakpad_id (self);

  return g_ascii_strcasecmp (key, rs_profile_get_lib_key (profile, lib)) == 0;
}

static gboolean
has_binary (const RsKeptCode *self, guint recording, const char *key)
{
  for (guint i = 0; i < self->binaries->len; i++)
    {
      const RsKeptBinary *binary = self->binaries->pdata[i];

      if (binary->recording == recording && g_str_equal (binary->key, key))
        return TRUE;
    }
  return FALSE;
}

const RsKeptSource *
rs_profile_find_kept_source (const RsProfile *profile, RsFuncIndex index)
{
  const RsKeptCode *code = rs_profile_get_kept_code (profile);
  RsFunc func = rs_profile_get_func (profile, index);

  for (guint i = 0; i < code->sources->len; i++)
    {
      const RsKeptSource *source = code->sources->pdata[i];

      if (g_str_equal (source->path, rs_profile_get_string (profile, func.file))
          && (func.flags & RS_FUNC_JS || func.lib == RS_NONE
              || has_binary (code, source->recording, rs_profile_get_lib_key (profile, func.lib))))
        return source;
    }
  return NULL;
}
