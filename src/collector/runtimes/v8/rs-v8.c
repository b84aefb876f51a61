#include "collector/runtimes/v8/rs-v8.h"

#include <glib/gi18n.h>

#include "collector/host/rs-proc.h"
#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/v8/rs-v8-code.h"
#include "model/profile/rs-placeholders.h"

#define FRAME_RECORD_SIZE 16
#define MAX_STACK_SIZE (8 << 20)
#define MAX_SCRIPTS 16384
#define MAX_CODES 65536

/* What native code in V8's module is for. */
typedef enum
{
  ROLE_LIBRARY = 1, /* Such as zlib. */
  ROLE_ENGINE,
  ROLE_BUILTIN, /* Generated when V8 was built, with frames like JavaScript's. The interpreter is one. */
  ROLE_GC,
  ROLE_COMPILER,
} Role;

typedef struct
{
  RsRuntime runtime;
  RsV8Layout layout;
  RsV8Functions functions;
  RsV8Codes codes;
  RsV8Collections *collections; /* NULL until it has a stack. */
  GHashTable *roles;            /* By address. */
  GByteArray *stack;

  /* Of the stack that is being listed. */
  GByteArray *copy;
  GHashTable *chunks;
  GArray *places;
  RsV8Tracer *tracer; /* Or NULL. */
} V8;

typedef struct
{
  V8 *v8;
  const RsWalk *walk;
  RsBuilder *builder;
  GArray *frames;
  RsV8Heap heap;
  RsV8Header header;
  const RsV8Frame *candidates;
  guint next_candidate;
} Listing;

static const char *const engine_prefixes[] = {
  "Builtins_", "_ZN2v8",    "_ZNK2v8",  "_ZZN2v8",      "_ZN4node",         "_ZNK4node", "_ZZN4node",
  "_ZN4heap",  "_ZN5cppgc", "_ZN4absl", "AbslInternal", "PushAllRegisters", NULL,
};

static const struct
{
  const char *prefix; /* After that of v8::internal. */
  Role role;
} activities[] = {
  { "4Heap14CollectGarbage", ROLE_GC },
  { "18IncrementalMarking", ROLE_GC },
  { "21IncrementalMarkingJob", ROLE_GC },
  { "17ConcurrentMarking", ROLE_GC },
  { "18ScavengerCollector", ROLE_GC },
  { "7Sweeper", ROLE_GC },
  { "17PageEvacuationJob", ROLE_GC },
  { "19PointersUpdatingJob", ROLE_GC },
  { "8Compiler", ROLE_COMPILER },
  { "23OptimizedCompilationJob", ROLE_COMPILER },
  { "8baseline21BaselineBatchCompiler", ROLE_COMPILER },
};

static const struct
{
  const char *name, *category;
  RsColor color;
} tiers[] = {
  [RS_V8_UNKNOWN_TIER] = { "", "JavaScript", RS_COLOR_YELLOW },
  [RS_V8_INTERPRETER] = { "interpreter", "Interpreter", RS_COLOR_MAGENTA },
  [RS_V8_BASELINE] = { "baseline", "Baseline", RS_COLOR_BLUE },
  [RS_V8_MAGLEV] = { "maglev", "Maglev", RS_COLOR_LIGHTBLUE },
  [RS_V8_TURBOFAN] = { "turbofan", "TurboFan", RS_COLOR_GREEN },
};

static RsRuntime *
recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  const RsElf *elf = rs_module_get_elf (module);
  RsV8Layout layout;
  V8 *self;

  if (rs_elf_find_export (elf, "v8dbg_SmiTag") == 0)
    return NULL;
  if (!rs_v8_layout_init (&layout, elf))
    {
      rs_builder_add_warning (
          builder,
          N_ ("JavaScript functions are not shown for “%s”, because it is not Node.js 20, 22 "
              "or 24"),
          rs_module_get_name (module));
      return NULL;
    }

  rs_module_mark_interpreter_symbols (module, engine_prefixes);
  self = g_new0 (V8, 1);
  self->runtime = (RsRuntime){
    .class = &rs_v8_class, .module = module, .recipe.v8 = layout.recipe, .names_from_process = TRUE
  };
  self->layout = layout;
  self->roles = g_hash_table_new (NULL, NULL);
  self->stack = g_byte_array_new ();
  self->copy = g_byte_array_new ();
  self->chunks = g_hash_table_new (NULL, NULL);
  self->places = g_array_new (FALSE, FALSE, sizeof (RsV8Place));
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  V8 *self = (V8 *) runtime;

  rs_v8_codes_clear (&self->codes);
  rs_v8_functions_clear (&self->functions);
  g_clear_pointer (&self->collections, rs_v8_collections_free);
  g_hash_table_unref (self->roles);
  g_byte_array_unref (self->stack);
  g_byte_array_unref (self->copy);
  g_hash_table_unref (self->chunks);
  g_array_unref (self->places);
  g_free (self);
}

/* ---- Native frames ---- */

static Role
find_role (RsLocation location)
{
  static const char internal[] = "_ZN2v88internal";
  RsSymbol symbol;
  RsFde fde;
  gboolean is_named = rs_module_find_symbol (location.module, location.address, &symbol);

  /* The garbage collector calls itself through that one, which is written in assembly. */
  if (!rs_module_find_fde (location.module, location.address, &fde))
    return is_named && g_str_has_prefix (symbol.name, "PushAllRegisters") ? ROLE_ENGINE : ROLE_BUILTIN;
  if (is_named && g_str_has_prefix (symbol.name, internal))
    for (guint i = 0; i < G_N_ELEMENTS (activities); i++)
      if (g_str_has_prefix (symbol.name + strlen (internal), activities[i].prefix))
        return activities[i].role;
  return rs_module_is_interpreter_at (location.module, location.address) ? ROLE_ENGINE : ROLE_LIBRARY;
}

static Role
get_role (V8 *self, RsLocation location)
{
  Role role;

  if (location.module != self->runtime.module)
    return ROLE_LIBRARY;
  role = GPOINTER_TO_UINT (g_hash_table_lookup (self->roles, GSIZE_TO_POINTER (location.address)));
  if (role == 0)
    {
      role = find_role (location);
      g_hash_table_insert (self->roles, GSIZE_TO_POINTER (location.address), GUINT_TO_POINTER (role));
    }
  return role;
}

static gboolean
may_run_script (V8 *self, RsLocation location)
{
  return location.module == NULL || get_role (self, location) == ROLE_BUILTIN;
}

/* ---- Copies ---- */

/* A program that makes new code without end must not fill the collector's memory. */
static void
prepare_caches (V8 *self, const RsWalk *walk)
{
  pid_t pid = rs_address_space_get_pid (walk->space);

  if (self->collections == NULL)
    self->collections = rs_v8_collections_new (&self->layout, pid);
  else if (g_hash_table_size (self->functions.scripts) < MAX_SCRIPTS
           && g_tree_nnodes (self->codes.by_start) < MAX_CODES)
    return;
  rs_v8_codes_clear (&self->codes);
  rs_v8_functions_clear (&self->functions);
  rs_v8_functions_init (&self->functions, &(RsV8Heap){ &self->layout, NULL, pid });
  rs_v8_codes_init (&self->codes, &self->functions, self->collections);
}

/* The part of the walk's stack that may have JavaScript frames. */
static RsStackArea
read_script_stack (V8 *self, pid_t tid, const RsWalk *walk)
{
  const RsStackArea *copied = &walk->copied_stack;
  guint64 start = 0, end = 0;
  RsSlice bytes;

  for (guint i = 0; i + 1 < walk->n_frames; i++)
    if (may_run_script (self, walk->frames[i].location))
      {
        start = start != 0 ? start : walk->frames[i].stack_pointer;
        end = walk->frames[i + 1].stack_pointer;
      }
  if (end <= start || start % 8 != 0)
    return (RsStackArea){ 0 };
  if (copied->length > 0)
    bytes = rs_slice_cut ((RsSlice){ copied->bytes, copied->length }, start - copied->address, end - start);
  else
    {
      bytes.data = g_byte_array_set_size (self->stack, MIN (end - start, MAX_STACK_SIZE))->data;
      bytes.size = rs_proc_read_memory (start, self->stack->data, self->stack->len, GINT_TO_POINTER (tid));
    }
  return (RsStackArea){ start, bytes.data, bytes.size };
}

/* The thread has run on since a stack was copied, but only a collection moves or frees its functions. */
static gboolean
is_heap_unchanged (V8 *self, const RsWalk *walk, const RsV8Header *copy)
{
  gint64 now_ns = rs_now_ns ();
  const RsV8Tracer *tracer = rs_v8_collections_find (self->collections, copy->thread, copy->function, now_ns);

  return tracer != NULL && rs_v8_tracer_is_idle (tracer, (RsRange){ walk->time_ns, now_ns });
}

static RsSlice
copy_walked (RsRuntime *runtime, pid_t tid, const RsWalk *walk, RsChainThread *thread, GByteArray *buffer)
{
  V8 *self = (V8 *) runtime;
  RsStackArea stack = read_script_stack (self, tid, walk);
  gsize size = 0;

  prepare_caches (self, walk);
  thread->tid = tid;
  for (gsize room = 0; stack.length > 0 && rs_chain_get_room (thread) > room;)
    {
      room = g_byte_array_set_size (buffer, rs_chain_get_room (thread))->len;
      size = rs_v8_copy (&self->layout.recipe, thread, (gconstpointer) stack.bytes, stack.length / 8,
                         stack.address, stack.address, buffer->data);
    }
  if (size > 0 && walk->copied_stack.length > 0
      && !is_heap_unchanged (self, walk, (gconstpointer) buffer->data))
    size = 0;
  return (RsSlice){ buffer->data, size };
}

/* The program can change what lies in a ring at any moment, so this takes a copy of the copy. */
static void
open_copy (Listing *self, RsSlice bytes)
{
  V8 *v8 = self->v8;
  const RsV8Header *header;
  const RsV8Chunk *chunks;

  g_hash_table_remove_all (v8->chunks);
  v8->tracer = NULL;
  if (bytes.size < sizeof *header)
    return;
  header =
      (gconstpointer) g_byte_array_append (g_byte_array_set_size (v8->copy, 0), bytes.data, bytes.size)->data;
  if (sizeof *header + header->n_frames * sizeof (RsV8Frame) + header->n_chunks * sizeof *chunks > bytes.size)
    return;
  self->header = *header;
  self->candidates = (const RsV8Frame *) (header + 1);
  chunks = (const RsV8Chunk *) (self->candidates + header->n_frames);
  for (guint i = 0; i < header->n_chunks; i++)
    g_hash_table_insert (v8->chunks, GSIZE_TO_POINTER (chunks[i].address), (gpointer) &chunks[i]);
  v8->functions.thread = header->thread;
  v8->tracer =
      rs_v8_collections_find (v8->collections, header->thread, header->function, self->walk->time_ns);
  v8->codes.has_epochs = v8->tracer != NULL;
  v8->codes.epoch =
      v8->tracer != NULL ? rs_v8_tracer_find_epoch (v8->tracer, self->walk->time_ns) : (RsV8Epoch){ 0 };
}

/* ---- Script frames ---- */

static void
add_label (Listing *self, RsFrameIndex label, guint host)
{
  g_array_append_val (self->frames, ((RsScriptFrame){ label, host }));
}

static RsFuncIndex
intern_func (RsBuilder *builder, const RsV8Function *function)
{
  RsFunc func = { .lib = RS_NONE, .flags = RS_FUNC_JS };

  func.name =
      rs_builder_intern_string (builder, function != NULL ? function->name : RS_JAVASCRIPT_CODE_LABEL, -1);
  if (function != NULL)
    {
      func.file = rs_builder_intern_string (builder, function->file, -1);
      func.line = function->line;
      func.column = function->column;
    }
  return rs_builder_intern_func (builder, &func);
}

/* Adds the places that were listed, and forgets them. */
static void
add_places (Listing *self, RsV8Tier tier, guint host, gboolean replaces_host)
{
  GArray *places = self->v8->places;
  RsFrame row = RS_FRAME_INIT (RS_NONE);

  row.tier = rs_builder_intern_string (self->builder, tiers[tier].name, -1);
  row.category = rs_builder_intern_category (self->builder, tiers[tier].category, tiers[tier].color);
  for (guint i = 0; i < places->len; i++)
    {
      const RsV8Place *place = &g_array_index (places, RsV8Place, i);

      row.func = intern_func (self->builder, place->function);
      row.line = place->function != NULL ? rs_v8_function_find_line (place->function, place->position) : 0;
      row.inline_depth = places->len - 1 - i;
      g_array_append_val (self->frames, ((RsScriptFrame){ rs_builder_intern_frame (self->builder, &row), host,
                                                          replaces_host }));
    }
  g_array_set_size (places, 0);
}

static void
list_bytecode_place (Listing *self, RsV8Function *function, guint64 shared, gint32 offset)
{
  RsV8Place place = { function, -1 };

  if (function != NULL)
    place.position = rs_v8_find_bytecode_position (&self->v8->functions, function, shared, offset);
  g_array_append_val (self->v8->places, place);
}

/* Lists the places at @pc if that is in code that was compiled for the frame's function. */
static RsV8Tier
list_compiled_places (Listing *self, const RsV8Frame *frame, RsV8Function *function, guint64 shared,
                      guint64 pc)
{
  RsV8Code *code = function != NULL ? rs_v8_codes_find (&self->v8->codes, pc, self->walk->time_ns) : NULL;

  if (code != NULL && code->tier == RS_V8_BASELINE && code->data == frame->bytecode)
    {
      code->function = function;
      list_bytecode_place (self, function, shared, rs_v8_code_find_bytecode_offset (code, pc));
    }
  else if (code != NULL && code->tier > RS_V8_BASELINE && code->function == function)
    rs_v8_code_list_places (code, pc, self->v8->places);
  else
    return RS_V8_UNKNOWN_TIER;
  return code->tier;
}

/* The interpreter keeps its place as a small integer, counted from the tagged address of the bytecode. */
static RsV8Tier
list_interpreted_place (Listing *self, const RsV8Frame *frame, RsV8Function *function, guint64 shared)
{
  gint64 offset = (gint64) (frame->offset >> 32) + RS_V8_OBJECT_TAG - self->v8->layout.bytecode_start;
  gboolean is_interpreted = rs_v8_is_object (frame->bytecode) && (guint32) frame->offset == 0 && offset >= -1
                            && offset < G_MAXINT32;

  list_bytecode_place (self, function, shared, is_interpreted ? (gint32) offset : G_MININT32);
  return is_interpreted ? RS_V8_INTERPRETER : RS_V8_UNKNOWN_TIER;
}

/* For code that no frame names: a regular expression, or a function that has not made its frame yet or has
 * left it. */
static void
add_by_address (Listing *self, guint host)
{
  RsLocation location = self->walk->frames[host].location;
  const RsV8Code *code = location.module == NULL
                             ? rs_v8_codes_find (&self->v8->codes, location.address, self->walk->time_ns)
                             : NULL;

  if (code != NULL && code->is_regexp)
    g_array_append_val (
        self->frames,
        ((RsScriptFrame){ rs_runtime_intern_label (self->builder, "[regular expression]"), host, TRUE }));
  else if (code != NULL && code->tier != RS_V8_UNKNOWN_TIER)
    {
      g_array_append_val (self->v8->places, ((RsV8Place){ code->function, -1 }));
      add_places (self, code->tier, host, TRUE);
    }
}

static const RsV8Frame *
take_candidate (Listing *self, guint host)
{
  guint64 address = self->walk->frames[host + 1].stack_pointer - FRAME_RECORD_SIZE;

  for (; self->next_candidate < self->header.n_frames; self->next_candidate++)
    if (self->candidates[self->next_candidate].address >= address)
      return self->candidates[self->next_candidate].address == address
                 ? &self->candidates[self->next_candidate++]
                 : NULL;
  return NULL;
}

/* FALSE for what is not a script's function: a stub, or a built-in function. */
static gboolean
find_function (Listing *self, const RsV8Frame *frame, RsV8Function **out_function, guint64 *out_shared)
{
  const RsV8Heap *heap = &self->heap;
  const RsV8Recipe *recipe = &heap->layout->recipe;
  guint64 object = rs_v8_follow_move (heap, frame->function);
  guint32 type = rs_v8_get_type (heap, object);

  if (type < recipe->first_function_type || type > recipe->last_function_type)
    return FALSE;
  *out_shared = rs_v8_read_object (heap, object, recipe->function_shared);
  *out_function = rs_v8_functions_find (&self->v8->functions, heap, *out_shared);
  type = rs_v8_get_type (heap, rs_v8_read_object (heap, *out_shared, recipe->shared_script));
  return *out_function != NULL || type == recipe->script_type || type == RS_V8_NO_TYPE;
}

static void
add_hosted (Listing *self, guint host)
{
  RsLocation location = self->walk->frames[host].location;
  const RsV8Frame *frame = take_candidate (self, host);
  RsV8Tier tier = RS_V8_UNKNOWN_TIER;
  guint n_before = self->frames->len;
  RsV8Function *function;
  guint64 shared;

  if (frame == NULL || !find_function (self, frame, &function, &shared))
    {
      add_by_address (self, host);
      return;
    }
  if (location.module == NULL)
    tier = list_compiled_places (self, frame, function, shared, location.address);
  /* The innermost code may have no frame of its own, and then this one is its caller's. */
  if (tier == RS_V8_UNKNOWN_TIER && host == 0)
    {
      add_by_address (self, host);
      tier = list_compiled_places (self, frame, function, shared, self->header.top_of_stack - 1);
    }
  /* Code that took over a running loop keeps the interpreter's slots, which are stale. */
  if (tier == RS_V8_UNKNOWN_TIER && location.module == NULL && self->frames->len == n_before)
    g_array_append_val (self->v8->places, ((RsV8Place){ function, -1 }));
  else if (tier == RS_V8_UNKNOWN_TIER)
    tier = list_interpreted_place (self, frame, function, shared);
  add_places (self, tier, host == 0 && location.module != NULL ? 1 : host, location.module == NULL);
}

/* Returns the first frame after the label's host. */
static guint
label_activity (Listing *self)
{
  const RsWalk *walk = self->walk;
  guint host = walk->n_frames;

  for (guint i = 0; i < walk->n_frames && !may_run_script (self->v8, walk->frames[i].location); i++)
    if (get_role (self->v8, walk->frames[i].location) >= ROLE_GC
        && (host == walk->n_frames
            || get_role (self->v8, walk->frames[i].location)
                   == get_role (self->v8, walk->frames[host].location)))
      host = i;
  if (host == walk->n_frames)
    return 0;
  if (get_role (self->v8, walk->frames[host].location) == ROLE_GC)
    add_label (self, rs_runtime_intern_gc_label (self->builder), host);
  else
    add_label (self, rs_runtime_intern_jit_label (self->builder), host);
  return host + 1;
}

/* The engine's functions are left out by default, so their time would seem to be their caller's. */
static void
label_bare_engine (Listing *self)
{
  for (guint i = 0; i < self->walk->n_frames; i++)
    if (self->walk->frames[i].location.module == self->v8->runtime.module)
      {
        Role role = get_role (self->v8, self->walk->frames[i].location);

        if (role != ROLE_LIBRARY)
          add_label (self,
                     rs_runtime_intern_label (self->builder, role == ROLE_BUILTIN ? RS_JAVASCRIPT_CODE_LABEL
                                                                                  : "[interpreter]"),
                     i);
        return;
      }
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  V8 *v8 = (V8 *) runtime;
  Listing self = { v8, walk, builder, frames, { &v8->layout, v8->chunks } };

  prepare_caches (v8, walk);
  open_copy (&self, chain->bytes);
  for (guint i = label_activity (&self); self.header.n_frames > 0 && i + 1 < walk->n_frames; i++)
    if (may_run_script (v8, walk->frames[i].location))
      add_hosted (&self, i);
  if (frames->len == 0)
    label_bare_engine (&self);
}

static void
list_pauses (RsRuntime *runtime, pid_t tid, gint64 time_ns, const RsChainReader *chain, GArray *pauses)
{
  V8 *self = (V8 *) runtime;
  RsV8Tracer *tracer = self->tracer ?: rs_v8_collections_find (self->collections, tid, 0, time_ns);

  if (tracer != NULL)
    rs_v8_tracer_list_pauses (tracer, tid, pauses);
}

const RsRuntimeClass rs_v8_class = {
  .recognize = recognize,
  .list_frames = list_frames,
  .free = free_runtime,
  .copy_walked = copy_walked,
  .list_pauses = list_pauses,
};
