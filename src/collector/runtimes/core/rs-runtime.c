#include "collector/runtimes/core/rs-runtime.h"

#include "collector/host/rs-proc.h"
#include "model/profile/rs-placeholders.h"
#include "recorder/protocol/rs-glibc.h"

void
rs_runtime_free (RsRuntime *self)
{
  g_clear_pointer (&self->pauses, g_array_unref);
  self->class->free (self);
}

/* The kernel knows where glibc's record of each thread is, also in another pid namespace. With another libc
 * it takes a runtime that notes the thread's id. */
static void
identify_thread (const RsRuntime *self, pid_t tid, RsChainThread *thread, RsChainRecipe *recipe)
{
  guint64 list = rs_proc_find_robust_list (tid);

  thread->tid = tid;
  if (list != 0)
    {
      thread->least_owner = list - RS_GLIBC_MAX_ROBUST_LIST_OFFSET;
      thread->greatest_owner = list;
    }
  else
    {
      thread->least_owner = thread->greatest_owner = tid;
      recipe->owner = self->owner_tid;
    }
}

RsSlice
rs_runtime_copy_chain (const RsRuntime *self, pid_t tid, RsChainThread *thread, GByteArray *buffer)
{
  RsChainRecipe recipe = self->recipe;
  gsize size;

  if (recipe.interpreters_address == 0)
    return (RsSlice){ 0 };
  if (thread->tid != tid)
    *thread = (RsChainThread){ .registers = thread->registers };
  identify_thread (self, tid, thread, &recipe);
  do
    {
      g_byte_array_set_size (buffer, rs_chain_get_room (thread));
      size = rs_chain_copy (&recipe, thread, buffer->data);
    }
  while (rs_chain_get_room (thread) > buffer->len);
  return (RsSlice){ buffer->data, size };
}

static RsFrameIndex
intern_label (RsBuilder *builder, const char *name, RsCategoryIndex category)
{
  RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (builder, name, -1));
  RsFrame frame;

  func.flags = RS_FUNC_LABEL | RS_FUNC_RELEVANT_FOR_JS;
  frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));
  frame.category = category;
  return rs_builder_intern_frame (builder, &frame);
}

RsFrameIndex
rs_runtime_intern_label (RsBuilder *builder, const char *name)
{
  return intern_label (builder, name, RS_NONE);
}

RsFrameIndex
rs_runtime_intern_gc_label (RsBuilder *builder)
{
  return intern_label (builder, RS_GC_LABEL, rs_builder_intern_category (builder, "GC", RS_COLOR_ORANGE));
}

RsFrameIndex
rs_runtime_intern_jit_label (RsBuilder *builder)
{
  return intern_label (builder, RS_JIT_LABEL,
                       rs_builder_intern_category (builder, "JIT compilation", RS_COLOR_YELLOW));
}

/* The interpreter's functions are left out by default, so its time would seem to be its caller's. */
static void
label_bare_interpreter (RsRuntime *self, const RsWalk *walk, RsBuilder *builder, GArray *frames)
{
  for (guint i = 0; i < walk->n_frames && frames->len == 0; i++)
    if (walk->frames[i].location.module == self->module && rs_module_is_interpreter (self->module))
      g_array_append_val (frames, ((RsScriptFrame){ rs_runtime_intern_label (builder, "[interpreter]"), i }));
}

void
rs_runtime_list_frames (RsRuntime *self, const RsWalk *walk, RsSlice chain, RsBuilder *builder,
                        GArray *frames)
{
  RsChainReader reader = rs_chain_reader_open (chain);

  self->class->list_frames (self, walk, &reader, builder, g_array_set_size (frames, 0));
  label_bare_interpreter (self, walk, builder, frames);
}

char *
rs_runtime_dup_thread_name (RsRuntime *self, pid_t tid, RsSlice chain)
{
  RsChainReader reader = rs_chain_reader_open (chain);

  return self->class->dup_thread_name != NULL ? self->class->dup_thread_name (self, tid, &reader) : NULL;
}

RsRuntimeLock
rs_runtime_find_lock (RsRuntime *self, pid_t tid, guint64 futex)
{
  return self->class->find_lock != NULL ? self->class->find_lock (self, tid, futex) : (RsRuntimeLock){ 0 };
}

const char *
rs_runtime_name_lock (RsRuntime *self, pid_t tid, const RsWalk *walk, guint64 address)
{
  return self->class->name_lock != NULL ? self->class->name_lock (self, tid, walk, address)
                                        : rs_runtime_find_lock (self, tid, address).label;
}

void
rs_runtime_list_pauses (RsRuntime *self, pid_t tid, const RsWalk *walk)
{
  RsChainReader reader = rs_chain_reader_open (walk->chain);

  if (self->pauses == NULL)
    self->pauses = g_array_new (FALSE, FALSE, sizeof (RsPause));
  if (self->class->list_pauses != NULL)
    self->class->list_pauses (self, tid, walk->time_ns, &reader, self->pauses);
}

guint64
rs_runtime_identify_pause (RsRuntime *self, const RsWalk *walk)
{
  RsChainReader reader = rs_chain_reader_open (walk->chain);

  return self->class->identify_pause != NULL ? self->class->identify_pause (self, &reader) : 0;
}
