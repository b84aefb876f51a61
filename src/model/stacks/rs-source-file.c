#include "model/stacks/rs-source-file.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "model/base/rs-json-tree.h"
#include "model/base/rs-units.h"

/* The path within @name, which may also be a URL or Gecko's "hg:repository:path:revision". */
static char *
dup_path (const char *name)
{
  g_auto (GStrv) parts = g_strsplit (name, ":", 5);
  char *path = NULL;

  if (g_strv_length (parts) == 4 && g_strv_contains ((const char *[]){ "hg", "git", "s3", NULL }, parts[0]))
    return g_strdup (parts[2]);
  if (strstr (name, "://") != NULL
      && g_uri_split (name, G_URI_FLAGS_PARSE_RELAXED, NULL, NULL, NULL, NULL, &path, NULL, NULL, NULL))
    return path;
  return g_strdup (name);
}

static char *
locate (const char *name, const char *const *folders)
{
  g_autofree char *path = dup_path (name);
  gboolean is_local = g_str_equal (path, name) || g_str_has_prefix (name, "file://");

  for (const char *ending = path; ending != NULL; ending = strchr (ending + (*ending != '\0'), '/'))
    for (const char *const *folder = folders; *folder != NULL; folder++)
      {
        g_autofree char *candidate = g_build_filename (*folder, ending, NULL);

        if (g_file_test (candidate, G_FILE_TEST_IS_REGULAR))
          return g_steal_pointer (&candidate);
      }
  return is_local && g_file_test (path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer (&path) : NULL;
}

static char *
tidy (const char *bytes, gsize length)
{
  g_autofree char *valid = g_utf8_make_valid (bytes, length);
  GString *text = g_string_sized_new (length);

  for (char *line = valid + (g_str_has_prefix (valid, "\xef\xbb\xbf") ? 3 : 0), *next; line != NULL;
       line = next)
    {
      char *end = strchrnul (line, '\n');

      next = *end == '\n' ? end + 1 : NULL;
      end -= end > line && end[-1] == '\r';
      if (end - line > RS_SOURCE_MAX_LINE_BYTES)
        end = g_utf8_prev_char (line + RS_SOURCE_MAX_LINE_BYTES + 1);
      *end = '\0';
      /* A text view would break the line at these, and a compiler does not. */
      for (char *separator = line; (separator = strstr (separator, "\u2029")) != NULL;)
        memset (separator, ' ', strlen ("\u2029"));
      g_string_append (text, g_strdelimit (line, "\r", ' '));
      if (next != NULL && *next != '\0')
        g_string_append_c (text, '\n');
    }
  return g_string_free (text, FALSE);
}

RsSourceFile *
rs_source_file_new (const char *path, const char *bytes, gsize length, gint64 modified_ms)
{
  RsSourceFile *self = g_new (RsSourceFile, 1);

  *self = (RsSourceFile){ g_strdup (path), tidy (bytes, length), 1, modified_ms };
  for (const char *end = self->text; (end = strchr (end, '\n')) != NULL; end++)
    self->n_lines++;
  return self;
}

static RsSourceFile *
load_from_profile (const RsProfile *profile, const char *name)
{
  g_autofree char *key = g_strconcat (RS_SOURCE_PROPERTY_PREFIX, name, NULL);
  const char *json = rs_profile_get_property (profile, key), *text;
  g_autoptr (JsonNode) node =
      json != NULL && *json == '"' && strlen (json) <= RS_SOURCE_MAX_BYTES ? rs_json_to_tree (json) : NULL;

  if (node == NULL || (text = json_node_get_string (node)) == NULL)
    return NULL;
  return rs_source_file_new (name, text, strlen (text), 0);
}

static RsSourceFile *
load_from_disk (const char *name, const char *const *folders, GError **error)
{
  g_autofree char *path = locate (name, folders);
  g_autofree char *bytes = NULL;
  GStatBuf status;
  gsize length = 0;

  if (path == NULL || g_stat (path, &status) != 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("“%s” is not on this computer"), name);
      return NULL;
    }
  if (status.st_size > RS_SOURCE_MAX_BYTES)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE, _ ("“%s” is larger than %s"), name,
                   rs_format_bytes (RS_SOURCE_MAX_BYTES).text);
      return NULL;
    }
  /* The kernel's files also have no size, and some of them never end. */
  if (status.st_size > 0 && !g_file_get_contents (path, &bytes, &length, error))
    return NULL;
  return rs_source_file_new (path, bytes != NULL ? bytes : "", length,
                             status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000);
}

RsSourceFile *
rs_source_file_load (const RsProfile *profile, const char *name, const char *const *folders, GError **error)
{
  return load_from_profile (profile, name) ?: load_from_disk (name, folders, error);
}

static const char *
skip_lines (const char *text, guint32 n_lines)
{
  for (; n_lines > 0 && *text != '\0'; n_lines--)
    {
      text = strchrnul (text, '\n');
      text += *text != '\0';
    }
  return text;
}

char *
rs_source_file_dup_lines (const RsSourceFile *self, guint32 first, guint32 n_lines)
{
  const char *start = skip_lines (self->text, first - 1), *end = skip_lines (start, n_lines);

  return g_strndup (start, end - start - (end > start && *end != '\0'));
}

void
rs_source_file_free (RsSourceFile *self)
{
  g_free (self->path);
  g_free (self->text);
  g_free (self);
}
