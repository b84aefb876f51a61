#include "collector/calls/rs-call-tracer.h"

#include <glib/gi18n.h>
#include <linux/futex.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/calls/rs-call-planner.h"
#include "collector/calls/rs-call-values.h"
#include "collector/host/rs-paths.h"
#include "collector/output/rs-script-tiers.h"
#include "recorder/include/ringside-runtime.h"

#define OLDEST_PYTHON 0x0309
#define NEWEST_PYTHON 0x030f

struct RsCallTracer
{
  const RsTraceOptions *options;
  RsSymbolizer *symbolizer;
  RsBuilder *builder;
  RsCallPlanner *planner;
  RsModule *program; /* NULL if the command is a script. */
  GArray *frames;    /* By a native name, plus 1; 0 until it is called. */
  RsRecentNames recent;

  gboolean has_calls;
  gboolean was_asked;
  gboolean fell_back_to_imports;
};

RsCallTracer *
rs_call_tracer_new (const RsTraceOptions *options, RsModuleCache *modules, RsSymbolizer *symbolizer,
                    const char *program)
{
  RsCallTracer *self = g_new0 (RsCallTracer, 1);
  g_autofree char *real_path = program != NULL ? realpath (program, NULL) : NULL;

  self->options = options;
  self->symbolizer = symbolizer;
  self->builder = rs_symbolizer_get_builder (symbolizer);
  self->planner = rs_call_planner_new (options);
  self->program = real_path != NULL ? rs_module_cache_open (modules, real_path) : NULL;
  self->frames = g_array_new (FALSE, TRUE, sizeof (RsFrameIndex));
  return self;
}

void
rs_call_tracer_free (RsCallTracer *self)
{
  rs_call_planner_free (self->planner);
  g_array_unref (self->frames);
  g_free (self);
}

/* ---- Plans ---- */

/* As 0xMMmm; 0 if it is no Python. Before 3.11 only the functions that a version added tell it. */
static guint
find_python_version (const RsPlannedProcess *process)
{
  for (guint i = 0; i < process->n_modules; i++)
    {
      RsSymbolTable *symbols =
          process->modules[i] != NULL ? rs_module_get_symbols (process->modules[i]) : NULL;
      guint64 address;

      if (symbols == NULL
          || (i > 0 && !g_str_has_prefix (rs_module_get_name (process->modules[i]), "libpython"))
          || !rs_symbol_table_find_export (symbols, "PyEval_SetProfile", &address))
        continue;
      if (!rs_symbol_table_find_export (symbols, "Py_Version", &address))
        return rs_symbol_table_find_export (symbols, "PyCMethod_New", &address) ? OLDEST_PYTHON : 1;
      return rs_slice_get_field (rs_elf_get_loaded (rs_module_get_elf (process->modules[i]), address), 0, 4)
             >> 16;
    }
  return 0;
}

static gboolean
choose_runtime (RsCallTracer *self, const RsPlannedProcess *process, RsCallPlan *plan)
{
  guint version = find_python_version (process);
  g_autofree char *folder = version != 0 ? rs_find_part (RS_PART_RUNTIMES, NULL) : NULL;

  if (version == 0)
    return FALSE;
  g_snprintf (plan->runtime_module, sizeof plan->runtime_module, "%s/python.so", folder ?: "");
  if (version < OLDEST_PYTHON || version > NEWEST_PYTHON)
    rs_builder_add_warning (self->builder,
                            N_ ("Python functions were not traced: that takes CPython 3.%d to 3.%d"),
                            OLDEST_PYTHON & 0xff, NEWEST_PYTHON & 0xff);
  else if (!g_file_test (plan->runtime_module, G_FILE_TEST_IS_REGULAR))
    rs_builder_add_warning (self->builder, N_ ("Python functions were not traced: “%s” is missing"),
                            plan->runtime_module);
  else
    return TRUE;
  return FALSE;
}

static void
add_patterns (GString *text, GStrv patterns, RsPatternKind kind)
{
  for (; patterns != NULL && *patterns != NULL; patterns++)
    {
      gboolean excludes = kind != RS_PATTERN_VALUES && **patterns == '!';

      g_string_append_c (text, kind + excludes);
      g_string_append_len (text, *patterns + excludes,
                           kind == RS_PATTERN_VALUES ? (gssize) rs_signature_find_format (*patterns) : -1);
      g_string_append_c (text, '\0');
    }
}

static void
write_settings (const RsTraceOptions *options, RsCallPlan *plan)
{
  g_autoptr (GString) patterns = g_string_new (NULL);

  add_patterns (patterns, options->filters, RS_PATTERN_FUNCTION);
  add_patterns (patterns, options->libraries, RS_PATTERN_LIBRARY);
  add_patterns (patterns, options->args, RS_PATTERN_VALUES);
  memcpy (plan->patterns, patterns->str, MIN (patterns->len, sizeof plan->patterns));
  plan->max_depth = options->depth != 0 ? options->depth : RS_MAX_CALL_DEPTH;
}

static void
fill_plan (RsCallTracer *self, RsCallPlan *plan, RsAddressSpace *space, gint64 time_ns)
{
  guint n_modules = plan->n_modules, n_sites = 0;
  RsModule *modules[RS_MAX_PLAN_MODULES] = { NULL };
  RsPlannedProcess process = { modules, MIN (n_modules, RS_MAX_PLAN_MODULES) };
  RsLocation location;

  for (guint i = 0; i < process.n_modules; i++)
    if (rs_address_space_locate (space, plan->modules[i].address, time_ns, &location))
      modules[i] = location.module;
  if (plan->modules[0].is_new)
    {
      write_settings (self->options, plan);
      process.loads_runtime = choose_runtime (self, &process, plan);
      process.traces_all_imports = modules[0] != NULL && modules[0] == self->program && !process.loads_runtime
                                   && !rs_call_planner_is_instrumented (self->planner, &process);
      self->fell_back_to_imports |= process.traces_all_imports;
    }

  for (guint i = 0; i < process.n_modules; i++)
    {
      const GArray *sites =
          plan->modules[i].is_new ? rs_call_planner_get_sites (self->planner, &process, i) : NULL;

      if (sites == NULL || sites->len == 0)
        continue;
      if (sites->len > RS_MAX_PLAN_SITES - n_sites)
        {
          rs_builder_add_warning (
              self->builder, N_ ("“%s” has too many functions to trace; choose some with --trace-filter"),
              rs_module_get_name (modules[i]));
          continue;
        }
      memcpy (plan->sites + n_sites, sites->data, sites->len * sizeof (RsCallSite));
      plan->modules[i].n_sites = sites->len;
      n_sites += sites->len;
    }
}

void
rs_call_tracer_answer (RsCallTracer *self, pid_t pid, int id, RsAddressSpace *space, gint64 time_ns)
{
  struct shmid_ds status;
  RsCallPlan *plan;

  if (shmctl (id, IPC_STAT, &status) != 0 || status.shm_cpid != pid || status.shm_segsz != sizeof *plan)
    return;
  plan = shmat (id, NULL, 0);
  if ((gssize) plan == -1)
    return;
  self->was_asked = TRUE;
  fill_plan (self, plan, space, time_ns);
  plan->answered = TRUE;
  syscall (SYS_futex, &plan->answered, FUTEX_WAKE, 1);
  shmdt (plan);
}

void
rs_call_tracer_finish (RsCallTracer *self, const RsSession *session)
{
  const RsTraceOptions *options = self->options;
  gboolean is_selective = options->filters != NULL || options->libraries != NULL;
  guint n_untraceable = rs_call_planner_count_untraceable (self->planner);

  if (session->patches_refused > 0)
    rs_builder_add_warning (self->builder, N_ ("Some calls were not traced, since the system refused the "
                                               "program memory or a change to its code"));
  else if (!self->was_asked)
    rs_builder_add_warning (self->builder,
                            N_ ("No calls were traced, since libringside could not enter the program. It "
                                "must be linked dynamically with the system’s glibc"));
  else if (!self->has_calls && is_selective)
    rs_builder_add_warning (
        self->builder,
        N_ ("No function that the filters choose was called. A program’s own functions are traced only if it "
            "is built with -fpatchable-function-entry=5, -pg or -finstrument-functions"));
  else if (!self->has_calls)
    rs_builder_add_warning (
        self->builder,
        N_ ("No calls were traced. Build the program with -fpatchable-function-entry=5, -pg or "
            "-finstrument-functions, or name functions of its libraries with --trace-filter"));
  else if (self->fell_back_to_imports && !is_selective && options->args == NULL)
    rs_builder_add_warning (self->builder,
                            N_ ("Only calls into libraries were traced. For the program’s own functions, "
                                "build it with -fpatchable-function-entry=5, -pg or -finstrument-functions"));
  if (options->args != NULL && rs_call_planner_lacks_values (self->planner))
    rs_builder_add_warning (self->builder, N_ ("Some functions begin in an unusual way, and have no values. "
                                               "Building with -fpatchable-function-entry=5 would give them"));
  if (n_untraceable > 0)
    rs_builder_add_plural_warning (self->builder,
                                   "%u function realigns its stack and cannot be traced with -pg; "
                                   "-fpatchable-function-entry=5 would do",
                                   "%u functions realign their stack and cannot be traced with -pg; "
                                   "-fpatchable-function-entry=5 would do",
                                   n_untraceable, n_untraceable);
}

/* ---- Frames ---- */

static RsFrame
describe_function (RsCallTracer *self, const RsTracedFunction *function)
{
  RsFrame frame = RS_FRAME_INIT (RS_NONE);
  RsFunc func = RS_FUNC_INIT (RS_EMPTY_STRING);

  if (function->location.address != 0)
    frame = g_array_index (
        rs_symbolizer_describe (self->symbolizer, function->location.module, function->location.address),
        RsFrame, 0);
  if (function->import == NULL)
    return frame;

  /* It keeps the name that was called, whichever alias the library prefers. */
  if (frame.func != RS_NONE)
    func = rs_profile_get_func (rs_builder_peek (self->builder), frame.func);
  else if (function->location.module != NULL)
    func.lib = rs_symbolizer_intern_lib (self->symbolizer, function->location.module);
  func.name = rs_builder_intern_string (self->builder, function->import, -1);
  func.flags = 0;
  frame.func = rs_builder_intern_func (self->builder, &func);
  return frame;
}

RsFrameIndex
rs_call_tracer_get_frame (RsCallTracer *self, guint32 name)
{
  const RsTracedFunction *function = rs_call_planner_get_function (self->planner, name);
  RsFrame frame;

  if (function == NULL)
    return RS_NONE;
  if (name >= self->frames->len)
    g_array_set_size (self->frames, name + 1);
  if (g_array_index (self->frames, RsFrameIndex, name) == 0)
    {
      frame = describe_function (self, function);
      frame.category = rs_symbolizer_get_native_category (self->symbolizer);
      g_array_index (self->frames, RsFrameIndex, name) = rs_builder_intern_frame (self->builder, &frame) + 1;
      self->has_calls = TRUE;
    }
  return g_array_index (self->frames, RsFrameIndex, name) - 1;
}

void
rs_call_tracer_forget_frames (RsCallTracer *self)
{
  g_array_set_size (self->frames, 0);
  memset (&self->recent, 0, sizeof self->recent);
}

RsFrameIndex
rs_call_tracer_intern_script (RsCallTracer *self, guint32 argument,
                              const char *const texts[RS_N_SCRIPT_TEXTS])
{
  RingsideTier tier = argument <= RINGSIDE_TIER_BUILTIN ? argument : RINGSIDE_TIER_LABEL;
  RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (self->builder, texts[RS_SCRIPT_NAME], -1));
  RsFrame frame;
  char *column;

  func.file = rs_builder_intern_string (self->builder, texts[RS_SCRIPT_URL], -1);
  func.line = g_ascii_strtoull (texts[RS_SCRIPT_PLACE], &column, 10);
  func.column = *column == ':' ? g_ascii_strtoull (column + 1, NULL, 10) : 0;
  func.flags = tier == RINGSIDE_TIER_LABEL ? RS_FUNC_LABEL | RS_FUNC_RELEVANT_FOR_JS : RS_FUNC_JS;

  frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
  frame.line = func.line;
  frame.column = func.column;
  rs_frame_set_tier (&frame, self->builder, tier);
  self->has_calls = TRUE;
  return rs_builder_intern_frame (self->builder, &frame);
}

/* ---- Values ---- */

static const RsValueSpec *
find_specs (const RsCallTracer *self, guint32 name, gboolean of_result, guint *out_n_specs)
{
  const RsTracedFunction *function = rs_call_planner_get_function (self->planner, name & RS_CALL_NAME_MASK);
  const RsSignature *signature = function != NULL ? function->signature : NULL;

  *out_n_specs = signature == NULL ? 0 : of_result ? signature->result.name != NULL : signature->n_arguments;
  return signature == NULL ? NULL : of_result ? &signature->result : signature->arguments;
}

guint
rs_call_tracer_read_words (RsCallTracer *self, guint64 payload, const volatile guint64 *words,
                           RsCallField *out_fields)
{
  guint n_specs;
  const RsValueSpec *specs = find_specs (self, payload, (payload & RS_VALUES_ARE_RESULT) != 0, &n_specs);

  n_specs = MIN (n_specs, payload >> RS_VALUES_COUNT_SHIFT);
  rs_decode_native_words (self->builder, &self->recent, words, specs, n_specs, out_fields);
  return n_specs;
}

static guint
decode_record (RsCallTracer *self, const RsValuesRecord *record, RsSlice bytes, RsCallField *out_fields)
{
  guint n_specs;
  const RsValueSpec *specs =
      find_specs (self, record->name, record->header.type == RS_VALUES_RESULT, &n_specs);

  if (record->header.type == RS_VALUES_SCRIPT)
    return rs_decode_script_values (self->builder, bytes, out_fields);
  return rs_decode_native_values (self->builder, &self->recent, bytes, specs, n_specs, out_fields);
}

guint
rs_call_tracer_read_values (RsCallTracer *self, RsRingReader *ring, guint64 serial, RsCallField *out_fields)
{
  RsCallField expired = { .kind = RS_VALUE_STRING };
  const guint8 *bytes;
  RsValuesRecord record;
  size_t size;

  /* Earlier records lost their event, and a later one means that there was no room for this one. */
  while ((bytes = rs_ring_reader_peek (ring, &size)) != NULL && size >= sizeof record)
    {
      memcpy (&record, bytes, sizeof record);
      if (record.serial > serial || record.header.size > size || record.header.size < sizeof record
          || record.header.size % 8 != 0)
        break;
      rs_ring_reader_consume (ring, record.header.size);
      if (record.serial == serial)
        return decode_record (self, &record,
                              (RsSlice){ bytes + sizeof record, record.header.size - sizeof record },
                              out_fields);
    }
  expired.key = rs_builder_intern_string (self->builder, "values", -1);
  expired.value.string = rs_builder_intern_string (self->builder, "[expired]", -1);
  *out_fields = expired;
  return 1;
}
