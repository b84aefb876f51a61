/* Reads the JSON of kept code, which is untrusted, and establishes what rs-routine.h promises. */
#include "code/rs-kept-code.h"

#include "formats/io/rs-json.h"
#include "model/profile/rs-compared-runs.h"
#include "model/stacks/rs-source-file.h"

#define MAX_INLINING 256

static char *
read_text (RsJson *json)
{
  RsText text = rs_json_read_string (json);

  return g_utf8_make_valid (text.data ?: "", (gssize) text.length);
}

static void
read_numbers (RsJson *json, GArray *numbers)
{
  if (rs_json_enter_array (json))
    while (rs_json_next_element (json))
      g_array_append_vals (numbers, &(gint64){ rs_json_read_int (json) }, 1);
}

static void
read_texts (RsJson *json, RsRoutine *routine, GPtrArray *texts)
{
  if (rs_json_enter_array (json))
    while (rs_json_next_element (json))
      {
        g_autofree char *text = read_text (json);

        g_ptr_array_add (texts, (gpointer) rs_routine_intern (routine, text));
      }
}

static void
read_code (RsJson *json, RsRoutine *routine)
{
  char *text = read_text (json);
  gsize size = 0;

  if (strlen (text) > 1)
    g_base64_decode_inplace (text, &size);
  g_bytes_unref (routine->code);
  routine->code = g_bytes_new_take (text, size);
}

static gboolean
add_scopes (RsRoutine *routine, const GArray *numbers, const GPtrArray *texts)
{
  g_autofree guint *depths = g_new0 (guint, numbers->len / 4);

  for (guint32 i = 0; i < numbers->len / 4; i++)
    {
      const guint64 *row = &g_array_index (numbers, guint64, (gsize) 4 * i);
      RsInlineScope scope = { .parent = i > 0 ? i - row[2] : RS_NONE, .call_line = row[3] };

      if (row[0] >= texts->len || row[1] >= texts->len
          || (i > 0 && (scope.parent >= i || (depths[i] = depths[scope.parent] + 1) > MAX_INLINING)))
        return FALSE;
      scope.name = texts->pdata[row[0]];
      scope.file = texts->pdata[row[1]];
      g_array_append_val (routine->scopes, scope);
    }
  return routine->scopes->len > 0;
}

static gboolean
add_places (RsRoutine *routine, const GArray *numbers)
{
  RsCodePlace place = { 0 };

  for (guint i = 0; i + 3 <= numbers->len; i += 3)
    {
      const guint64 *row = &g_array_index (numbers, guint64, i);

      if (row[0] >= g_bytes_get_size (routine->code) - place.offset)
        return FALSE;
      place = (RsCodePlace){ place.offset + row[0], place.scope + row[1], row[2] };
      if (place.scope >= routine->scopes->len)
        return FALSE;
      g_array_append_val (routine->places, place);
    }
  return TRUE;
}

static gboolean
add_names (RsRoutine *routine, const GArray *numbers, const GPtrArray *texts)
{
  for (guint i = 0; i + 2 <= numbers->len; i += 2)
    {
      const guint64 *row = &g_array_index (numbers, guint64, i);

      if (row[1] >= texts->len)
        return FALSE;
      g_hash_table_insert (routine->names, GSIZE_TO_POINTER (row[0]), texts->pdata[row[1]]);
    }
  return TRUE;
}

static RsMachine
read_machine (RsJson *json)
{
  g_autofree char *name = read_text (json);

  return rs_names_find (rs_machine_names, name, RS_N_MACHINES);
}

/* NULL if it is malformed, or for a machine that a later Ringside added. */
static RsRoutine *
read_routine (RsJson *json)
{
  g_autoptr (RsRoutine) routine = rs_routine_new ();
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  g_autoptr (GArray) scopes = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autoptr (GArray) names = g_array_new (FALSE, FALSE, sizeof (guint64));
  RsText key;

  if (!rs_json_enter_object (json))
    return NULL;
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "machine"))
      routine->machine = read_machine (json);
    else if (rs_text_is (key, "address"))
      routine->address = rs_json_read_int (json);
    else if (rs_text_is (key, "base"))
      routine->base = rs_json_read_int (json);
    else if (rs_text_is (key, "code"))
      read_code (json, routine);
    else if (rs_text_is (key, "scopes"))
      read_numbers (json, scopes);
    else if (rs_text_is (key, "places"))
      read_numbers (json, places);
    else if (rs_text_is (key, "names"))
      read_numbers (json, names);
    else if (rs_text_is (key, "otherParts"))
      read_numbers (json, routine->other_parts);
    else if (rs_text_is (key, "texts"))
      read_texts (json, routine, texts);
    else
      rs_json_skip (json);
  if (rs_json_failed (json) || routine->machine == RS_N_MACHINES || routine->code == NULL
      || routine->address > G_MAXINT64 || !add_scopes (routine, scopes, texts)
      || !add_places (routine, places) || !add_names (routine, names, texts))
    return NULL;
  return g_steal_pointer (&routine);
}

static void
read_routines (RsJson *json, GPtrArray *routines)
{
  if (rs_json_enter_array (json))
    while (rs_json_next_element (json))
      {
        RsRoutine *routine = read_routine (json);

        if (routine != NULL)
          g_ptr_array_add (routines, routine);
      }
}

static void
replace_text (RsJson *json, char **text)
{
  g_free (*text);
  *text = read_text (json);
}

static void
read_binary (RsJson *json, RsKeptCode *code)
{
  RsKeptBinary *binary = rs_kept_code_add_binary (code, "");
  RsText key;

  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "key"))
      replace_text (json, &binary->key);
    else if (rs_text_is (key, "routines"))
      read_routines (json, binary->routines);
    else
      rs_json_skip (json);
}

static void
read_passages (RsJson *json, GArray *passages)
{
  if (rs_json_enter_array (json))
    while (rs_json_next_element (json))
      {
        RsSourcePassage passage = { rs_json_read_int (json) };

        if (!rs_json_next_element (json))
          return;
        passage.text = read_text (json);
        g_array_append_val (passages, passage);
      }
}

static void
read_source (RsJson *json, RsKeptCode *code)
{
  RsKeptSource *source = rs_kept_code_add_source (code, "");
  RsText key;

  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "path"))
      replace_text (json, &source->path);
    else if (rs_text_is (key, "size"))
      source->size = rs_json_read_int (json);
    else if (rs_text_is (key, "crc"))
      source->crc = rs_json_read_int (json);
    else if (rs_text_is (key, "passages"))
      read_passages (json, source->passages);
    else
      rs_json_skip (json);
}

static void
read_objects (RsJson *json, void (*read) (RsJson *, RsKeptCode *), RsKeptCode *code)
{
  if (rs_json_enter_array (json))
    while (rs_json_next_element (json))
      if (rs_json_enter_object (json))
        read (json, code);
}

static void
read_property (const RsProfile *profile, RsStringIndex text, RsKeptCode *code)
{
  gsize size = rs_profile_get_string_length (profile, text);
  g_auto (RsJson) json = { 0 };
  RsText key;

  rs_json_init (&json, rs_profile_get_string (profile, text), size);
  if (size > RS_KEPT_CODE_MAX_BYTES || !rs_json_enter_object (&json))
    return;
  while (rs_json_next_member (&json, &key))
    if (rs_text_is (key, "binaries"))
      read_objects (&json, read_binary, code);
    else if (rs_text_is (key, "sources"))
      read_objects (&json, read_source, code);
    else
      rs_json_skip (&json);
}

/* The latest come first. Of a comparison only the last counts, which is from after the change. */
static gpointer
derive_kept_code (const RsProfile *profile, guint32 unused)
{
  const RsPropertyTable *table = &profile->properties;
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  RsKeptCode *code = rs_kept_code_new ();

  for (guint32 row = table->rows.length; row-- > 0;)
    if (g_str_equal (rs_profile_get_string (profile, table->key[row]), RS_KEPT_CODE_PROPERTY)
        && g_hash_table_add (seen, GUINT_TO_POINTER (table->json[row])))
      {
        read_property (profile, table->json[row], code);
        code->recording++;
        if (rs_profile_get_comparison (profile) != NULL)
          break;
      }
  return code;
}

const RsKeptCode *
rs_profile_get_kept_code (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_kept_code, 0, (GDestroyNotify) rs_kept_code_free);
}
