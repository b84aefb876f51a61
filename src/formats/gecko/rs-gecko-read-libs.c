/* A Gecko profile's libraries. */
#include "formats/gecko/rs-gecko-reader.h"

static guint64
read_address (RsGeckoReader *self)
{
  return rs_json_read_null (self->json) ? 0 : rs_json_read_int (self->json);
}

/* The oldest files have only a name, which is the path. */
static void
split_path (RsGeckoReader *self, RsLib *lib)
{
  const char *path = rs_profile_get_string (self->profile, lib->name);
  const char *slash = strrchr (path, strchr (path, '/') != NULL ? '/' : '\\');

  if (slash != NULL)
    {
      lib->path = lib->name;
      lib->name = rs_builder_intern_string (self->builder, slash + 1, -1);
    }
}

static void
read_lib (RsGeckoReader *self)
{
  RsGeckoLib range = { 0 };
  RsLib lib = { 0 };
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "start"))
      range.start = read_address (self);
    else if (rs_text_is (key, "end"))
      range.end = read_address (self);
    else if (rs_text_is (key, "offset"))
      range.offset = read_address (self);
    else if (rs_text_is (key, "name"))
      lib.name = rs_gecko_read_text (self);
    else if (rs_text_is (key, "path"))
      lib.path = rs_gecko_read_text (self);
    else if (rs_text_is (key, "debugName") || rs_text_is (key, "pdbName"))
      lib.debug_name = rs_gecko_read_text (self);
    else if (rs_text_is (key, "debugPath"))
      lib.debug_path = rs_gecko_read_text (self);
    else if (rs_text_is (key, "breakpadId"))
      lib.breakpad_id = rs_gecko_read_text (self);
    else if (rs_text_is (key, "codeId"))
      lib.code_id = rs_gecko_read_text (self);
    else if (rs_text_is (key, "arch"))
      lib.arch = rs_gecko_read_text (self);
    else
      rs_json_skip (self->json);

  if (lib.path == RS_EMPTY_STRING && !self->own)
    split_path (self, &lib);
  range.lib = rs_builder_intern_lib (self->builder, &lib);
  g_hash_table_insert (self->names.lib_of_name, GUINT_TO_POINTER (lib.name), GUINT_TO_POINTER (range.lib));
  g_array_append_val (self->names.libs, range);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const RsGeckoLib *left = a, *right = b;

  return RS_COMPARE (left->start, right->start);
}

static void
read_list (RsGeckoReader *self)
{
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_lib (self);
}

void
rs_gecko_read_libs (RsGeckoReader *self)
{
  g_array_set_size (self->names.libs, 0);
  if (rs_json_peek (self->json) == RS_JSON_STRING)
    rs_gecko_read_quoted (self, read_list);
  else
    read_list (self);
  /* A raw profile finds them by address, and a processed one by index. */
  if (!self->processed)
    g_array_sort (self->names.libs, compare_starts);
}
