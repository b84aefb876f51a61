#include "code/rs-recorded-source.h"

#include "code/rs-source-keeper.h"

#define MAX_LINES (4 << 20)
#define GAP_MARK "⋯"

/* NULL unless they have @wanted_line. */
static RsSourceFile *
join_passages (const RsKeptSource *source, guint32 wanted_line)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean has_line = FALSE;
  guint32 line = 1;

  for (guint i = 0; i < source->passages->len; i++)
    {
      const RsSourcePassage *passage = &g_array_index (source->passages, RsSourcePassage, i);

      if (passage->first_line < line || passage->first_line > MAX_LINES)
        break;
      for (guint32 gap = line; line < passage->first_line; line++)
        g_string_append (text, line == gap || line + 1 == passage->first_line ? GAP_MARK "\n" : "\n");
      g_string_append (text, passage->text);
      for (const char *end = passage->text; (end = strchr (end, '\n')) != NULL; end++)
        line++;
      has_line |= passage->first_line <= wanted_line && wanted_line < line;
    }
  return has_line ? rs_source_file_new (source->path, text->str, text->len, 0) : NULL;
}

static RsSourceState
judge (const RsProfile *profile, const char *name, const RsKeptSource *kept, const RsSourceFile *file)
{
  if (kept != NULL)
    return rs_kept_source_matches (kept, file->path) ? RS_SOURCE_WHOLE : RS_SOURCE_CHANGED;
  if (profile->meta.start_time_ms <= 0 || (double) file->modified_ms <= profile->meta.start_time_ms)
    return RS_SOURCE_WHOLE;
  return g_str_equal (file->path, name) ? RS_SOURCE_CHANGED : RS_SOURCE_NEWER;
}

RsSourceFile *
rs_recorded_source_load (const RsProfile *profile, RsFuncIndex func, guint32 line, const char *const *folders,
                         RsSourceState *out_state, GError **error)
{
  const char *name = rs_profile_get_string (profile, profile->funcs.file[func]);
  const RsKeptSource *kept = rs_profile_find_kept_source (profile, func);
  gboolean is_in_place = kept != NULL && rs_kept_source_matches (kept, name);
  g_autoptr (GError) fault = NULL;
  g_autoptr (RsSourceFile) file =
      rs_source_file_load (profile, name, is_in_place ? (const char *[]){ NULL } : folders, &fault);
  RsSourceFile *passages;

  *out_state = file != NULL ? judge (profile, name, kept, file) : RS_SOURCE_CHANGED;
  if (*out_state == RS_SOURCE_CHANGED && kept != NULL && (passages = join_passages (kept, line)) != NULL)
    {
      *out_state = RS_SOURCE_KEPT;
      return passages;
    }
  if (file == NULL)
    g_propagate_error (error, g_steal_pointer (&fault));
  return g_steal_pointer (&file);
}
