#include "recorder/api/rs-api-heap.h"

#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-recipe.h"

#include <sys/mman.h>

enum
{
  RECIPE_WAIT_NS = 100 * 1000,
  MAX_RECIPE_WAITS = 2000,
  MAX_RESIDENT_BLOCKS = 6,
};

bool
ringside_heap_look_ (RsHeapView *out_view)
{
  RsThreadState *thread = ringside_is_active () ? rs_emit_get_thread () : NULL;
  const RsSession *session = thread != NULL ? thread->writers->events.session : NULL;
  const RsThreadSlot *slot = session != NULL ? thread->slot : NULL;
  const RsChainRecipe *recipe;

  if (slot == NULL)
    return false;
  recipe = rs_recipe_get ();
  *out_view = (RsHeapView){
    .slot_index = slot - session->threads,
    .generation = rs_process.local->slot->generation,
    .serial = slot->serial,
    .records_every_allocation = session->records_every_allocation != 0,
    .stack = thread->stack,
    .recipe = recipe != NULL && recipe->v8.map_type == 0 ? recipe : NULL,
    .scopes = thread->scopes,
  };
  return true;
}

/* An event in the writing. */
typedef struct
{
  RsThreadState *thread;
  uint8_t *block, *limit; /* Where its ring was. */
} Report;

/* What is given back during a pause is reported too, or it would seem to have leaked. */
static inline bool
begin (Report *self)
{
  self->thread = rs_session_flags () & RS_SESSION_SCOPES ? rs_emit_get_thread () : NULL;
  if (self->thread == NULL || !rs_emit_begin (self->thread, RS_SESSION_SCOPES))
    return false;
  self->block = (uint8_t *) self->thread->writers->events.block;
  self->limit = self->thread->writers->events.limit;
  return true;
}

/* A backlog's pages would count as resident, in the very program whose memory is being measured. */
__attribute__ ((noinline)) static void
swap_pages (const Report *self, const RsRingWriter *writer)
{
  if (rs_ring_count_blocks (writer->ring) <= MAX_RESIDENT_BLOCKS)
    return;
  rs_syscall (SYS_madvise, self->block, self->limit - self->block, MADV_DONTNEED);
  rs_syscall (SYS_madvise, writer->block, writer->limit - (uint8_t *) writer->block, MADV_POPULATE_READ);
}

static inline void
end (const Report *self)
{
  const RsRingWriter *writer = &self->thread->writers->events;

  if (rs_unlikely (writer->limit != self->limit) && self->block != NULL && writer->block != NULL)
    swap_pages (self, writer);
  rs_emit_end (self->thread);
}

/* Room for @size bytes, of which the first word is written; or NULL. */
static inline RsWord *
open_event (const Report *self, RsHeapEventKind kind, uint64_t address, size_t size)
{
  RsWord *words = rs_emit_open (self->thread, RS_EVENT_HEAP, size);

  if (words != NULL)
    words[0] = address << RS_HEAP_KIND_BITS | kind;
  return words;
}

void
ringside_heap_report_ (RsHeapEventKind kind, uintptr_t address, size_t size, uint32_t site, uint32_t count)
{
  Report report;
  RsWord *words;

  if (!begin (&report))
    return;
  words = open_event (&report, kind, address, sizeof (RsHeapEvent));
  if (words != NULL)
    {
      words[1] = size;
      words[2] = site | (uint64_t) count << 32;
      rs_emit_commit (report.thread, sizeof (RsHeapEvent));
    }
  end (&report);
}

void
ringside_heap_report_free_ (uintptr_t address)
{
  Report report;

  if (!begin (&report))
    return;
  if (open_event (&report, RS_HEAP_FREE, address, sizeof (RsWord)) != NULL)
    rs_emit_commit (report.thread, sizeof (RsWord));
  end (&report);
}

static void
gather (uint8_t *to, const struct iovec *parts, size_t n_parts, bool may_overrun)
{
  for (const struct iovec *part = parts; part < parts + n_parts; to += part++->iov_len)
    if (may_overrun)
      rs_read_own_stack (to, (uintptr_t) part->iov_base, part->iov_len);
    else
      for (size_t i = 0; i < part->iov_len / 8; i++)
        ((RsWord *) to)[i] = ((const RsWord *) part->iov_base)[i];
}

bool
ringside_heap_send_ (RsHeapEventKind kind, uint64_t address, const struct iovec *parts, size_t n_parts,
                     bool may_overrun)
{
  size_t size = sizeof (RsWord);
  RsWord *words = NULL;
  Report report;

  for (size_t i = 0; i < n_parts; i++)
    size += parts[i].iov_len;
  if (!begin (&report))
    return false;
  if (size < rs_session_get_max_record_size () / 2
      && (kind != RS_HEAP_COPIED_SITE || rs_emit_stack (report.thread, RINGSIDE_STACK_HERE)))
    words = open_event (&report, kind, address, size);
  if (words != NULL)
    {
      gather ((uint8_t *) (words + 1), parts, n_parts, may_overrun);
      rs_emit_commit (report.thread, size);
    }
  end (&report);
  return words != NULL;
}

void
ringside_heap_await_recipe_ (void)
{
  for (int i = 0; i < MAX_RECIPE_WAITS && rs_process_has_slot () && rs_recipe_get () == NULL
                  && rs_session_is_served (rs_process.session);
       i++)
    rs_syscall (SYS_nanosleep, (&(struct timespec){ 0, RECIPE_WAIT_NS }), NULL);
}

void *
ringside_heap_map_ (size_t size)
{
  return rs_map_memory (size);
}
