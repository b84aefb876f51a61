#include "collector/runtimes/hotspot/rs-hotspot-code.h"

#include "collector/host/rs-proc.h"

#define WORD 8
#define MAX_HEAPS 8
#define MAX_BLOB_SIZE (16 << 20)
#define FREE_SEGMENT 0xff
#define MAX_NAME 80
/* Until 20 a sweeper frees code without being counted, but only on its third round after the code last ran.
 */
#define FIRST_VERSION_WITHOUT_SWEEPER 20
#define LEAST_SWEEPING_NS (250 * RS_NS_PER_MS)

typedef struct
{
  guint64 low, high;
  guint64 segment_map; /* A byte for each segment: how far to go back towards the first of its block. */
  guint log2_segment_size;
} Heap;

struct RsHotspotCode
{
  const RsHotspotLayout *layout;
  RsHotspotEpoch *epoch;
  RsHotspotMethods *methods;
  Heap heaps[MAX_HEAPS];
  guint n_heaps;
  GPtrArray *blobs; /* By address, without overlaps. */
};

static void
free_blob (RsHotspotBlob *blob)
{
  g_clear_pointer (&blob->places, g_hash_table_unref);
  g_free ((gpointer) blob->bytes.data);
  g_free (blob->immutable_data);
  g_free (blob->mutable_data);
  g_free (blob);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsHotspotBlob, free_blob)

static Heap
read_heap (const RsHotspotLayout *layout, const RsUnwindInput *input, guint64 address)
{
  guint64 memory = address + layout->code_heap.memory.offset;

  return (Heap){
    rs_hotspot_read (input, memory, layout->code_heap.low),
    rs_hotspot_read (input, memory, layout->code_heap.high),
    rs_hotspot_read (input, address + layout->code_heap.segment_map.offset, layout->code_heap.low),
    rs_hotspot_read (input, address, layout->code_heap.log2_segment_size) % 32,
  };
}

RsHotspotCode *
rs_hotspot_code_new (const RsHotspotLayout *layout, RsHotspotEpoch *epoch, RsHotspotMethods *methods,
                     const RsUnwindInput *input)
{
  guint64 array = rs_hotspot_read (input, 0, layout->statics.heaps);
  guint64 n_heaps = rs_hotspot_read (input, array, layout->array.length);
  guint64 heaps[MAX_HEAPS];
  RsHotspotCode *self;

  if (n_heaps == 0 || n_heaps > MAX_HEAPS
      || !rs_hotspot_copy (input, rs_hotspot_read (input, array, layout->array.data), heaps, n_heaps * WORD))
    return NULL;
  self = g_new0 (RsHotspotCode, 1);
  *self = (RsHotspotCode){ layout, epoch, methods, .n_heaps = n_heaps,
                           .blobs = g_ptr_array_new_with_free_func ((GDestroyNotify) free_blob) };
  for (guint i = 0; i < n_heaps; i++)
    self->heaps[i] = read_heap (layout, input, heaps[i]);
  return self;
}

void
rs_hotspot_code_free (RsHotspotCode *self)
{
  g_ptr_array_unref (self->blobs);
  g_free (self);
}

static const Heap *
find_heap (const RsHotspotCode *self, guint64 address)
{
  for (guint i = 0; i < self->n_heaps; i++)
    if (address >= self->heaps[i].low && address < self->heaps[i].high)
      return &self->heaps[i];
  return NULL;
}

gboolean
rs_hotspot_code_contains (const RsHotspotCode *self, guint64 address)
{
  return find_heap (self, address) != NULL;
}

/* ---- Reading a blob ---- */

/* Where the blob around @address starts, or 0. */
static guint64
find_start (RsHotspotCode *self, const RsUnwindInput *input, guint64 address)
{
  const Heap *heap = find_heap (self, address);
  guint64 segment;

  if (heap == NULL)
    return 0;
  segment = (address - heap->low) >> heap->log2_segment_size;
  while (address - (heap->low + (segment << heap->log2_segment_size)) < MAX_BLOB_SIZE)
    {
      guint8 hop;

      if (!rs_hotspot_copy (input, heap->segment_map + segment, &hop, 1) || hop == FREE_SEGMENT
          || hop > segment)
        break;
      if (hop == 0)
        return heap->low + (segment << heap->log2_segment_size) + self->layout->code_heap.block_size;
      segment -= hop;
    }
  return 0;
}

/* Empty if the blob has been freed. FALSE if the process cannot be read. */
static gboolean
read_header (RsHotspotCode *self, const RsUnwindInput *input, guint64 start, guint8 *buffer,
             RsSlice *out_header)
{
  const RsHotspotLayout *layout = self->layout;
  gsize before = layout->code_heap.block_size;
  RsSlice block = { buffer, input->read_code (start - before, buffer, before + layout->nmethod.size,
                                              input->code_data) };

  *out_header =
      rs_slice_cut (block, before, rs_hotspot_get (block, layout->code_heap.block_used) ? block.size : 0);
  return block.size > 0;
}

static gboolean
is_same_blob (const RsHotspotLayout *layout, const RsHotspotBlob *blob, RsSlice header)
{
  return rs_hotspot_get (header, layout->blob.size) == blob->bytes.size
         && rs_hotspot_get (header, layout->blob.name) == rs_hotspot_get (blob->bytes, layout->blob.name)
         && (blob->kind != RS_HOTSPOT_BLOB_METHOD
             || rs_hotspot_get (header, layout->nmethod.compile_id)
                    == rs_hotspot_get (blob->bytes, layout->nmethod.compile_id));
}

/* Empty unless all of it can be read. The caller frees @out_bytes. */
static RsSlice
copy_part (const RsUnwindInput *input, guint64 address, guint64 size, guint8 **out_bytes)
{
  *out_bytes = size <= MAX_BLOB_SIZE ? g_malloc (size) : NULL;
  return (RsSlice){ *out_bytes,
                    *out_bytes != NULL && rs_hotspot_copy (input, address, *out_bytes, size) ? size : 0 };
}

/* It lay within the blob at first. 23 moved most of it out, and 25 the rest. */
static void
find_debug_information (const RsHotspotLayout *layout, const RsUnwindInput *input, RsHotspotBlob *blob)
{
  RsSlice header = blob->bytes, data = blob->bytes;
  guint64 pcs = rs_hotspot_get (header, layout->nmethod.pcs);
  guint64 pcs_end = rs_hotspot_get (header, layout->nmethod.dependencies);
  guint64 scopes = rs_hotspot_get (header, layout->nmethod.scopes_begin) - blob->start;
  guint64 metadata = rs_hotspot_get (header, layout->nmethod.metadata);

  if (layout->nmethod.immutable_data.size > 0)
    {
      data = copy_part (input, rs_hotspot_get (header, layout->nmethod.immutable_data),
                        rs_hotspot_get (header, layout->nmethod.immutable_size), &blob->immutable_data);
      scopes = pcs_end = rs_hotspot_get (header, layout->nmethod.scopes_offset);
      metadata += rs_hotspot_get (header, layout->blob.data_offset);
    }
  blob->pcs = rs_slice_cut (data, pcs, pcs_end - pcs);
  blob->scopes = rs_slice_cut (data, scopes, G_MAXUINT64);

  data = blob->bytes;
  if (layout->blob.mutable_data.size > 0)
    {
      data = copy_part (input, rs_hotspot_get (header, layout->blob.mutable_data),
                        rs_hotspot_get (header, layout->blob.mutable_size), &blob->mutable_data);
      metadata = rs_hotspot_get (header, layout->blob.relocation_size);
    }
  blob->metadata = rs_slice_cut (data, metadata, G_MAXUINT64);
}

static RsHotspotBlobKind
classify (const char *name)
{
  if (g_str_equal (name, "nmethod") || g_str_equal (name, "native nmethod"))
    return RS_HOTSPOT_BLOB_METHOD;
  if (g_str_equal (name, "Interpreter"))
    return RS_HOTSPOT_BLOB_INTERPRETER;
  if (g_str_equal (name, "vtable chunks"))
    return RS_HOTSPOT_BLOB_DISPATCH;
  if (strstr (name, "slow_subtype_check") != NULL)
    return RS_HOTSPOT_BLOB_SUBTYPE_CHECK;
  return g_str_has_prefix (name, "I2C/C2I") ? RS_HOTSPOT_BLOB_ADAPTER : RS_HOTSPOT_BLOB_STUB;
}

static RsHotspotBlob *
read_blob (RsHotspotCode *self, const RsUnwindInput *input, guint64 start)
{
  const RsHotspotLayout *layout = self->layout;
  g_autoptr (RsHotspotBlob) blob = g_new0 (RsHotspotBlob, 1);
  guint8 buffer[2 * RS_HOTSPOT_MAX_OBJECT_SIZE], *bytes;
  char name[MAX_NAME] = "";
  gint64 complete;
  RsSlice header;

  blob->start = start;
  blob->seen_ns = rs_now_ns ();
  if (!read_header (self, input, start, buffer, &header) || header.size == 0)
    return NULL;
  blob->bytes = copy_part (input, start, rs_hotspot_get (header, layout->blob.size), &bytes);
  input->read_code (rs_hotspot_get (header, layout->blob.name), name, sizeof name - 1, input->code_data);
  blob->kind = classify (name);
  blob->code_start = layout->blob.code_begin.size > 0
                         ? rs_hotspot_get (header, layout->blob.code_begin)
                         : start + rs_hotspot_get (header, layout->blob.code_offset);
  blob->code_end = start + MIN (rs_hotspot_get (header, layout->blob.data_offset), blob->bytes.size);
  blob->frame_size = MAX (rs_hotspot_get_signed (header, layout->blob.frame_size), 0) * WORD;
  complete = rs_hotspot_get_signed (header, layout->blob.frame_complete);
  blob->frame_complete = complete >= 0 ? blob->code_start + complete : blob->code_end;
  if (blob->kind == RS_HOTSPOT_BLOB_METHOD)
    {
      /* It is still being installed. */
      if (rs_hotspot_get_signed (header, layout->nmethod.state) < 0)
        return NULL;
      find_debug_information (layout, input, blob);
      blob->places = g_hash_table_new (NULL, NULL);
    }
  if (name[0] == '\0' || blob->bytes.size == 0 || !is_same_blob (layout, blob, header)
      || !read_header (self, input, start, buffer, &header) || !is_same_blob (layout, blob, header)
      || !rs_hotspot_epoch_poll (self->epoch, layout, input))
    return NULL;

  blob->stub = rs_hotspot_methods_intern_stub (self->methods, name);
  blob->valid_from_ns = self->epoch->since_ns;
  if (layout->version < FIRST_VERSION_WITHOUT_SWEEPER)
    blob->valid_from_ns = MAX (blob->valid_from_ns, blob->seen_ns - LEAST_SWEEPING_NS);
  return g_steal_pointer (&blob);
}

/* ---- The copies ---- */

/* The first blob that ends after @address, or their number. */
static guint
search (const RsHotspotCode *self, guint64 address)
{
  guint low = 0, high = self->blobs->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;
      const RsHotspotBlob *blob = self->blobs->pdata[middle];

      if (blob->start + blob->bytes.size <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static RsHotspotBlob *
get_if_before (const RsHotspotCode *self, guint index, guint64 end)
{
  RsHotspotBlob *blob = index < self->blobs->len ? self->blobs->pdata[index] : NULL;

  return blob != NULL && blob->start < end ? blob : NULL;
}

static RsHotspotBlob *
add_blob (RsHotspotCode *self, const RsUnwindInput *input, guint64 address)
{
  guint64 start = find_start (self, input, address);
  RsHotspotBlob *blob = start != 0 ? read_blob (self, input, start) : NULL;
  guint index = search (self, start);

  if (blob == NULL)
    return NULL;
  while (get_if_before (self, index, start + blob->bytes.size) != NULL)
    g_ptr_array_remove_index (self->blobs, index);
  g_ptr_array_insert (self->blobs, (int) index, blob);
  return blob;
}

/* Whether the blob was still there when the stack of @input was taken. */
static gboolean
has_lasted (RsHotspotCode *self, const RsUnwindInput *input, RsHotspotBlob *blob)
{
  guint8 buffer[2 * RS_HOTSPOT_MAX_OBJECT_SIZE];
  RsSlice header;
  gint64 now_ns;

  if (blob->seen_ns >= input->time_ns)
    return TRUE;
  now_ns = rs_now_ns ();
  if (!read_header (self, input, blob->start, buffer, &header))
    return blob->kind != RS_HOTSPOT_BLOB_METHOD
           || (rs_hotspot_epoch_lingers (self->epoch, blob->seen_ns, input->time_ns)
               && (self->layout->version >= FIRST_VERSION_WITHOUT_SWEEPER
                   || input->time_ns - blob->seen_ns < LEAST_SWEEPING_NS));
  if (!is_same_blob (self->layout, blob, header))
    return FALSE;
  blob->seen_ns = now_ns;
  return TRUE;
}

RsHotspotBlob *
rs_hotspot_code_find (RsHotspotCode *self, const RsUnwindInput *input, guint64 address)
{
  RsHotspotBlob *blob = get_if_before (self, search (self, address), address + 1);

  if (blob == NULL || !has_lasted (self, input, blob))
    blob = add_blob (self, input, address);
  return blob != NULL && address >= blob->code_start && address < blob->code_end ? blob : NULL;
}

RsSlice
rs_hotspot_blob_get_code (RsHotspotBlob *self, const RsUnwindInput *input, guint64 address, gsize size)
{
  RsSlice code = rs_slice_cut (self->bytes, address - self->start, size);

  /* Stubs are added to a blob after it was made. */
  if (self->kind == RS_HOTSPOT_BLOB_STUB && code.size > 0)
    rs_hotspot_copy (input, address, (guint8 *) code.data, code.size);
  return code;
}
