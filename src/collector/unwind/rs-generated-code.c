#include "collector/unwind/rs-generated-code.h"

#include "collector/unwind/rs-frame-stepper.h"
#include "symbols/rs-isa.h"

#define CACHE_BITS 12
/* A JIT reuses the memory of code that it has thrown away, though not this soon. */
#define CACHE_NS RS_NS_PER_S

typedef struct
{
  gconstpointer process;
  guint64 address;
  gint64 time_ns;
  int answer;
} CacheEntry;

struct RsGeneratedCode
{
  CacheEntry return_addresses[1 << CACHE_BITS];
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

  if (rs_frame_stepper_owns (input, return_address))
    return input->stepper->is_return_address (input->stepper, input, return_address);
  /* Also in a version that cannot be read, HotSpot's interpreter pushes a return address and jumps. */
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
