#include "collector/calls/rs-call-returns.h"

#include "collector/host/rs-proc.h"
#include "recorder/protocol/rs-call-plan.h"
#include "recorder/protocol/rs-events.h"

static gboolean
read_word (pid_t tid, guint64 address, void *out_word)
{
  return rs_proc_read_memory (address, out_word, sizeof (guint64), GINT_TO_POINTER (tid)) == sizeof (guint64);
}

void
rs_mend_traced_returns (const RsProcessSlot *process, pid_t tid, guint64 address, guint8 *bytes, gsize length)
{
  guint64 hook = process != NULL ? process->return_hook : 0, chunk;

  for (gsize offset = 0; hook != 0 && offset + sizeof hook <= length; offset += sizeof hook)
    {
      guint64 slot = address + offset;

      if (memcmp (bytes + offset, &hook, sizeof hook) == 0
          && read_word (tid, process->shadow_chunks + (slot >> RS_SHADOW_CHUNK_BITS) * sizeof chunk, &chunk))
        read_word (tid, chunk + rs_low_bits (slot, RS_SHADOW_CHUNK_BITS) / sizeof slot * sizeof (RsShadow),
                   bytes + offset);
    }
}
