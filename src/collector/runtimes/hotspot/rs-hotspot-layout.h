/* Where HotSpot keeps what Ringside reads, as the JVM itself lists it in gHotSpotVMStructs and its kin. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

#define RS_HOTSPOT_OLDEST_VERSION 11
#define RS_HOTSPOT_NEWEST_VERSION 25
/* No size in a layout is greater. */
#define RS_HOTSPOT_MAX_OBJECT_SIZE 1024

typedef struct
{
  guint64 offset; /* The address, for a static field. */
  guint size;     /* 0 if this version has no such field. */
} RsHotspotField;

/* The names are HotSpot's. Of two ways to find a thing, a version has one. */
typedef struct
{
  guint version;
  struct
  {
    RsHotspotField version, heaps, call_stub_return, heap, perf_start, perf_top;
    RsHotspotField threads, thread_class, string_class, narrow_base, narrow_shift, flags, n_flags;
  } statics;
  struct
  {
    RsHotspotField length, data;
  } array;
  struct
  {
    RsHotspotField memory, segment_map, log2_segment_size, low, high, block_used;
    guint64 block_size;
  } code_heap;
  struct
  {
    RsHotspotField name, size, frame_size, frame_complete, code_begin, code_offset, data_offset;
    RsHotspotField mutable_data, mutable_size, relocation_size;
  } blob;
  struct
  {
    RsHotspotField method, compile_id, level, state, entry_bci, osr_entry, verified_entry, verified_offset;
    RsHotspotField deopt_begin, deopt_offset, deopt_mh_begin, deopt_mh_offset, original_pc;
    RsHotspotField metadata, pcs, scopes_begin, scopes_offset, dependencies, immutable_data, immutable_size;
    guint64 size;
  } nmethod;
  struct
  {
    RsHotspotField pc, scope;
    guint64 size;
  } pc_desc;
  struct
  {
    RsHotspotField const_method, constants, words, flags, code_size, name_index;
    guint64 const_size, has_lines;
  } method;
  struct
  {
    RsHotspotField holder, length, source_file_index;
    guint64 size;
  } pool;
  struct
  {
    RsHotspotField first_entry, entry_length, name, data;
  } perf;
  struct
  {
    RsHotspotField name, source_file_index, constants, fields, n_fields, packed_fields;
  } class;
  struct
  {
    RsHotspotField list_length, list_data, os_thread, pthread, id, object;
    RsHotspotField pending_monitor, owner_id, stack_base, stack_size, lock_stack;
  } thread;
  struct
  {
    RsHotspotField owner, stack_locker, object;
  } monitor;
  struct
  {
    RsHotspotField top, base;
  } lock_stack;
  struct
  {
    RsHotspotField name, address;
    guint64 size;
  } flag;
  RsHotspotField symbol_length, symbol_body, total_collections;
} RsHotspotLayout;

/* The tables are filled in as the JVM loads, so they are read from the process. FALSE if that fails, or if
 * they lack something; the version is set if it could be read. */
gboolean rs_hotspot_layout_init (RsHotspotLayout *self, const RsElf *elf, guint64 bias,
                                 const RsUnwindInput *input);

/* From a copy of the object. 0 if the field is absent. */
static inline guint64
rs_hotspot_get (RsSlice object, RsHotspotField field)
{
  return rs_slice_get_field (object, field.offset, field.size);
}

gint64 rs_hotspot_get_signed (RsSlice object, RsHotspotField field);

static inline gboolean
rs_hotspot_copy (const RsUnwindInput *input, guint64 address, void *buffer, gsize size)
{
  return input->read_code (address, buffer, size, input->code_data) == size;
}

/* From the process; @object is 0 for a static field. 0 if it cannot be read. */
guint64 rs_hotspot_read (const RsUnwindInput *input, guint64 object, RsHotspotField field);

/* The text of a Symbol, or NULL. */
char *rs_hotspot_dup_symbol (const RsHotspotLayout *self, const RsUnwindInput *input, guint64 address);

/* A number in the UNSIGNED5 coding of HotSpot's debug information. */
guint32 rs_hotspot_decode_number (const RsHotspotLayout *self, RsCursor *cursor);

G_END_DECLS
