#include "collector/runtimes/hotspot/rs-hotspot.h"

#include <glib/gi18n.h>

#include "collector/host/rs-proc.h"
#include "collector/output/rs-script-tiers.h"
#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/hotspot/rs-hotspot-frames.h"
#include "collector/runtimes/hotspot/rs-hotspot-monitors.h"
#include "collector/runtimes/hotspot/rs-hotspot-pauses.h"
#include "collector/runtimes/hotspot/rs-hotspot-threads.h"
#include "model/stacks/rs-wait-targets.h"

/* What a thread of the JVM's own is for shows within this many frames of its root. */
#define MAX_DUTY_DEPTH 12

typedef struct
{
  RsRuntime runtime;
  RsHotspotFrames frames;
  RsHotspotThreads *threads;
  RsHotspotPauses pauses;
  guint64 n_monitor_waits;
  gboolean has_warned;
} Hotspot;

static RsRuntime *
recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  Hotspot *self;

  if (rs_elf_find_export (rs_module_get_elf (module), "gHotSpotVMStructs") == 0)
    return NULL;
  self = g_new0 (Hotspot, 1);
  self->runtime = (RsRuntime){ .class = &rs_hotspot_class,
                               .module = module,
                               .owner_tid = RS_CHAIN_ABSENT,
                               .names_from_process = TRUE,
                               .stepper = &self->frames.stepper };
  rs_hotspot_frames_init (&self->frames, rs_module_get_elf (module), bias);
  self->threads = rs_hotspot_threads_new (&self->frames.layout);
  if (g_str_has_prefix (rs_module_get_name (module), "libjvm"))
    rs_module_mark_interpreter (module);
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  Hotspot *self = (Hotspot *) runtime;

  rs_hotspot_threads_free (self->threads);
  rs_hotspot_frames_clear (&self->frames);
  g_free (self);
}

static RsFrameIndex
intern_frame (RsBuilder *builder, const RsHotspotPlace *place)
{
  static const RingsideTier tiers[] = {
    [RS_HOTSPOT_TIER_INTERPRETER] = RINGSIDE_TIER_INTERPRETER,
    [RS_HOTSPOT_TIER_C1] = RINGSIDE_TIER_BASELINE,
    [RS_HOTSPOT_TIER_C2] = RINGSIDE_TIER_OPTIMISED,
    [RS_HOTSPOT_TIER_NATIVE] = RINGSIDE_TIER_BUILTIN,
  };
  RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (builder, place->name ?: "[Java code]", -1));
  RsFrame frame;

  func.file = rs_builder_intern_string (builder, place->file, -1);
  func.line = place->first_line;
  func.flags = place->tier == RS_HOTSPOT_TIER_STUB ? RS_FUNC_INTERPRETER : RS_FUNC_JS;
  frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));
  frame.line = place->line;
  for (const RsHotspotPlace *outer = place->inlined_in; outer != NULL; outer = outer->inlined_in)
    frame.inline_depth++;
  if (place->tier != RS_HOTSPOT_TIER_STUB)
    rs_frame_set_tier (&frame, builder, tiers[place->tier]);
  return rs_builder_intern_frame (builder, &frame);
}

/* The label for what runs below @symbol, or RS_NONE. */
static RsFrameIndex
intern_duty (RsBuilder *builder, const char *symbol)
{
  static const char *const collectors[] = { "GangWorker",  "WorkerThread",  "ConcurrentGCThread",
                                            "VM_G1",       "VM_GenCollect", "VM_Serial",
                                            "VM_Parallel", "VM_Shenandoah", "VM_Z",
                                            "VM_X" };
  const char *class = symbol + strspn (symbol, "_ZN0123456789");

  if (strstr (symbol, "invoke_compiler_on_method") != NULL)
    return rs_runtime_intern_jit_label (builder);
  for (gsize i = 0; i < G_N_ELEMENTS (collectors); i++)
    if (g_str_has_prefix (class, collectors[i]))
      return rs_runtime_intern_gc_label (builder);
  return RS_NONE;
}

/* The JVM's functions are left out by default, so a stack without Java frames needs a label. */
static void
label_duty (RsRuntime *runtime, const RsWalk *walk, RsBuilder *builder, GArray *frames)
{
  RsScriptFrame label = { RS_NONE, walk->n_frames };

  for (guint i = walk->n_frames, depth = 0; i-- > 0 && depth < MAX_DUTY_DEPTH && label.frame == RS_NONE;)
    {
      RsLocation location = walk->frames[i].location;
      RsSymbol symbol;

      if (location.module != runtime->module)
        continue;
      if (rs_module_find_symbol (location.module, location.address, &symbol))
        label.frame = intern_duty (builder, symbol.name);
      if (depth++ == 0 || label.frame != RS_NONE)
        label.host = i;
    }
  if (label.host == walk->n_frames)
    return;
  if (label.frame == RS_NONE)
    label.frame = rs_runtime_intern_label (builder, "[JVM]");
  g_array_append_val (frames, label);
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  Hotspot *self = (Hotspot *) runtime;

  if (self->frames.is_unknown_version && !self->has_warned)
    rs_builder_add_warning (builder,
                            N_ ("Java methods are not shown for “%s”, because it is not a release of OpenJDK "
                                "%d to %d"),
                            rs_module_get_path (runtime->module), RS_HOTSPOT_OLDEST_VERSION,
                            RS_HOTSPOT_NEWEST_VERSION);
  self->has_warned = self->frames.is_unknown_version;

  for (guint i = 0; i < walk->n_frames; i++)
    for (const RsHotspotPlace *place = walk->frames[i].note; place != NULL; place = place->inlined_in)
      g_array_append_val (frames, ((RsScriptFrame){ intern_frame (builder, place), i }));
  if (frames->len == 0 && rs_module_is_interpreter (runtime->module))
    label_duty (runtime, walk, builder, frames);
  rs_hotspot_frames_limit_memory (&self->frames);
}

static char *
dup_thread_name (RsRuntime *runtime, pid_t tid, const RsChainReader *chain)
{
  Hotspot *self = (Hotspot *) runtime;

  return self->frames.has_layout ? rs_hotspot_threads_dup_name (self->threads, tid) : NULL;
}

/* A monitor does not count its handovers, so every wait that is examined is a new one. */
static RsRuntimeLock
find_lock (RsRuntime *runtime, pid_t tid, guint64 futex)
{
  Hotspot *self = (Hotspot *) runtime;
  pid_t holder;

  if (!self->frames.has_layout || !rs_hotspot_threads_awaits_monitor (self->threads, tid, &holder))
    return (RsRuntimeLock){ 0 };
  return (RsRuntimeLock){ RS_MONITOR_LABEL, holder, ++self->n_monitor_waits };
}

static const char *
name_lock (RsRuntime *runtime, pid_t tid, const RsWalk *walk, guint64 address)
{
  return rs_hotspot_name_wait (walk, runtime->module);
}

static void
list_pauses (RsRuntime *runtime, pid_t tid, gint64 time_ns, const RsChainReader *chain, GArray *pauses)
{
  Hotspot *self = (Hotspot *) runtime;
  RsUnwindInput process = { .read_code = rs_proc_read_memory, .code_data = GINT_TO_POINTER (tid) };

  if (self->frames.code != NULL && time_ns > self->pauses.read_ns)
    rs_hotspot_pauses_list (&self->pauses, &self->frames.layout, &process, pauses);
}

const RsRuntimeClass rs_hotspot_class = {
  .recognize = recognize,
  .list_frames = list_frames,
  .dup_thread_name = dup_thread_name,
  .find_lock = find_lock,
  .free = free_runtime,
  .name_lock = name_lock,
  .list_pauses = list_pauses,
};
