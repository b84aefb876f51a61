#include "collector/unwind/rs-generated-code.h"

#include "collector/arch/rs-unwind-arch.h"
#include "symbols/rs-isa.h"

/* Code is read in aligned blocks, each of which is readable as a whole or not at all. */
#define BLOCK_SIZE 4096
#define CACHE_BITS 12
/* A JIT reuses the memory of code that it has thrown away, though not this soon. */
#define CACHE_NS RS_NS_PER_S
#define MAX_METHOD_SIZE (64 << 10)

typedef struct
{
  gconstpointer process;
  guint64 address;
  gint64 time_ns;
  int answer;
} CacheEntry;

struct RsGeneratedCode
{
  CacheEntry cfa_offsets[1 << CACHE_BITS];
  CacheEntry return_addresses[1 << CACHE_BITS];
  guint8 block[BLOCK_SIZE + RS_HOTSPOT_MAX_ENTRY_CHECK + RS_HOTSPOT_MAX_PROLOGUE];
};

RsGeneratedCode *
rs_generated_code_new (void)
{
  return g_new0 (RsGeneratedCode, 1);
}

void
rs_generated_code_free (RsGeneratedCode *self)
{
  g_free (self);
}

static CacheEntry *
get_entry (CacheEntry *cache, guint64 address)
{
  return &cache[rs_location_hash ((RsLocation){ NULL, address }) >> (64 - CACHE_BITS)];
}

static gboolean
is_entry_for (const CacheEntry *entry, const RsUnwindInput *input, guint64 address)
{
  return entry->process == input->code_data && entry->address == address;
}

static gboolean
is_fresh (const CacheEntry *entry, const RsUnwindInput *input, guint64 address)
{
  return is_entry_for (entry, input, address) && ABS (input->time_ns - entry->time_ns) <= CACHE_NS;
}

static RsSlice
read_code (const RsUnwindInput *input, guint64 address, guint8 *buffer, gsize size)
{
  return (RsSlice){ buffer, input->read_code != NULL
                                ? input->read_code (address, buffer, size, input->code_data)
                                : 0 };
}

gboolean
rs_generated_code_is_return_address (RsGeneratedCode *self, const RsUnwindInput *input,
                                     guint64 return_address)
{
  CacheEntry *entry = get_entry (self->return_addresses, return_address);
  guint8 buffer[RS_ISA_MAX_CALL_SIZE];
  RsSlice before;

  /* HotSpot's interpreter pushes a return address of its choice, and jumps. */
  if (rs_address_space_is_jvm (input->space))
    return TRUE;
  if (is_fresh (entry, input, return_address))
    return entry->answer;

  before = read_code (input, return_address - sizeof buffer, buffer, sizeof buffer);
  if (before.size == sizeof buffer)
    *entry = (CacheEntry){ input->code_data, return_address, input->time_ns, rs_isa_ends_in_call (before) };
  /* A process's last samples are unwound after it has ended, by what was read before. */
  return is_entry_for (entry, input, return_address) && entry->answer;
}

/* Goes by the nearest prologue before @pc. */
static int
search_hotspot_method (RsGeneratedCode *self, const RsUnwindInput *input, guint64 pc, gboolean after_call)
{
  guint64 end = after_call ? pc : pc + RS_HOTSPOT_MAX_ENTRY_CHECK;
  guint8 buffer[RS_HOTSPOT_MAX_PROLOGUE];
  RsSlice at_pc = read_code (input, pc, buffer, sizeof buffer);
  RsHotspotPrologue prologue;

  for (guint64 start = pc - pc % BLOCK_SIZE; at_pc.size > 0 && pc - start < MAX_METHOD_SIZE;
       end = start, start -= BLOCK_SIZE)
    {
      RsSlice code = read_code (input, start, self->block, end - start + RS_HOTSPOT_MAX_PROLOGUE);

      if (code.size == 0)
        break;
      for (gsize at = MIN (end - start, code.size); at-- > 0;)
        /* Small stubs that keep a frame pointer lie too close together to have an entry check before them. */
        if (rs_hotspot_decode_prologue (rs_slice_cut (code, at, RS_HOTSPOT_MAX_PROLOGUE), &prologue)
            && (start + at <= pc || prologue.cfa_offset >= 0))
          return rs_hotspot_get_cfa_offset (prologue, (gint64) (pc - start - at), at_pc, after_call);
    }
  return -1;
}

int
rs_generated_code_find_hotspot_cfa (RsGeneratedCode *self, const RsUnwindInput *input, guint64 pc,
                                    gboolean after_call)
{
  CacheEntry *entry = get_entry (self->cfa_offsets, pc);

  if (!rs_address_space_is_jvm (input->space))
    return -1;
  if (!is_fresh (entry, input, pc - after_call))
    *entry = (CacheEntry){ input->code_data, pc - after_call, input->time_ns,
                           search_hotspot_method (self, input, pc, after_call) };
  return entry->answer;
}
