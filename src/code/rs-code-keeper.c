#include "code/rs-code-keeper.h"

#include "code/rs-routine-reader.h"
#include "code/rs-source-keeper.h"
#include "model/profile/rs-func-origin.h"

/* Lines around a sampled one, and around any other that has code. */
#define WIDE_CONTEXT 10
#define NARROW_CONTEXT 2
/* Routines are taken until they fill an allowance, which grows with the CPU time so that a short recording
 * stays small and quick. The last may overshoot it. Sizes count a routine's tables and names too. */
#define LEAST_ALLOWANCE (128 << 10)
#define ALLOWANCE_PER_SECOND (64 << 10)
#define MAX_ALLOWANCE (256 << 10)
/* No rebuild changes installed code, and the instructions of a mere caller say little. So these have an
 * allowance of their own, which their code must fit. */
#define LEAST_MINOR_ALLOWANCE (4 << 10)
#define MINOR_ALLOWANCE_PER_SECOND (16 << 10)
#define MAX_MINOR_ALLOWANCE (128 << 10)
#define MAX_ROUTINE_BYTES (768 << 10)
#define MAX_ROUTINE_CODE_BYTES (128 << 10)
#define ROW_BYTES 12

typedef struct
{
  RsModule *module;        /* NULL if it is no longer open. */
  RsRoutineReader *reader; /* NULL unless the recorded build is open, and for this machine. */
  RsKeptBinary *kept;
} Binary;

typedef struct
{
  const RsProfile *profile;
  RsModuleCache *modules;
  uid_t script_user;
  GHashTable *binaries; /* By RsLibIndex. */
  RsKeptCode *code;
  RsSourceKeeper *sources;
  gssize allowance; /* What is left of each. */
  gssize minor_allowance;
} Keeper;

static void
binary_free (gpointer data)
{
  g_clear_pointer (&((Binary *) data)->reader, rs_routine_reader_free);
  g_free (data);
}

static Binary *
get_binary (Keeper *self, RsLibIndex lib)
{
  const RsProfile *profile = self->profile;
  Binary *binary = g_hash_table_lookup (self->binaries, GUINT_TO_POINTER (lib));
  RsModule *module;

  if (binary != NULL)
    return binary;
  binary = g_new0 (Binary, 1);
  g_hash_table_insert (self->binaries, GUINT_TO_POINTER (lib), binary);
  module =
      rs_module_cache_recall (self->modules, rs_profile_get_string (profile, profile->libs.path[lib]), 0);
  if (module == NULL || !rs_module_is_lib (module, profile, lib)
      || (binary->reader = rs_routine_reader_new (module)) == NULL)
    return binary;
  binary->module = module;
  binary->kept = rs_kept_code_add_binary (self->code, rs_profile_get_lib_key (profile, lib));
  return binary;
}

static RsSourceOrigin
get_origin (const RsModule *module)
{
  return (RsSourceOrigin){ rs_module_get_owner (module), rs_module_get_modified_ms (module) };
}

static gsize
measure_routine (const RsRoutine *routine)
{
  g_autoptr (GHashTable) texts = g_hash_table_new (NULL, NULL);
  gsize size = g_bytes_get_size (routine->code)
               + (gsize) ROW_BYTES
                     * (routine->scopes->len + routine->places->len + g_hash_table_size (routine->names)
                        + routine->other_parts->len);
  GHashTableIter iter;
  gpointer text;

  for (guint32 i = 0; i < routine->scopes->len; i++)
    {
      g_hash_table_add (texts, (gpointer) rs_routine_get_scope (routine, i)->name);
      g_hash_table_add (texts, (gpointer) rs_routine_get_scope (routine, i)->file);
    }
  for (g_hash_table_iter_init (&iter, routine->names); g_hash_table_iter_next (&iter, NULL, &text);)
    g_hash_table_add (texts, text);
  for (g_hash_table_iter_init (&iter, texts); g_hash_table_iter_next (&iter, &text, NULL);)
    size += strlen (text);
  return size;
}

/* So that each instruction's own line can be shown. */
static void
keep_lines_of (Keeper *self, const RsRoutine *routine, RsSourceOrigin origin)
{
  const char *file = rs_routine_get_scope (routine, 0)->file;

  for (guint i = 0; i < routine->places->len; i++)
    {
      const RsCodePlace *place = &g_array_index (routine->places, RsCodePlace, i);
      guint32 line = place->line;

      for (guint32 scope = place->scope; rs_routine_get_scope (routine, scope)->file != file;
           scope = rs_routine_get_scope (routine, scope)->parent)
        line = rs_routine_get_scope (routine, scope)->call_line;
      rs_source_keeper_take (self->sources, file, origin, line, NARROW_CONTEXT);
    }
}

/* NULL if it is kept already, or cannot be. */
static const RsRoutine *
keep_routine (Keeper *self, Binary *binary, guint64 in_profile, const char *name, gboolean is_minor)
{
  gssize *allowance = is_minor ? &self->minor_allowance : &self->allowance;
  gssize max_bytes = is_minor ? MAX (*allowance, 0) : MAX_ROUTINE_CODE_BYTES;
  g_autoptr (RsRoutine) routine = NULL;
  gsize size;

  if (rs_routines_find (binary->kept->routines, in_profile) != NULL)
    return NULL;
  routine = rs_routine_reader_read (binary->reader, in_profile, name, max_bytes, TRUE);
  if (routine == NULL)
    return NULL;
  size = measure_routine (routine);
  *allowance -= (gssize) size;
  if (size > MAX_ROUTINE_BYTES)
    return NULL;
  g_ptr_array_add (binary->kept->routines, rs_routine_ref (routine));
  return routine;
}

static void
keep_frame (Keeper *self, RsHotFrame hot)
{
  const RsProfile *profile = self->profile;
  RsFrame frame = rs_profile_get_frame (profile, hot.frame);
  RsFunc func = rs_profile_get_func (profile, frame.func);
  const char *file = rs_profile_get_string (profile, func.file);
  const char *name = rs_profile_get_string (profile, func.name);
  Binary *binary = func.lib != RS_NONE && frame.address != RS_NO_ADDRESS ? get_binary (self, func.lib) : NULL;
  RsSourceOrigin origin = { self->script_user, (gint64) profile->meta.start_time_ms };
  const RsRoutine *routine;
  gboolean is_minor;

  if (binary != NULL && binary->module != NULL)
    origin = get_origin (binary->module);
  else if (!(func.flags & RS_FUNC_JS))
    return;
  rs_source_keeper_take (self->sources, file, origin, frame.line, WIDE_CONTEXT);
  rs_source_keeper_take (self->sources, file, origin, func.line, NARROW_CONTEXT);

  if (binary == NULL || binary->module == NULL || frame.inline_depth > 0)
    return;
  is_minor = hot.is_mere_caller || rs_path_is_installed (rs_module_get_path (binary->module));
  if ((is_minor ? self->minor_allowance : self->allowance) <= 0
      || (routine = keep_routine (self, binary, frame.address, name, is_minor)) == NULL)
    return;
  for (guint i = 0; i < routine->other_parts->len && self->allowance > -MAX_ALLOWANCE; i++)
    keep_routine (self, binary, g_array_index (routine->other_parts, guint64, i) - routine->base, name,
                  is_minor);
}

/* These lines come last, as the sampled ones matter more. */
static void
keep_other_lines (gpointer lib, gpointer value, gpointer self)
{
  const Binary *binary = value;

  for (guint i = 0; binary->module != NULL && i < binary->kept->routines->len; i++)
    keep_lines_of (self, binary->kept->routines->pdata[i], get_origin (binary->module));
}

void
rs_builder_keep_hot_code (RsBuilder *builder, const RsCodeHeat *heat, RsModuleCache *modules,
                          uid_t script_user)
{
  g_autoptr (GHashTable) binaries = g_hash_table_new_full (NULL, NULL, NULL, binary_free);
  g_autoptr (RsKeptCode) code = rs_kept_code_new ();
  g_autoptr (RsSourceKeeper) sources = rs_source_keeper_new ();
  double cpu_s = rs_code_heat_get_cpu_ns (heat) / RS_NS_PER_S;
  Keeper self = { rs_builder_peek (builder),
                  modules,
                  script_user,
                  binaries,
                  code,
                  sources,
                  (gssize) MIN (LEAST_ALLOWANCE + ALLOWANCE_PER_SECOND * cpu_s, MAX_ALLOWANCE),
                  (gssize) MIN (LEAST_MINOR_ALLOWANCE + MINOR_ALLOWANCE_PER_SECOND * cpu_s,
                                MAX_MINOR_ALLOWANCE) };
  g_autoptr (RsProfile) snapshot = rs_builder_snapshot (builder);
  g_autoptr (GArray) frames = rs_code_heat_list_frames (heat, snapshot);

  for (guint i = 0; i < frames->len; i++)
    keep_frame (&self, g_array_index (frames, RsHotFrame, i));
  g_hash_table_foreach (binaries, keep_other_lines, &self);
  rs_source_keeper_finish (sources, code);
  if (code->binaries->len > 0 || code->sources->len > 0)
    rs_builder_set_kept_code (builder, code);
}
