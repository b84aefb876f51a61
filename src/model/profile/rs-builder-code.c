/* The tables that describe code: libraries, functions, frames and stacks. */
#include "model/profile/rs-builder-private.h"

#include <string.h>

RsLib
rs_profile_get_lib (const RsProfile *profile, RsLibIndex lib)
{
  const RsLibTable *table = &profile->libs;

  return (RsLib){ table->name[lib],       table->path[lib],        table->debug_name[lib],
                  table->debug_path[lib], table->breakpad_id[lib], table->code_id[lib],
                  table->arch[lib] };
}

static Key
load_lib (const RsProfile *profile, guint32 row, const Key *like)
{
  return (Key){ .lib = rs_profile_get_lib (profile, row) };
}

static guint32
hash_lib (const Key *key)
{
  return rs_hash_bytes ((const char *) &key->lib, sizeof key->lib);
}

static gboolean
lib_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  RsLib lib = rs_profile_get_lib (profile, row);

  return memcmp (&lib, key, sizeof lib) == 0;
}

RsLibIndex
rs_builder_intern_lib (RsBuilder *self, const RsLib *lib)
{
  RsLibTable *table = &self->profile.libs;
  RsLibIndex row = find_row (self, INDEX_LIBS, &table->rows, (KeyType){ load_lib, hash_lib, lib_equal },
                             (Key){ .lib = *lib });

  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_lib_layout);
  table->name[row] = lib->name;
  table->path[row] = lib->path;
  table->debug_name[row] = lib->debug_name;
  table->debug_path[row] = lib->debug_path;
  table->breakpad_id[row] = lib->breakpad_id;
  table->code_id[row] = lib->code_id;
  table->arch[row] = lib->arch;
  return row;
}

RsFunc
rs_profile_get_func (const RsProfile *profile, RsFuncIndex func)
{
  const RsFuncTable *table = &profile->funcs;

  return (RsFunc){ table->name[func],   table->lib[func],   table->file[func],      table->line[func],
                   table->column[func], table->flags[func], table->scope_name[func] };
}

static guint32
hash_func (const Key *key)
{
  const RsFunc *func = &key->func;
  guint64 hash = rs_hash_pair (func->name, func->lib);

  hash = rs_hash_add (hash, (guint64) func->file << 32 | func->line);
  return rs_hash_add (hash, (guint64) func->column << 32 | func->flags);
}

static Key
load_func (const RsProfile *profile, guint32 row, const Key *like)
{
  return (Key){ .func = rs_profile_get_func (profile, row) };
}

static gboolean
func_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const RsFunc *a = key;
  RsFunc b = rs_profile_get_func (profile, row);

  return a->name == b.name && a->lib == b.lib && a->file == b.file && a->line == b.line
         && a->column == b.column && a->flags == b.flags && a->scope_name == b.scope_name;
}

RsFuncIndex
rs_builder_add_func (RsBuilder *self, const RsFunc *func)
{
  RsFuncTable *table = &self->profile.funcs;
  RsFuncIndex row = rs_table_append (&table->rows, &rs_func_layout);

  table->name[row] = func->name;
  table->lib[row] = func->lib;
  table->file[row] = func->file;
  table->line[row] = func->line;
  table->column[row] = func->column;
  table->flags[row] = func->flags;
  table->scope_name[row] = func->scope_name;
  return row;
}

RsFuncIndex
rs_builder_intern_func (RsBuilder *self, const RsFunc *func)
{
  RsFuncIndex row = find_row (self, INDEX_FUNCS, &self->profile.funcs.rows,
                              (KeyType){ load_func, hash_func, func_equal }, (Key){ .func = *func });

  return row != RS_NONE ? row : rs_builder_add_func (self, func);
}

RsFrame
rs_profile_get_frame (const RsProfile *profile, RsFrameIndex frame)
{
  const RsFrameTable *table = &profile->frames;

  return (RsFrame){ table->func[frame],   table->address[frame],    table->line[frame],
                    table->column[frame], table->category[frame],   table->subcategory[frame],
                    table->tier[frame],   table->context_id[frame], table->inline_depth[frame] };
}

static guint32
hash_frame (const Key *key)
{
  const RsFrame *frame = &key->frame;
  guint64 hash = rs_hash_add (0, (guint64) frame->func << 32 | frame->line);

  hash = rs_hash_add (hash, frame->address);
  hash = rs_hash_add (hash, (guint64) frame->column << 32 | frame->category);
  hash = rs_hash_add (hash, (guint64) frame->subcategory << 32 | frame->tier);
  return rs_hash_add (hash + frame->inline_depth, frame->context_id);
}

static Key
load_frame (const RsProfile *profile, guint32 row, const Key *like)
{
  return (Key){ .frame = rs_profile_get_frame (profile, row) };
}

static gboolean
frame_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const RsFrame *a = key;
  RsFrame b = rs_profile_get_frame (profile, row);

  return a->func == b.func && a->address == b.address && a->line == b.line && a->column == b.column
         && a->category == b.category && a->subcategory == b.subcategory && a->tier == b.tier
         && a->context_id == b.context_id && a->inline_depth == b.inline_depth;
}

RsFrameIndex
rs_builder_add_frame (RsBuilder *self, const RsFrame *frame)
{
  RsFrameTable *table = &self->profile.frames;
  RsFrameIndex row = rs_table_append (&table->rows, &rs_frame_layout);

  table->func[row] = frame->func;
  table->address[row] = frame->address;
  table->line[row] = frame->line;
  table->column[row] = frame->column;
  table->category[row] = frame->category;
  table->subcategory[row] = frame->subcategory;
  table->tier[row] = frame->tier;
  table->context_id[row] = frame->context_id;
  table->inline_depth[row] = frame->inline_depth;
  return row;
}

RsFrameIndex
rs_builder_intern_frame (RsBuilder *self, const RsFrame *frame)
{
  RsFrameIndex row = find_row (self, INDEX_FRAMES, &self->profile.frames.rows,
                               (KeyType){ load_frame, hash_frame, frame_equal }, (Key){ .frame = *frame });

  return row != RS_NONE ? row : rs_builder_add_frame (self, frame);
}

RsStackIndex
rs_builder_add_stack (RsBuilder *self, RsStackIndex prefix, RsFrameIndex frame)
{
  RsStackTable *table = &self->profile.stacks;
  RsStackIndex row = rs_table_append (&table->rows, &rs_stack_layout);

  table->prefix[row] = prefix;
  table->frame[row] = frame;
  return row;
}

RsStackIndex
rs_builder_intern_stack (RsBuilder *self, RsStackIndex prefix, RsFrameIndex frame)
{
  RsStackTable *table = &self->profile.stacks;
  RsStackIndex row = prefix + 1;

  /* A deep stack was mostly added in one go, and following it spares a cache miss for each frame. */
  if (row < table->rows.length && table->prefix[row] == prefix && table->frame[row] == frame)
    return row;
  row = find_pair (self, INDEX_STACKS, &table->rows, (Pair){ table->prefix, table->frame, prefix, frame });
  return row != RS_NONE ? row : rs_builder_add_stack (self, prefix, frame);
}

static RsFrameIndex
intern_label (RsBuilder *self, RsStringIndex name, RsStringIndex scope_name, RsCategoryIndex category)
{
  RsFunc func = { .name = name, .lib = RS_NONE, .flags = RS_FUNC_LABEL, .scope_name = scope_name };
  RsFrame frame = RS_FRAME_INIT (rs_builder_intern_func (self, &func));

  frame.category = category;
  return rs_builder_intern_frame (self, &frame);
}

RsFrameIndex
rs_builder_intern_label (RsBuilder *self, RsStringIndex name, RsCategoryIndex category)
{
  return intern_label (self, name, RS_EMPTY_STRING, category);
}

RsFrameIndex
rs_builder_intern_scope (RsBuilder *self, RsStringIndex name, RsStringIndex label, RsCategoryIndex category)
{
  /* An empty name would mean that it is not known where the text begins. */
  return intern_label (self, label, name ?: rs_builder_intern_string (self, "Scope", -1), category);
}
