#include "collector/runtimes/v8/rs-v8-functions.h"

#include "model/base/rs-row-index.h"

#define MAX_SOURCE_LENGTH (64 << 20)
#define LINE_SEPARATOR 0x2028
#define PARAGRAPH_SEPARATOR 0x2029

struct RsV8Script
{
  struct
  {
    guint64 thread, address, id;
  } key;
  char *name;
  gint32 line_offset;
  GArray *line_starts;   /* NULL if the source could not be read. */
  GHashTable *functions; /* By their number in the script. */
};

static guint
hash_script (gconstpointer script)
{
  const RsV8Script *self = script;

  return rs_hash_pair (self->key.id, self->key.thread);
}

/* A thread may run several heaps, each with its own numbers, so the address or the name must match too. */
static gboolean
equal_scripts (gconstpointer a, gconstpointer b)
{
  const RsV8Script *first = a, *second = b;

  return first->key.thread == second->key.thread && first->key.id == second->key.id
         && (first->key.address == second->key.address
             || (first->name != NULL && g_strcmp0 (first->name, second->name) == 0));
}

static void
free_function (gpointer data)
{
  RsV8Function *function = data;

  g_clear_pointer (&function->positions, g_array_unref);
  g_free (function->name);
  g_free (function);
}

static void
free_script (gpointer data)
{
  RsV8Script *script = data;

  g_hash_table_unref (script->functions);
  g_clear_pointer (&script->line_starts, g_array_unref);
  g_free (script->name);
  g_free (script);
}

void
rs_v8_functions_init (RsV8Functions *self, const RsV8Heap *process)
{
  *self = (RsV8Functions){ g_hash_table_new_full (hash_script, equal_scripts, free_script, NULL), *process };
}

void
rs_v8_functions_clear (RsV8Functions *self)
{
  g_clear_pointer (&self->scripts, g_hash_table_unref);
}

/* ---- Scripts ---- */

/* A source is too large to come with a stack, so it is read from the process, if the script is still there.
 */
static GArray *
read_line_starts (const RsV8Heap *process, const RsV8Script *script)
{
  const RsV8Layout *layout = process->layout;
  guint64 address = script->key.address, source = rs_v8_read_object (process, address, layout->script_source);
  g_autoptr (GArray) text = rs_v8_read_string (process, source, MAX_SOURCE_LENGTH);
  GArray *starts;

  if (text == NULL || rs_v8_get_type (process, address) != layout->recipe.script_type
      || rs_v8_read_word (process, address, layout->script_id) != script->key.id
      || rs_v8_read_object (process, address, layout->script_source) != source)
    return NULL;
  starts = g_array_new (FALSE, FALSE, sizeof (gint32));
  g_array_append_val (starts, (gint32){ 0 });
  for (guint next = 1; next <= text->len; next++)
    {
      gunichar2 c = g_array_index (text, gunichar2, next - 1);

      if (c == '\n' || c == LINE_SEPARATOR || c == PARAGRAPH_SEPARATOR
          || (c == '\r' && g_array_index (text, gunichar2, next) != '\n'))
        g_array_append_val (starts, next);
    }
  return starts;
}

/* An ES module is named by a URL. */
static char *
dup_file_name (const RsV8Heap *heap, guint64 script)
{
  g_autofree char *name =
      rs_v8_dup_name (heap, rs_v8_read_object (heap, script, heap->layout->recipe.script_name));
  char *path =
      name != NULL && g_str_has_prefix (name, "file:///") ? g_filename_from_uri (name, NULL, NULL) : NULL;

  if (path != NULL && g_utf8_validate (path, -1, NULL))
    return path;
  g_free (path);
  return g_steal_pointer (&name);
}

static RsV8Script *
find_script (RsV8Functions *self, const RsV8Heap *heap, guint64 address)
{
  RsV8Script wanted = { { self->thread, address, rs_v8_read_word (heap, address, heap->layout->script_id) } };
  RsV8Script *script = g_hash_table_lookup (self->scripts, &wanted);

  if (script != NULL)
    return script;
  wanted.name = dup_file_name (heap, address);
  script = g_hash_table_lookup (self->scripts, &wanted);
  if (script != NULL)
    {
      /* It was moved. */
      g_free (wanted.name);
      script->key.address = address;
      if (script->line_starts == NULL)
        script->line_starts = read_line_starts (&self->process, script);
      return script;
    }
  script = g_memdup2 (&wanted, sizeof wanted);
  script->line_offset = rs_v8_read_smi (heap, address, heap->layout->script_line_offset);
  script->line_starts = read_line_starts (&self->process, script);
  script->functions = g_hash_table_new_full (NULL, NULL, NULL, free_function);
  g_hash_table_add (self->scripts, script);
  return script;
}

static guint32
locate (const RsV8Script *script, gint32 position, guint32 *out_column)
{
  guint low = 0, high;

  if (script->line_starts == NULL || position < 0)
    return 0;
  for (high = script->line_starts->len; high - low > 1;)
    {
      guint middle = low + (high - low) / 2;

      *(g_array_index (script->line_starts, gint32, middle) <= position ? &low : &high) = middle;
    }
  *out_column = (guint32) (position - g_array_index (script->line_starts, gint32, low)) + 1;
  return CLAMP ((gint64) low + 1 + script->line_offset, 0, G_MAXINT32);
}

guint32
rs_v8_function_find_line (const RsV8Function *self, gint32 position)
{
  guint32 column;

  return locate (self->script, position, &column);
}

/* ---- Functions ---- */

/* NULL if it cannot be read. */
static char *
dup_function_name (const RsV8Heap *heap, guint64 scope, gint32 *out_start)
{
  const RsV8Layout *layout = heap->layout;
  bool has_inferred_name;
  guint64 field =
      rs_v8_find_name_field (&layout->recipe, rs_v8_read_word (heap, scope, RS_V8_SCOPE_FLAGS),
                             rs_v8_read_word (heap, scope, RS_V8_SCOPE_N_LOCALS), &has_inferred_name);
  guint64 start = layout->scope_start != 0 ? layout->scope_start : field + 16 + (has_inferred_name ? 8 : 0);

  if (field == 0 || rs_v8_get_type (heap, scope) != layout->recipe.scope_type)
    return NULL;
  *out_start = rs_v8_read_smi (heap, scope, start);
  for (guint64 at = field; at <= field + (has_inferred_name ? 16 : 0); at += 16)
    {
      guint64 string = rs_v8_read_object (heap, scope, at);
      guint32 type = rs_v8_get_type (heap, string);

      if (!rs_v8_read (heap, scope, at, &(guint64){ 0 }, 8) || (string != 0 && type == RS_V8_NO_TYPE))
        return NULL;
      if (type < RS_V8_FIRST_NONSTRING_TYPE && rs_v8_read_int (heap, string, RS_V8_STRING_LENGTH) > 0)
        return rs_v8_dup_name (heap, string);
    }
  return g_strdup ("(anonymous)");
}

/* The remains of a function that was freed or moved may point to another's name, but its script no longer
 * lists them. */
static gboolean
is_listed (const RsV8Heap *heap, guint64 shared, const RsV8Script *script, guint32 id)
{
  guint64 functions = rs_v8_read_object (heap, script->key.address, heap->layout->script_functions);

  return rs_v8_read_element (heap, functions, id) == shared
         && rs_v8_read_word (heap, script->key.address, heap->layout->script_id) == script->key.id;
}

static RsV8Function *
read_function (const RsV8Heap *heap, guint64 shared, RsV8Script *script, guint32 id)
{
  guint64 scope = rs_v8_read_object (heap, shared, heap->layout->recipe.shared_scope);
  gint32 start = 0;
  g_autofree char *name = id == 0 ? g_strdup ("(top level)") : dup_function_name (heap, scope, &start);
  RsV8Function *function;

  if (name == NULL
      || (heap->chunks == NULL
          && (!is_listed (heap, shared, script, id)
              || rs_v8_read_object (heap, shared, heap->layout->recipe.shared_scope) != scope)))
    return NULL;
  function = g_new0 (RsV8Function, 1);
  function->script = script;
  function->name = g_steal_pointer (&name);
  function->file = script->name != NULL ? script->name : "";
  function->line = locate (script, start, &function->column);
  g_hash_table_insert (script->functions, GUINT_TO_POINTER (id), function);
  return function;
}

RsV8Function *
rs_v8_functions_find (RsV8Functions *self, const RsV8Heap *heap, guint64 shared)
{
  const RsV8Recipe *recipe = &heap->layout->recipe;
  guint64 address = rs_v8_read_object (heap, shared, recipe->shared_script);
  RsV8Function *function;
  RsV8Script *script;
  guint32 id;

  if (rs_v8_get_type (heap, address) == recipe->debug_info_type)
    address = rs_v8_read_object (heap, address, recipe->debug_info_script);
  if (rs_v8_get_type (heap, shared) != recipe->shared_type
      || rs_v8_get_type (heap, address) != recipe->script_type
      || !rs_v8_read (heap, shared, heap->layout->shared_literal_id, &id, sizeof id))
    return NULL;
  script = find_script (self, heap, address);
  function = g_hash_table_lookup (script->functions, GUINT_TO_POINTER (id));
  if (function == NULL && heap->chunks != NULL)
    return read_function (heap, shared, script, id) ?: read_function (&self->process, shared, script, id);
  if (function == NULL)
    return read_function (heap, shared, script, id);
  return heap->chunks != NULL || is_listed (heap, shared, script, id) ? function : NULL;
}
