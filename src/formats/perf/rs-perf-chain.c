#include "formats/perf/rs-perf-chain.h"

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/perf/rs-perf-line.h"
#include "model/base/rs-row-index.h"

/* The same few lines come again and again, so each is parsed once and kept in a direct-mapped cache. */
#define CACHE_SLOTS (1 << 15)
/* The address at the start of a line all but identifies it. */
#define HASHED_BYTES 32

typedef struct
{
  RsFrameIndex frame;
  gboolean inlined;
} Link;

typedef struct
{
  GByteArray *line;
  Link link;
} Slot;

struct RsPerfChain
{
  RsBuilder *builder;
  Link *links;
  guint length;
  guint capacity;
  Slot *cache;
  GPtrArray *cached_lines;
  RsRowIndex funcs; /* By name and lib alone, since a function's file is learnt later. */
};

RsPerfChain *
rs_perf_chain_new (RsBuilder *builder)
{
  RsPerfChain *self = g_new0 (RsPerfChain, 1);

  self->builder = builder;
  self->cache = g_new0 (Slot, CACHE_SLOTS);
  self->cached_lines = g_ptr_array_new_with_free_func ((GDestroyNotify) g_byte_array_unref);
  return self;
}

void
rs_perf_chain_free (RsPerfChain *self)
{
  g_ptr_array_unref (self->cached_lines);
  g_free (self->cache);
  g_free (self->links);
  rs_row_index_clear (&self->funcs);
  g_free (self);
}

static RsCategoryIndex
categorize (RsBuilder *builder, const RsPerfFrame *frame)
{
  RsText object = frame->object;

  if (rs_text_has_prefix (object, "[kernel.") || rs_text_has_suffix (object, "vmlinux")
      || (frame->address.length == 16 && rs_text_has_prefix (frame->address, "ffff")))
    return rs_builder_intern_category (builder, "Kernel", RS_COLOR_ORANGE);
  if (rs_text_has_suffix (object, ".map") || memmem (object.data, object.length, "/jitted-", 8) != NULL)
    return rs_builder_intern_category (builder, "JIT", RS_COLOR_GREEN);
  return rs_builder_intern_category (builder, "User", RS_COLOR_YELLOW);
}

static gboolean
is_func (gconstpointer key, guint32 row, gconstpointer table)
{
  const RsFuncTable *funcs = table;
  const RsFunc *func = key;

  return funcs->name[row] == func->name && funcs->lib[row] == func->lib;
}

static RsFuncIndex
find_func (RsPerfChain *self, const RsPerfFrame *frame)
{
  RsFunc func =
      RS_FUNC_INIT (rs_builder_intern_string (self->builder, frame->symbol.data, frame->symbol.length));
  RsRowSlot *slot;
  guint32 hash;

  if (func.name == RS_EMPTY_STRING && frame->address.length > 0)
    func.name =
        rs_builder_intern_printf (self->builder, "0x%.*s", (int) frame->address.length, frame->address.data);
  else if (func.name == RS_EMPTY_STRING)
    func.name = rs_builder_intern_string (self->builder, "[unknown]", -1);
  if (frame->object.length > 0)
    func.lib = rs_import_intern_lib (self->builder, frame->object, RS_EMPTY_STRING);

  hash = rs_hash_pair (func.name, func.lib);
  slot = rs_row_index_find (&self->funcs, hash, is_func, &func, &rs_builder_peek (self->builder)->funcs);
  if (slot->row == RS_NONE)
    rs_row_index_fill (&self->funcs, slot, hash, rs_builder_add_func (self->builder, &func));
  return slot->row;
}

static gboolean
fill_slot (RsPerfChain *self, Slot *slot, RsText line)
{
  RsPerfFrame parsed;
  RsFrame frame;

  if (line.length > G_MAXINT || !rs_perf_parse_frame (line, &parsed))
    return FALSE;
  frame = RS_FRAME_INIT (find_func (self, &parsed));
  frame.category = categorize (self->builder, &parsed);
  slot->link = (Link){ rs_builder_intern_frame (self->builder, &frame), parsed.inlined };
  if (slot->line == NULL)
    g_ptr_array_add (self->cached_lines, slot->line = g_byte_array_sized_new (line.length));
  g_byte_array_append (g_byte_array_set_size (slot->line, 0), (const guint8 *) line.data, line.length);
  return TRUE;
}

gboolean
rs_perf_chain_add_frame (RsPerfChain *self, RsText line)
{
  Slot *slot = &self->cache[rs_hash_bytes (line.data, MIN (line.length, HASHED_BYTES)) % CACHE_SLOTS];
  gboolean cached = slot->line != NULL
                    && rs_text_equal (line, (RsText){ (const char *) slot->line->data, slot->line->len });

  if (!cached && !fill_slot (self, slot, line))
    return FALSE;
  if (self->length == self->capacity)
    {
      self->capacity = self->capacity * 2 + 64;
      self->links = g_renew (Link, self->links, self->capacity);
    }
  self->links[self->length++] = slot->link;
  return TRUE;
}

gboolean
rs_perf_chain_add_source (RsPerfChain *self, RsText line)
{
  RsProfile *profile = rs_builder_peek (self->builder);
  RsPerfSource source;
  RsStringIndex file;
  RsFrame frame;
  Link *link;

  if (self->length == 0 || !rs_perf_parse_source (line, &source))
    return FALSE;
  link = &self->links[self->length - 1];
  link->inlined |= source.inlined;
  if (source.line == 0)
    return TRUE;

  /* A function has one file. A line in another belongs to code inlined into it. */
  frame = rs_profile_get_frame (profile, link->frame);
  file = rs_builder_intern_string (self->builder, source.file.data, source.file.length);
  if (profile->funcs.file[frame.func] == RS_EMPTY_STRING)
    profile->funcs.file[frame.func] = file;
  if (profile->funcs.file[frame.func] == file)
    {
      frame.line = source.line;
      link->frame = rs_builder_intern_frame (self->builder, &frame);
    }
  return TRUE;
}

guint
rs_perf_chain_get_length (const RsPerfChain *self)
{
  return self->length;
}

RsStackIndex
rs_perf_chain_take_stack (RsPerfChain *self)
{
  RsStackIndex stack = RS_NONE;
  guint inline_depth = 0;

  while (self->length > 0)
    {
      Link link = self->links[--self->length];

      inline_depth = link.inlined && stack != RS_NONE ? MIN (inline_depth + 1, G_MAXUINT16) : 0;
      if (inline_depth > 0)
        {
          RsFrame frame = rs_profile_get_frame (rs_builder_peek (self->builder), link.frame);

          frame.inline_depth = inline_depth;
          link.frame = rs_builder_intern_frame (self->builder, &frame);
        }
      stack = rs_builder_intern_stack (self->builder, stack, link.frame);
    }
  return stack;
}

void
rs_perf_chain_clear (RsPerfChain *self)
{
  self->length = 0;
}
