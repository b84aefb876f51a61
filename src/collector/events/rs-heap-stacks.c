/* All lists here are innermost first and end where their arrays do, so a frame keeps its index while frames
 * come and go inside it. What was worked out for the outer frames is then used again. */
#include "collector/events/rs-heap-stacks.h"

#include "collector/events/rs-events-private.h"
#include "collector/runtimes/cpython/rs-cpython.h"
#include "model/profile/rs-placeholders.h"

#define END RS_MAX_HEAP_FRAMES
#define MAX_CODES (1 << 20)

typedef struct
{
  guint first;     /* Its innermost frame. */
  guint first_old; /* From here on, nothing has changed since the last stack was made. */
} List;

typedef struct
{
  List list;
  RsHeapFrame sent[END];
  RsWalkFrame located[END];
  RsStackIndex stacks[END + 1]; /* That end with each, and the script frames that it runs. */
} NativeFrames;

typedef struct
{
  List list;
  RsChainFrame sent[END];
  guint64 codes[END];
  RsFrameIndex frames[END]; /* RS_NONE for one that is not shown. */
  guint hosts[END];         /* In the last stack. */
  guint first_placed;       /* Of the last stack. */
} ScriptFrames;

struct RsHeapStacks
{
  GArray *sites;     /* RsStackIndex plus 1, so that RS_NONE is 0. */
  GHashTable *codes; /* By address: GBytes that begin with an RsHeapCode. */
  NativeFrames native;
  ScriptFrames script;
};

/* The arrays stay untouched until they are needed. */
RsHeapStacks *
rs_heap_stacks_new (void)
{
  RsHeapStacks *self = g_new (RsHeapStacks, 1);

  self->sites = g_array_new (FALSE, TRUE, sizeof (RsStackIndex));
  self->codes = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_bytes_unref);
  self->native.list = self->script.list = (List){ END, END };
  self->native.stacks[END] = RS_NONE;
  self->script.first_placed = END;
  return self;
}

void
rs_heap_stacks_free (RsHeapStacks *self)
{
  g_array_unref (self->sites);
  g_hash_table_unref (self->codes);
  g_free (self);
}

void
rs_heap_stacks_copy_names (RsHeapStacks *self, RsCopier *copier)
{
  RsStackIndex *sites = (RsStackIndex *) self->sites->data;

  for (guint i = 0; i < self->sites->len; i++)
    sites[i] = rs_copy_stack (copier, sites[i] - 1) + 1;
  self->native.list.first_old = self->script.list.first_old = END;
}

RsStackIndex
rs_heap_stacks_get_site (const RsHeapStacks *self, guint32 site)
{
  return site < self->sites->len ? g_array_index (self->sites, RsStackIndex, site) - 1 : RS_NONE;
}

/* ---- The lists ---- */

/* Returns how many new frames to store from the list's first on. One that makes no sense empties it. */
static guint
change_list (List *self, guint64 n_staying, gsize n_new)
{
  if (n_staying > END - self->first || n_new > END - n_staying)
    n_staying = n_new = 0;
  self->first = END - n_staying - n_new;
  self->first_old = MAX (self->first_old, END - n_staying);
  return n_new;
}

static void
read_frames (NativeFrames *self, guint64 n_staying, RsSlice data)
{
  guint n_new = change_list (&self->list, n_staying, data.size / sizeof (RsHeapFrame));

  memcpy (self->sent + self->list.first, data.data, n_new * sizeof (RsHeapFrame));
}

static void
read_script_frames (ScriptFrames *self, guint64 n_staying, RsSlice data)
{
  guint n_new = change_list (&self->list, n_staying, data.size / sizeof (RsHeapScriptFrame));

  for (guint i = 0; i < n_new; i++)
    {
      RsHeapScriptFrame frame;

      memcpy (&frame, data.data + i * sizeof frame, sizeof frame);
      self->sent[self->list.first + i] = frame.frame;
      self->codes[self->list.first + i] = frame.code_address;
    }
}

/* ---- Native frames ---- */

/* A library that came by dlopen is only found by a walk that meets it. */
static gboolean
locate (RsImage *image, guint64 address, gint64 time_ns, RsLocation *out_location)
{
  RsUnwindInput probe = { .time_ns = time_ns };

  if (G_LIKELY (rs_address_space_locate (image->space, address, time_ns, out_location)))
    return TRUE;
  rs_registers_set (&probe.registers, RS_REGISTER_PC, address);
  rs_registers_set (&probe.registers, RS_REGISTER_SP, 0);
  rs_image_walk (image, &probe);
  return rs_address_space_locate (image->space, address, time_ns, out_location);
}

/* It ends at the first frame in unknown code. */
static RsWalk
make_walk (NativeFrames *self, RsImage *image, gint64 time_ns)
{
  RsWalk walk = { self->located + self->list.first, END - self->list.first, .space = image->space,
                  .time_ns = time_ns };

  rs_image_drain (image);
  for (guint i = self->list.first; i < self->list.first_old; i++)
    {
      self->located[i] = (RsWalkFrame){ .stack_pointer = self->sent[i].stack_pointer };
      if (!locate (image, self->sent[i].return_address - 1, time_ns, &self->located[i].location))
        {
          walk.n_frames = i + 1 - self->list.first;
          walk.end = RS_WALK_UNMAPPED;
          break;
        }
    }
  return walk;
}

/* ---- Script frames ---- */

static RsFrameIndex
intern_script_frame (const RsHeapStacks *self, RsRuntime *runtime, guint index, RsBuilder *builder)
{
  RsCopiedCode code = { self->script.codes[index] };
  GBytes *bytes = g_hash_table_lookup (self->codes, GSIZE_TO_POINTER (code.address));
  const RsHeapCode *sent;
  RsCursor cursor;

  if (bytes == NULL)
    return code.address != 0 ? rs_runtime_intern_label (builder, RS_PYTHON_CODE_LABEL) : RS_NONE;
  sent = g_bytes_get_data (bytes, NULL);
  cursor = rs_cursor_at ((RsSlice){ (const guint8 *) sent, g_bytes_get_size (bytes) }, sizeof *sent);
  code.object = rs_cursor_take (&cursor, sent->sizes[0]);
  for (guint i = 0; i < RS_CHAIN_MAX_PARTS; i++)
    code.parts[i] = rs_cursor_take (&cursor, sent->sizes[1 + i]);
  return rs_cpython_intern_frame (runtime, &code, &self->script.sent[index], builder);
}

/* Fills @hosts, from the list's first on, with indexes of native frames. FALSE if they do not fit the walk.
 */
static gboolean
find_hosts (const RsHeapStacks *self, RsRuntime *runtime, const RsWalk *walk, guint64 probe, guint *hosts)
{
  guint first = self->script.list.first;
  RsChainReader chain = { .header = { END - first, .probes = { probe } } };
  g_autofree guint8 *bytes = NULL;

  if (runtime == NULL || runtime->class != &rs_cpython_class)
    return FALSE;
  chain.bytes.size = sizeof chain.header + chain.header.n_frames * sizeof (RsChainFrame);
  chain.bytes.data = bytes = g_malloc (chain.bytes.size);
  memcpy (bytes + sizeof chain.header, self->script.sent + first, chain.bytes.size - sizeof chain.header);
  if (!rs_cpython_find_hosts (runtime, walk, &chain, hosts + first))
    return FALSE;
  for (guint i = first; i < END; i++)
    hosts[i] += self->native.list.first;
  return hosts[END - 1] < self->native.list.first + walk->n_frames;
}

/* Names and places the script frames. A native frame whose script frames have changed is no longer old. */
static gboolean
update_script_frames (RsHeapStacks *self, RsImage *image, const RsWalk *walk, guint64 probe)
{
  ScriptFrames *script = &self->script;
  guint hosts[END], first_same = END, first_old = MAX (script->list.first_old, script->first_placed);
  guint *first_old_host = &self->native.list.first_old;

  if (script->list.first < END && !find_hosts (self, image->runtime, walk, probe, hosts))
    return FALSE;
  while (first_same > first_old && hosts[first_same - 1] == script->hosts[first_same - 1])
    first_same--;
  if (first_same > script->first_placed)
    *first_old_host = MAX (*first_old_host, script->hosts[first_same - 1] + 1);
  if (first_same > script->list.first)
    *first_old_host = MAX (*first_old_host, hosts[first_same - 1] + 1);
  for (guint i = script->list.first; i < first_same; i++)
    {
      script->hosts[i] = hosts[i];
      script->frames[i] = intern_script_frame (self, image->runtime, i, image->set->builder);
    }
  script->first_placed = script->list.first_old = script->list.first;
  return TRUE;
}

/* ---- Stacks ---- */

/* As rs_walk_intern () does, but only for the frames that are not old. */
static RsStackIndex
intern_changes (RsHeapStacks *self, const RsWalk *walk, RsSymbolizer *symbolizer)
{
  NativeFrames *native = &self->native;
  const ScriptFrames *script = &self->script;
  guint next = script->list.first; /* One past the script frame that comes next. */

  while (next < END && script->hosts[next] < native->list.first_old)
    next++;
  for (guint i = native->list.first_old; i-- > native->list.first;)
    {
      RsLocation location = native->located[i].location;
      RsStackIndex stack = native->stacks[i + 1];

      if (location.module == NULL || !rs_module_is_recorder (location.module))
        stack = rs_symbolizer_append (symbolizer, stack, walk->space, walk->time_ns, location);
      for (; next > script->list.first && script->hosts[next - 1] >= i; next--)
        if (script->frames[next - 1] != RS_NONE)
          stack = rs_builder_intern_stack (rs_symbolizer_get_builder (symbolizer), stack,
                                           script->frames[next - 1]);
      native->stacks[i] = stack;
    }
  native->list.first_old = native->list.first;
  return native->stacks[native->list.first];
}

/* The way that any stack takes, for one with scopes, labels or gaps. */
static RsStackIndex
intern_whole (RsHeapStacks *self, RsEventReader *reader, RsWalk walk, gboolean has_script_frames)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (RsScriptFrame));
  const ScriptFrames *script = &self->script;

  for (guint i = script->list.first; i < END && has_script_frames; i++)
    if (script->frames[i] != RS_NONE)
      g_array_append_val (frames,
                          ((RsScriptFrame){ script->frames[i], script->hosts[i] - self->native.list.first }));
  walk.script_frames = (const RsScriptFrame *) frames->data;
  walk.n_script_frames = frames->len;
  if (frames->len == 0)
    walk = rs_image_add_script_frames (reader->names->image, &walk);
  self->native.list.first_old = END;
  return rs_event_reader_symbolize (reader, &walk, reader->time_ns);
}

static RsStackIndex
intern_lists (RsHeapStacks *self, RsEventReader *reader, guint64 probe)
{
  RsImage *image = reader->names->image;
  RsWalk walk = make_walk (&self->native, image, reader->time_ns + reader->events->profile->origin_ns);
  gboolean is_placed;

  if (walk.n_frames == 0)
    return RS_NONE;
  is_placed = update_script_frames (self, image, &walk, probe);
  if (!is_placed || walk.end != RS_WALK_ROOT || reader->n_scopes > 0
      || (image->runtime != NULL && self->script.list.first == END))
    return intern_whole (self, reader, walk, is_placed);
  return intern_changes (self, &walk, reader->events->profile->symbolizer);
}

static void
set_site (RsHeapStacks *self, guint64 site, RsStackIndex stack)
{
  if (site >= RS_MAX_HEAP_SITES)
    return;
  if (site >= self->sites->len)
    g_array_set_size (self->sites, site + 1);
  g_array_index (self->sites, RsStackIndex, site) = stack + 1;
}

void
rs_heap_stacks_read (RsHeapStacks *self, RsEventReader *reader, RsHeapEventKind kind, guint64 address,
                     RsSlice data)
{
  if (kind == RS_HEAP_FRAMES)
    read_frames (&self->native, address, data);
  else if (kind == RS_HEAP_SCRIPT_FRAMES)
    read_script_frames (&self->script, address, data);
  else if (kind == RS_HEAP_CODE && data.size >= sizeof (RsHeapCode)
           && g_hash_table_size (self->codes) < MAX_CODES)
    g_hash_table_insert (self->codes, GSIZE_TO_POINTER (address), g_bytes_new (data.data, data.size));
  else if (kind == RS_HEAP_CODE)
    g_hash_table_remove (self->codes, GSIZE_TO_POINTER (address));
  else if (kind == RS_HEAP_LISTED_SITE)
    set_site (self, address, intern_lists (self, reader, rs_slice_get_field (data, 0, sizeof (guint64))));
  else if (kind == RS_HEAP_COPIED_SITE)
    set_site (self, address, reader->last_stack);
}
