#include "collector/runtimes/cpython/rs-cpython.h"

#include <glib/gi18n.h>

#include "collector/output/rs-script-tiers.h"
#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/cpython/rs-cpython-code.h"
#include "collector/runtimes/cpython/rs-cpython-pauses.h"
#include "collector/runtimes/cpython/rs-cpython-placement.h"
#include "model/profile/rs-placeholders.h"

/* A code object of the chain that is being listed. Recursion meets it again, mostly at the same place. */
typedef struct
{
  gboolean is_decoded;
  RsFuncIndex func; /* RS_NONE for one that is not shown. */
  guint64 position;
  RsFrameIndex frame; /* At that position. */
} Code;

typedef struct
{
  RsRuntime runtime;
  RsCpythonLayout layout;
  guint64 address; /* Of _PyRuntime. */
  RsCpythonLoop loop;
  RsCpythonPauses pauses;
  GArray *hosts;
  GArray *codes;
  GString *text;
} Cpython;

/* A chain that is being listed. */
typedef struct
{
  Cpython *python;
  const RsChainReader *chain;
  RsBuilder *builder;
  RsFrame interpreted; /* What all its frames have in common. */
  RsScriptFrame *frames;
  guint n_frames;
} Listing;

static RsRuntime *
recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  const RsElf *elf = rs_module_get_elf (module);
  const char *name = rs_module_get_name (module);
  RsCpythonLayout layout;
  Cpython *self;

  if (rs_elf_find_export (elf, "PyEval_EvalCode") == 0)
    return NULL;
  if (!rs_cpython_layout_init (&layout, elf))
    {
      rs_builder_add_warning (builder,
                              N_ ("Python functions are not shown for “%s”, because it is not a release of "
                                  "CPython 3.%d to 3.%d"),
                              name, RS_CPYTHON_OLDEST_MINOR, RS_CPYTHON_NEWEST_MINOR);
      return NULL;
    }

  if (g_str_has_prefix (name, "python") || g_str_has_prefix (name, "libpython"))
    rs_module_mark_interpreter (module);
  self = g_new0 (Cpython, 1);
  self->address = bias + rs_elf_find_export (elf, "_PyRuntime");
  self->runtime = (RsRuntime){
    .class = &rs_cpython_class,
    .module = module,
    .recipe = rs_cpython_layout_make_recipe (&layout, self->address),
    .owner_tid = layout.thread.native_thread_id,
  };
  self->layout = layout;
  self->loop = (RsCpythonLoop){ module, layout.minor };
  self->hosts = g_array_new (FALSE, FALSE, sizeof (guint));
  self->codes = g_array_new (FALSE, TRUE, sizeof (Code));
  self->text = g_string_new (NULL);
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  Cpython *self = (Cpython *) runtime;

  g_array_unref (self->hosts);
  g_array_unref (self->codes);
  g_string_free (self->text, TRUE);
  g_free (self);
}

/* ---- Frames ---- */

static gboolean
intern_string (Listing *self, RsSlice object, RsStringIndex *out_string)
{
  GString *text = self->python->text;

  if (!rs_cpython_decode_string (&self->python->layout, object, text))
    return FALSE;
  *out_string = rs_builder_intern_string (self->builder, text->str, text->len);
  return TRUE;
}

static RsFuncIndex
intern_func (Listing *self, const RsCopiedCode *code)
{
  RsFunc func = { .lib = RS_NONE,
                  .line = rs_cpython_get_first_line (&self->python->layout, code),
                  .flags = RS_FUNC_JS };

  if (!intern_string (self, code->parts[RS_CPYTHON_NAME], &func.name)
      || !intern_string (self, code->parts[RS_CPYTHON_FILE], &func.file) || func.line > G_MAXINT32)
    func = (RsFunc){ rs_builder_intern_string (self->builder, RS_PYTHON_CODE_LABEL, -1), RS_NONE,
                     .flags = RS_FUNC_JS };
  /* The interpreter's own shim, which checks what __init__ returns. */
  if (func.line == 0 && func.name == func.file)
    return RS_NONE;
  return rs_builder_intern_func (self->builder, &func);
}

static void
add_frame (Listing *self, RsFrameIndex frame, guint host)
{
  self->frames[self->n_frames++] = (RsScriptFrame){ frame, host };
}

static void
add_script_frame (Listing *self, const RsChainFrame *frame, guint host)
{
  Code *code = &g_array_index (self->python->codes, Code, frame->code);

  if (!code->is_decoded || (code->func != RS_NONE && code->position != frame->position))
    {
      RsCopiedCode copied = rs_chain_reader_get_code (self->chain, frame->code);
      RsFrame row = self->interpreted;

      row.func = code->is_decoded ? code->func : intern_func (self, &copied);
      row.line = rs_cpython_find_line (&self->python->layout, &copied, frame);
      *code = (Code){ TRUE, row.func, frame->position,
                      row.func != RS_NONE ? rs_builder_intern_frame (self->builder, &row) : RS_NONE };
    }
  if (code->frame != RS_NONE)
    add_frame (self, code->frame, host);
}

static gboolean
is_collecting_garbage (const RsChainHeader *header)
{
  return (guint32) header->probes[RS_CPYTHON_COLLECTING] != 0
         && header->probes[RS_CPYTHON_COLLECTOR] == header->state_address;
}

static void
add_chain (Listing *self, const guint *hosts)
{
  const RsChainHeader *header = &self->chain->header;

  rs_frame_set_tier (&self->interpreted, self->builder, RINGSIDE_TIER_INTERPRETER);
  g_array_set_size (g_array_set_size (self->python->codes, 0), header->n_codes);
  if (is_collecting_garbage (header))
    add_frame (self, rs_runtime_intern_gc_label (self->builder), hosts[0]);
  for (guint i = 0; i < header->n_frames; i++)
    {
      RsChainFrame frame = rs_chain_reader_get_frame (self->chain, i);

      if (frame.code != RS_CHAIN_NO_CODE)
        add_script_frame (self, &frame, hosts[i]);
    }
  if (header->is_cut)
    add_frame (self, rs_runtime_intern_label (self->builder, RS_INCOMPLETE_LABEL),
               hosts[header->n_frames - 1]);
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  Cpython *python = (Cpython *) runtime;
  /* There may be a label at each end. */
  Listing self = { python, chain, builder, RS_FRAME_INIT (RS_NONE),
                   (RsScriptFrame *) g_array_set_size (frames, chain->header.n_frames + 2)->data };
  guint *hosts = (guint *) g_array_set_size (python->hosts, chain->header.n_frames)->data;
  guint loop;

  if (rs_cpython_place_frames (&python->loop, walk, chain, hosts))
    add_chain (&self, hosts);
  else if ((loop = rs_cpython_find_loop (&python->loop, walk, 0)) < walk->n_frames)
    add_frame (&self, rs_runtime_intern_label (builder, RS_PYTHON_CODE_LABEL), loop);
  g_array_set_size (frames, self.n_frames);
}

gboolean
rs_cpython_find_hosts (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, guint *out_hosts)
{
  return rs_cpython_place_frames (&((Cpython *) runtime)->loop, walk, chain, out_hosts);
}

RsFrameIndex
rs_cpython_intern_frame (RsRuntime *runtime, const RsCopiedCode *code, const RsChainFrame *frame,
                         RsBuilder *builder)
{
  Listing self = { (Cpython *) runtime, .builder = builder };
  RsFrame row = RS_FRAME_INIT (intern_func (&self, code));

  if (row.func == RS_NONE)
    return RS_NONE;
  rs_frame_set_tier (&row, builder, RINGSIDE_TIER_INTERPRETER);
  row.line = rs_cpython_find_line (&self.python->layout, code, frame);
  return rs_builder_intern_frame (builder, &row);
}

/* ---- Threads ---- */

static gboolean
string_ends_with (Cpython *self, RsSlice object, const char *suffix)
{
  return rs_cpython_decode_string (&self->layout, object, self->text)
         && g_str_has_suffix (self->text->str, suffix);
}

/* The outermost function of a threading.Thread is a method of it, and runs until the thread ends. */
static char *
dup_thread_name (RsRuntime *runtime, pid_t tid, const RsChainReader *chain)
{
  Cpython *self = (Cpython *) runtime;
  RsChainFrame frame = { .code = RS_CHAIN_NO_CODE };
  RsCopiedCode code;

  for (guint i = chain->header.n_frames; i > 0 && frame.code == RS_CHAIN_NO_CODE; i--)
    frame = rs_chain_reader_get_frame (chain, i - 1);
  if (frame.code == RS_CHAIN_NO_CODE)
    return NULL;
  code = rs_chain_reader_get_code (chain, frame.code);
  if (!string_ends_with (self, code.parts[RS_CPYTHON_NAME], "_bootstrap")
      || !string_ends_with (self, code.parts[RS_CPYTHON_FILE], "threading.py"))
    return NULL;
  return rs_cpython_dup_text_of_self (&(RsCpythonMemory){ &self->layout, tid }, frame.address, "_name");
}

static RsRuntimeLock
find_lock (RsRuntime *runtime, pid_t tid, guint64 futex)
{
  Cpython *self = (Cpython *) runtime;

  return rs_cpython_find_gil (&(RsCpythonMemory){ &self->layout, tid }, self->address, futex);
}

/* ---- Pauses ---- */

static void
list_pauses (RsRuntime *runtime, pid_t tid, gint64 time_ns, const RsChainReader *chain, GArray *pauses)
{
  Cpython *self = (Cpython *) runtime;

  if (time_ns > self->pauses.read_ns)
    rs_cpython_pauses_list (&self->pauses, &(RsCpythonMemory){ &self->layout, tid }, self->address, pauses);
}

static guint64
identify_pause (RsRuntime *runtime, const RsChainReader *chain)
{
  guint64 n_collections = 0;

  for (guint i = 0; i < RS_CPYTHON_N_GENERATIONS; i++)
    n_collections += chain->header.probes[RS_CPYTHON_N_COLLECTIONS + i];
  return n_collections;
}

const RsRuntimeClass rs_cpython_class = {
  .recognize = recognize,
  .list_frames = list_frames,
  .dup_thread_name = dup_thread_name,
  .find_lock = find_lock,
  .free = free_runtime,
  .list_pauses = list_pauses,
  .identify_pause = identify_pause,
};
