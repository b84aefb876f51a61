#include "collector/runtimes/rs-cpython.h"

#include <glib/gi18n.h>

#include "collector/runtimes/rs-cpython-code.h"
#include "collector/runtimes/rs-cpython-objects.h"
#include "collector/runtimes/rs-exports.h"
#include "collector/runtimes/rs-function-parts.h"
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
  guint64 address;      /* Of _PyRuntime. */
  RsFunctionParts loop; /* Found when it is first needed. */
  GArray *codes;
  GString *text;
} Cpython;

/* A chain that is being listed. */
typedef struct
{
  Cpython *python;
  const RsWalk *walk;
  const RsChainReader *chain;
  RsBuilder *builder;
  RsFrame interpreted; /* What all its frames have in common. */
  GArray *frames;
  guint n_placed; /* The others have no host yet. */
  guint next_host;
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
  self->codes = g_array_new (FALSE, TRUE, sizeof (Code));
  self->text = g_string_new (NULL);
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  Cpython *self = (Cpython *) runtime;

  g_array_unref (self->codes);
  g_string_free (self->text, TRUE);
  g_free (self);
}

/* ---- Names ---- */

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
    func = (RsFunc){ rs_builder_intern_string (self->builder, "[Python code]", -1), RS_NONE,
                     .flags = RS_FUNC_JS };
  /* The interpreter's own shim, which checks what __init__ returns. */
  if (func.line == 0 && func.name == func.file)
    return RS_NONE;
  return rs_builder_intern_func (self->builder, &func);
}

static void
add_frame (Listing *self, RsFrameIndex frame)
{
  g_array_append_val (self->frames, ((RsScriptFrame){ frame }));
}

static void
add_label (Listing *self, const char *name, RsCategoryIndex category)
{
  add_frame (self, rs_runtime_intern_label (self->builder, name, category));
}

static void
add_script_frame (Listing *self, const RsChainFrame *frame)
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
    add_frame (self, code->frame);
}

/* ---- Places. One call of the loop runs a group of frames, the outermost of which is its entry. ---- */

static gboolean
is_entry (const Listing *self, const RsChainFrame *frame)
{
  guint minor = self->python->layout.minor;

  return minor <= 10 || frame->kind >= (minor == 11 ? 1 : RS_CPYTHON_ENTRY_OWNER);
}

static void
place_group (Listing *self, guint host)
{
  for (; self->n_placed < self->frames->len; self->n_placed++)
    g_array_index (self->frames, RsScriptFrame, self->n_placed).host = host;
}

/* From 3.12 on, an entry is a local variable of the loop. */
static guint
find_host_by_address (Listing *self, guint64 address)
{
  const RsWalk *walk = self->walk;

  for (guint i = self->next_host; i + 1 < walk->n_frames; i++)
    if (address >= walk->frames[i].stack_pointer && address < walk->frames[i + 1].stack_pointer
        && walk->frames[i].location.module == self->python->runtime.module)
      return self->next_host = i;
  /* The walk ended before it. */
  return self->next_host = walk->n_frames;
}

static guint
find_loop (Listing *self, guint from)
{
  Cpython *python = self->python;

  for (guint i = from; i < self->walk->n_frames; i++)
    {
      RsLocation location = self->walk->frames[i].location;

      if (location.module != python->runtime.module)
        continue;
      if (python->loop.n_parts == 0)
        python->loop =
            rs_function_parts_find (location.module, rs_elf_find_export (rs_module_get_elf (location.module),
                                                                         "_PyEval_EvalFrameDefault"));
      if (rs_function_parts_contain (&python->loop, location.address))
        return i;
    }
  return self->walk->n_frames;
}

/* Before that, the calls of the loop and the entries are counted off against each other. */
static guint
take_next_loop (Listing *self)
{
  guint host = find_loop (self, self->next_host);

  self->next_host = host + 1;
  return host;
}

/* The innermost call has no entry while it is starting or returning. */
static void
skip_idle_loop (Listing *self)
{
  int surplus = 0;

  for (guint i = find_loop (self, 0); i < self->walk->n_frames; i = find_loop (self, i + 1))
    surplus++;
  for (guint i = 0; i < self->chain->header.n_frames; i++)
    {
      RsChainFrame frame = rs_chain_reader_get_frame (self->chain, i);

      surplus -= is_entry (self, &frame);
    }
  if (surplus == 1 && !self->chain->header.is_cut)
    take_next_loop (self);
}

static void
end_group (Listing *self, guint64 entry_address)
{
  place_group (self, self->python->layout.minor >= 12 ? find_host_by_address (self, entry_address)
                                                      : take_next_loop (self));
}

static gboolean
is_collecting_garbage (const RsChainHeader *header)
{
  return (guint32) header->probes[0] != 0 && header->probes[1] == header->state_address;
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  Listing self = { (Cpython *) runtime, walk, chain, builder, RS_FRAME_INIT (RS_NONE), frames };

  if (chain->header.n_frames == 0)
    {
      guint loop = find_loop (&self, 0);

      if (loop < walk->n_frames)
        add_label (&self, "[Python code]", RS_NONE);
      place_group (&self, loop);
      return;
    }
  self.interpreted.tier = rs_builder_intern_string (builder, "interpreter", -1);
  self.interpreted.category = rs_builder_intern_category (builder, "Interpreter", RS_COLOR_MAGENTA);
  g_array_set_size (g_array_set_size (self.python->codes, 0), chain->header.n_codes);
  if (self.python->layout.minor < 12)
    skip_idle_loop (&self);
  if (is_collecting_garbage (&chain->header))
    add_label (&self, "[garbage collection]", rs_builder_intern_category (builder, "GC", RS_COLOR_ORANGE));

  for (guint i = 0; i < chain->header.n_frames; i++)
    {
      RsChainFrame frame = rs_chain_reader_get_frame (chain, i);

      if (frame.code != RS_CHAIN_NO_CODE)
        add_script_frame (&self, &frame);
      if (is_entry (&self, &frame))
        end_group (&self, frame.address);
    }
  if (chain->header.is_cut)
    add_label (&self, RS_INCOMPLETE_LABEL, RS_NONE);
  place_group (&self, find_loop (&self, self.next_host));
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

const RsRuntimeClass rs_cpython_class = { recognize, list_frames, dup_thread_name, find_lock, free_runtime };
