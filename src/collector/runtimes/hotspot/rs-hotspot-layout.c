#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

#include "collector/runtimes/core/rs-exports.h"

#define WORD 8
#define MAX_TABLE_SIZE (256 << 10)

/* A copy of one of the tables. Its strings lie in the library's file. */
typedef struct
{
  const RsElf *elf;
  guint64 bias;
  const RsUnwindInput *input;
  const char *kind; /* As in gHotSpotVMStructs and gHotSpotVMStructEntryArrayStride. */
  GByteArray *bytes;
  guint64 stride;
} Table;

#define OPTIONAL(member, name)                                                                               \
  {                                                                                                          \
    name, offsetof (RsHotspotLayout, member), FALSE                                                          \
  }
#define NEEDED(member, name)                                                                                 \
  {                                                                                                          \
    name, offsetof (RsHotspotLayout, member), TRUE                                                           \
  }

static const struct
{
  const char *name;
  gsize member;
  gboolean is_needed;
} wanted_fields[] = {
  NEEDED (statics.version, "Abstract_VM_Version::_vm_major_version"),
  NEEDED (statics.heaps, "CodeCache::_heaps"),
  NEEDED (statics.call_stub_return, "StubRoutines::_call_stub_return_address"),
  NEEDED (statics.heap, "Universe::_collectedHeap"),
  NEEDED (statics.perf_start, "PerfMemory::_start"),
  NEEDED (statics.perf_top, "PerfMemory::_top"),
  OPTIONAL (array.length, "GenericGrowableArray::_len"),
  NEEDED (array.length, "GrowableArrayBase::_len"),
  NEEDED (array.data, "GrowableArray<int>::_data"),
  NEEDED (code_heap.memory, "CodeHeap::_memory"),
  NEEDED (code_heap.segment_map, "CodeHeap::_segmap"),
  NEEDED (code_heap.log2_segment_size, "CodeHeap::_log2_segment_size"),
  NEEDED (code_heap.low, "VirtualSpace::_low_boundary"),
  NEEDED (code_heap.high, "VirtualSpace::_high_boundary"),
  NEEDED (code_heap.block_used, "HeapBlock::Header::_used"),
  NEEDED (blob.name, "CodeBlob::_name"),
  NEEDED (blob.size, "CodeBlob::_size"),
  NEEDED (blob.frame_size, "CodeBlob::_frame_size"),
  NEEDED (blob.frame_complete, "CodeBlob::_frame_complete_offset"),
  NEEDED (blob.data_offset, "CodeBlob::_data_offset"),
  OPTIONAL (blob.code_begin, "CodeBlob::_code_begin"),
  OPTIONAL (blob.code_offset, "CodeBlob::_code_offset"),
  OPTIONAL (blob.mutable_data, "CodeBlob::_mutable_data"),
  OPTIONAL (blob.mutable_size, "CodeBlob::_mutable_data_size"),
  OPTIONAL (blob.relocation_size, "CodeBlob::_relocation_size"),
  NEEDED (nmethod.method, "nmethod::_method"),
  NEEDED (nmethod.compile_id, "nmethod::_compile_id"),
  NEEDED (nmethod.level, "nmethod::_comp_level"),
  NEEDED (nmethod.state, "nmethod::_state"),
  NEEDED (nmethod.entry_bci, "nmethod::_entry_bci"),
  NEEDED (nmethod.osr_entry, "nmethod::_osr_entry_point"),
  NEEDED (nmethod.original_pc, "nmethod::_orig_pc_offset"),
  NEEDED (nmethod.pcs, "nmethod::_scopes_pcs_offset"),
  OPTIONAL (nmethod.verified_entry, "nmethod::_verified_entry_point"),
  OPTIONAL (nmethod.verified_offset, "nmethod::_verified_entry_offset"),
  OPTIONAL (nmethod.deopt_begin, "nmethod::_deopt_handler_begin"),
  OPTIONAL (nmethod.deopt_offset, "nmethod::_deopt_handler_offset"),
  OPTIONAL (nmethod.deopt_mh_begin, "nmethod::_deopt_mh_handler_begin"),
  OPTIONAL (nmethod.deopt_mh_offset, "nmethod::_deopt_mh_handler_offset"),
  OPTIONAL (nmethod.metadata, "nmethod::_metadata_offset"),
  OPTIONAL (nmethod.scopes_begin, "nmethod::_scopes_data_begin"),
  OPTIONAL (nmethod.scopes_offset, "nmethod::_scopes_data_offset"),
  OPTIONAL (nmethod.dependencies, "nmethod::_dependencies_offset"),
  OPTIONAL (nmethod.immutable_data, "nmethod::_immutable_data"),
  OPTIONAL (nmethod.immutable_size, "nmethod::_immutable_data_size"),
  NEEDED (pc_desc.pc, "PcDesc::_pc_offset"),
  NEEDED (pc_desc.scope, "PcDesc::_scope_decode_offset"),
  NEEDED (method.const_method, "Method::_constMethod"),
  NEEDED (method.constants, "ConstMethod::_constants"),
  NEEDED (method.words, "ConstMethod::_constMethod_size"),
  OPTIONAL (method.flags, "ConstMethod::_flags"),
  NEEDED (method.flags, "ConstMethod::_flags._flags"),
  NEEDED (method.code_size, "ConstMethod::_code_size"),
  NEEDED (method.name_index, "ConstMethod::_name_index"),
  NEEDED (pool.holder, "ConstantPool::_pool_holder"),
  NEEDED (pool.length, "ConstantPool::_length"),
  OPTIONAL (class.source_file_index, "InstanceKlass::_source_file_name_index"),
  OPTIONAL (pool.source_file_index, "ConstantPool::_source_file_name_index"),
  NEEDED (perf.first_entry, "PerfDataPrologue::entry_offset"),
  NEEDED (perf.entry_length, "PerfDataEntry::entry_length"),
  NEEDED (perf.name, "PerfDataEntry::name_offset"),
  NEEDED (perf.data, "PerfDataEntry::data_offset"),
  NEEDED (class.name, "Klass::_name"),
  NEEDED (symbol_length, "Symbol::_length"),
  NEEDED (symbol_body, "Symbol::_body"),
  NEEDED (total_collections, "CollectedHeap::_total_collections"),

  /* Without these, only the names of threads are missing. */
  OPTIONAL (statics.threads, "ThreadsSMRSupport::_java_thread_list"),
  OPTIONAL (statics.thread_class, "vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)]"),
  OPTIONAL (statics.string_class, "vmClasses::_klasses[static_cast<int>(vmClassID::String_klass_knum)]"),
  OPTIONAL (statics.narrow_base, "CompressedOops::_narrow_oop._base"),
  OPTIONAL (statics.narrow_base, "CompressedOops::_base"),
  OPTIONAL (statics.narrow_shift, "CompressedOops::_narrow_oop._shift"),
  OPTIONAL (statics.narrow_shift, "CompressedOops::_shift"),
  OPTIONAL (statics.flags, "JVMFlag::flags"),
  OPTIONAL (statics.n_flags, "JVMFlag::numFlags"),
  OPTIONAL (flag.name, "JVMFlag::_name"),
  OPTIONAL (flag.address, "JVMFlag::_addr"),
  OPTIONAL (class.constants, "InstanceKlass::_constants"),
  OPTIONAL (class.fields, "InstanceKlass::_fields"),
  OPTIONAL (class.n_fields, "InstanceKlass::_java_fields_count"),
  OPTIONAL (class.packed_fields, "InstanceKlass::_fieldinfo_stream"),
  OPTIONAL (thread.list_length, "ThreadsList::_length"),
  OPTIONAL (thread.list_data, "ThreadsList::_threads"),
  OPTIONAL (thread.os_thread, "JavaThread::_osthread"),
  OPTIONAL (thread.os_thread, "Thread::_osthread"),
  OPTIONAL (thread.pthread, "OSThread::_pthread_id"),
  OPTIONAL (thread.object, "JavaThread::_threadObj"),

  /* Without these, only the holders of monitors are. */
  OPTIONAL (thread.id, "OSThread::_thread_id"),
  OPTIONAL (thread.pending_monitor, "Thread::_current_pending_monitor"),
  OPTIONAL (thread.pending_monitor, "JavaThread::_current_pending_monitor"),
  OPTIONAL (thread.owner_id, "JavaThread::_monitor_owner_id"),
  OPTIONAL (thread.stack_base, "JavaThread::_stack_base"),
  OPTIONAL (thread.stack_base, "Thread::_stack_base"),
  OPTIONAL (thread.stack_size, "JavaThread::_stack_size"),
  OPTIONAL (thread.stack_size, "Thread::_stack_size"),
  OPTIONAL (thread.lock_stack, "JavaThread::_lock_stack"),
  OPTIONAL (lock_stack.top, "LockStack::_top"),
  OPTIONAL (lock_stack.base, "LockStack::_base[0]"),
  OPTIONAL (monitor.owner, "ObjectMonitor::_owner"),
  OPTIONAL (monitor.stack_locker, "ObjectMonitor::_stack_locker"),
  OPTIONAL (monitor.object, "ObjectMonitor::_object"),
};

gint64
rs_hotspot_get_signed (RsSlice object, RsHotspotField field)
{
  guint64 sign = field.size > 0 ? G_GUINT64_CONSTANT (1) << (field.size * 8 - 1) : 0;

  return (gint64) ((rs_hotspot_get (object, field) ^ sign) - sign);
}

guint64
rs_hotspot_read (const RsUnwindInput *input, guint64 object, RsHotspotField field)
{
  guint64 value = 0;

  return rs_hotspot_copy (input, object + field.offset, &value, field.size) ? value : 0;
}

char *
rs_hotspot_dup_symbol (const RsHotspotLayout *self, const RsUnwindInput *input, guint64 address)
{
  guint16 length = rs_hotspot_read (input, address, self->symbol_length);
  g_autofree char *text = g_malloc0 (length + 1);

  if (length == 0 || !rs_hotspot_copy (input, address + self->symbol_body.offset, text, length)
      || strlen (text) != length)
    return NULL;
  return g_steal_pointer (&text);
}

/* Each byte counts 64 times the one before it, and one below 192 is the last. From 20 on no byte is 0. */
guint32
rs_hotspot_decode_number (const RsHotspotLayout *self, RsCursor *cursor)
{
  guint32 sum = 0, byte = G_MAXUINT8, excess = self->version >= 20;

  for (guint i = 0; i < 5 && byte >= 192; i++)
    {
      byte = rs_cursor_read (cursor, 1);
      sum += (byte - excess) << (6 * i);
    }
  return sum;
}

/* ---- Tables ---- */

static guint64
read_export (const Table *table, const char *suffix)
{
  g_autofree char *name = g_strconcat ("gHotSpotVM", table->kind, suffix, NULL);
  guint64 address = rs_elf_find_export (table->elf, name);

  return address != 0 ? rs_hotspot_read (table->input, table->bias, (RsHotspotField){ address, WORD }) : 0;
}

static Table
open_table (const RsElf *elf, guint64 bias, const RsUnwindInput *input, const char *kind)
{
  Table table = { elf, bias, input, kind, g_byte_array_set_size (g_byte_array_new (), MAX_TABLE_SIZE) };

  table.stride = read_export (&table, "EntryArrayStride");
  g_byte_array_set_size (table.bytes, input->read_code (read_export (&table, "s"), table.bytes->data,
                                                        MAX_TABLE_SIZE, input->code_data));
  return table;
}

static void
close_table (Table *table)
{
  g_byte_array_unref (table->bytes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Table, close_table)

static RsHotspotField
find_column (const Table *table, const char *name, guint size)
{
  g_autofree char *suffix = g_strconcat ("Entry", name, "Offset", NULL);

  return (RsHotspotField){ read_export (table, suffix), size };
}

static RsSlice
get_row (const Table *table, guint64 index)
{
  return rs_slice_cut ((RsSlice){ table->bytes->data, table->bytes->len }, index * table->stride,
                       table->stride);
}

/* NULL in the row that ends the table. */
static const char *
get_text (const Table *table, guint64 index, RsHotspotField column)
{
  guint64 address = rs_hotspot_get (get_row (table, index), column);

  return address != 0 ? rs_slice_get_string (rs_elf_get_loaded (table->elf, address - table->bias), 0) : NULL;
}

/* From names to numbers. */
static GHashTable *
index_table (const Table *table, RsHotspotField names, RsHotspotField values)
{
  GHashTable *index = g_hash_table_new (g_str_hash, g_str_equal);
  const char *name;

  for (guint64 i = 0; (name = get_text (table, i, names)) != NULL; i++)
    g_hash_table_insert (index, (gpointer) name,
                         GSIZE_TO_POINTER (rs_hotspot_get (get_row (table, i), values)));
  return index;
}

static guint64
look_up (GHashTable *index, const char *name)
{
  return GPOINTER_TO_SIZE (g_hash_table_lookup (index, name));
}

static guint
measure_type (GHashTable *sizes, const char *type)
{
  guint64 size = type != NULL ? look_up (sizes, type) : 0;

  /* The table leaves out pointers, and a type that was declared with another name. */
  if (size == 0 && type != NULL && g_str_has_suffix (type, "char"))
    return 1;
  return size > 0 && size < WORD ? size : WORD;
}

static void
take_fields (RsHotspotLayout *self, const Table *table, GHashTable *sizes)
{
  RsHotspotField owners = find_column (table, "TypeName", WORD),
                 names = find_column (table, "FieldName", WORD);
  RsHotspotField types = find_column (table, "TypeString", WORD),
                 statics = find_column (table, "IsStatic", 4);
  RsHotspotField offsets = find_column (table, "Offset", WORD);
  RsHotspotField addresses = find_column (table, "Address", WORD);
  const char *owner;

  for (guint64 i = 0; (owner = get_text (table, i, owners)) != NULL; i++)
    {
      /* Until 23, nmethod had a base class. */
      g_autofree char *name = g_strconcat (g_str_equal (owner, "CompiledMethod") ? "nmethod" : owner,
                                           "::", get_text (table, i, names), NULL);
      RsSlice row = get_row (table, i);

      for (gsize k = 0; k < G_N_ELEMENTS (wanted_fields); k++)
        if (g_str_equal (name, wanted_fields[k].name))
          G_STRUCT_MEMBER (RsHotspotField, self, wanted_fields[k].member) =
              (RsHotspotField){ rs_hotspot_get (row, rs_hotspot_get (row, statics) ? addresses : offsets),
                                measure_type (sizes, get_text (table, i, types)) };
    }
}

static gboolean
take_size (GHashTable *sizes, const char *type, guint64 *out_size)
{
  *out_size = look_up (sizes, type);
  return *out_size > 0 && *out_size <= RS_HOTSPOT_MAX_OBJECT_SIZE;
}

gboolean
rs_hotspot_layout_init (RsHotspotLayout *self, const RsElf *elf, guint64 bias, const RsUnwindInput *input)
{
  g_auto (Table) structs = open_table (elf, bias, input, "Struct");
  g_auto (Table) types = open_table (elf, bias, input, "Type");
  g_auto (Table) ints = open_table (elf, bias, input, "IntConstant");
  g_autoptr (GHashTable) sizes =
      index_table (&types, find_column (&types, "TypeName", WORD), find_column (&types, "Size", WORD));
  g_autoptr (GHashTable) constants =
      index_table (&ints, find_column (&ints, "Name", WORD), find_column (&ints, "Value", 4));

  *self = (RsHotspotLayout){ 0 };
  take_fields (self, &structs, sizes);
  self->version = rs_hotspot_read (input, 0, self->statics.version);
  self->flag.size = look_up (sizes, "JVMFlag");
  self->method.has_lines = look_up (constants, "ConstMethod::_has_linenumber_table")
                           | look_up (constants, "ConstMethodFlags::_misc_has_linenumber_table");
  for (gsize i = 0; i < G_N_ELEMENTS (wanted_fields); i++)
    if (wanted_fields[i].is_needed
        && G_STRUCT_MEMBER (RsHotspotField, self, wanted_fields[i].member).size == 0)
      return FALSE;
  return self->version >= RS_HOTSPOT_OLDEST_VERSION && self->version <= RS_HOTSPOT_NEWEST_VERSION
         && take_size (sizes, "HeapBlock", &self->code_heap.block_size)
         && take_size (sizes, "nmethod", &self->nmethod.size)
         && take_size (sizes, "PcDesc", &self->pc_desc.size)
         && take_size (sizes, "ConstMethod", &self->method.const_size)
         && take_size (sizes, "ConstantPool", &self->pool.size);
}
