#include "recorder/protocol/rs-site-copy.h"

#include "recorder/protocol/rs-arch.h"

enum
{
  /* How the room is shared out. What is left over holds the fetched bytes. */
  ROOM_PER_SITE = 1024,
  FRAMES_PER_SITE = 32,
  SITE_SLOTS_PER_SITE = 2,
  FETCH_SLOTS_PER_SITE = 8,

  BATCH_LENGTH = 64,
  EAGER_SEARCHES = 64,
  MISSES_PER_LATER_SEARCH = 16,

  /* A thread has a vector of the modules' thread-local blocks. The entry before the vector holds its length,
   * and the first is no module's. */
  VECTOR_ENTRY_SIZE = 16,
  MAX_MODULES = 32,
};

typedef struct RsFetch
{
  uint64_t address; /* 0 in a free slot. */
  uint32_t offset;  /* In the arena. */
  uint16_t wanted, size;
} Fetch;

typedef struct
{
  uint64_t address, size;
  uint8_t bytes[RS_MIN_PAGE_SIZE + RS_SITE_MAX_FRAME_SIZE];
} Window;

typedef struct RsSiteScratch
{
  Window windows[2]; /* By direction. */
  struct iovec sources[BATCH_LENGTH];
  Fetch *batch[BATCH_LENGTH];
} Scratch;

static inline size_t
align (size_t size)
{
  return (size + 7) & ~(size_t) 7;
}

static inline uint32_t
hash (uint64_t word)
{
  return word * UINT64_C (0x9e3779b97f4a7c15) >> 32;
}

void
rs_site_copier_init (RsSiteCopier *self, RsChainThread *thread, void *to)
{
  size_t room = rs_chain_get_room (thread), max_sites = room / ROOM_PER_SITE;

  *self = (RsSiteCopier){ to, thread, max_sites };
  *self->header = (RsSiteHeader){ 0 };
  self->sites = (RsSite *) (self->header + 1);
  self->frames = (RsSiteFrame *) (self->sites + max_sites);
  self->site_table = (uint16_t *) (self->frames + max_sites * FRAMES_PER_SITE);
  self->fetch_table = (Fetch *) (self->site_table + max_sites * SITE_SLOTS_PER_SITE);
  self->scratch = (Scratch *) (self->fetch_table + max_sites * FETCH_SLOTS_PER_SITE);
  self->arena = (uint8_t *) (self->scratch + 1);
  self->arena_size = (uint8_t *) to + room - self->arena;

  for (size_t i = 0; i < max_sites * SITE_SLOTS_PER_SITE; i++)
    self->site_table[i] = 0;
  for (size_t i = 0; i < max_sites * FETCH_SLOTS_PER_SITE; i++)
    self->fetch_table[i].address = 0;
  for (int i = 0; i < 2; i++)
    self->scratch->windows[i].address = self->scratch->windows[i].size = 0;
}

/* ---- Memory ---- */

/* A batch lies in one piece in the arena, so one system call fills it, unless a part is unreadable. */
static void
fetch_batch (RsSiteCopier *self)
{
  Fetch **batch = self->scratch->batch;

  for (unsigned i = 0; i < self->n_batched;)
    {
      struct iovec to = { self->arena + batch[i]->offset, self->arena_used - batch[i]->offset };
      size_t n_read = rs_chain_read (self->thread, to, self->scratch->sources + i, self->n_batched - i);

      for (; i < self->n_batched && n_read >= batch[i]->wanted; i++)
        n_read -= batch[i]->size = batch[i]->wanted;
      if (i < self->n_batched)
        batch[i++]->size = n_read;
    }
  self->n_batched = 0;
  self->arena_filled = self->arena_used;
}

static void
add_to_batch (RsSiteCopier *self, Fetch *fetch, uint64_t address, size_t size)
{
  if (size > self->arena_size - self->arena_used
      || self->n_fetches >= self->max_sites * FETCH_SLOTS_PER_SITE / 4 * 3)
    {
      self->is_full = true;
      return;
    }
  if (self->n_batched == BATCH_LENGTH)
    fetch_batch (self);
  *fetch = (Fetch){ address, self->arena_used, size };
  self->arena_used += size;
  self->n_fetches++;
  self->scratch->sources[self->n_batched] = (struct iovec){ (void *) address, size };
  self->scratch->batch[self->n_batched++] = fetch;
}

RsFetched
rs_site_copier_peek (RsSiteCopier *self, uint64_t address, size_t size)
{
  uint32_t mask = self->max_sites * FETCH_SLOTS_PER_SITE - 1, slot = hash (address);
  Fetch *fetch;

  if (address < RS_MIN_PAGE_SIZE || address >> RS_ADDRESS_BITS != 0 || size == 0
      || size > RS_SITE_MAX_TEXT_SIZE)
    return (RsFetched){ 0 };
  do
    fetch = &self->fetch_table[slot++ & mask];
  while (fetch->address != 0 && (fetch->address != address || fetch->wanted != size));

  if (fetch->address == 0)
    add_to_batch (self, fetch, address, size);
  else if (fetch->offset < self->arena_filled)
    return (RsFetched){ address, self->arena + fetch->offset, fetch->size };
  self->has_missed = true;
  return (RsFetched){ 0 };
}

uint64_t
rs_site_copier_peek_word (RsSiteCopier *self, uint64_t address)
{
  return rs_fetched_get_word (rs_site_copier_peek (self, address, sizeof (uint64_t)), 0);
}

static bool
contains (RsFetched object, uint64_t address, uint64_t size)
{
  return object.size >= size && address - object.address <= object.size - size;
}

RsChainSpan
rs_site_copier_peek_text (RsSiteCopier *self, RsFetched object, uint64_t address, uint64_t length)
{
  if (!contains (object, address, length))
    object = rs_site_copier_peek (self, address, length);
  if (length == 0 || !contains (object, address, length))
    return (RsChainSpan){ 0 };
  return (RsChainSpan){ object.bytes - self->arena + (address - object.address), length };
}

RsFetched
rs_site_copier_read (RsSiteCopier *self, uint64_t address, size_t size)
{
  rs_site_copier_peek (self, address, size);
  fetch_batch (self);
  return rs_site_copier_peek (self, address, size);
}

uint64_t
rs_site_copier_read_word (RsSiteCopier *self, uint64_t address)
{
  return rs_fetched_get_word (rs_site_copier_read (self, address, sizeof (uint64_t)), 0);
}

RsFetched
rs_site_copier_read_frame (RsSiteCopier *self, uint64_t address, size_t size, RsDirection direction)
{
  Window *window = &self->scratch->windows[direction];

  if (size > RS_SITE_MAX_FRAME_SIZE)
    return (RsFetched){ 0 };
  if (!contains ((RsFetched){ window->address, NULL, window->size }, address, size))
    {
      uint64_t start = direction == RS_TOWARDS_LOWER ? address & -(uint64_t) RS_MIN_PAGE_SIZE : address;
      uint64_t end = direction == RS_TOWARDS_LOWER ? address + size
                                                   : ((address + size - 1) | (RS_MIN_PAGE_SIZE - 1)) + 1;

      window->address = start;
      window->size = rs_chain_read (self->thread, (struct iovec){ window->bytes, end - start },
                                    &(struct iovec){ (void *) start, end - start }, 1);
      if (window->size != end - start)
        return (RsFetched){ 0 };
    }
  return (RsFetched){ address, window->bytes + (address - window->address), size };
}

/* ---- The thread's state ---- */

static uint64_t
find_thread_vector (RsSiteCopier *self)
{
  uint64_t least = self->thread->least_owner, greatest = self->thread->greatest_owner;
  RsFetched memory =
      rs_site_copier_read (self, least, greatest - least + RS_PTHREAD_FIRST_LINK_OFFSET + sizeof (uint64_t));

  for (uint64_t offset = -least % RS_PTHREAD_ALIGNMENT; offset < memory.size; offset += RS_PTHREAD_ALIGNMENT)
    if (rs_fetched_get_word (memory, offset + RS_PTHREAD_FIRST_LINK_OFFSET)
        == least + offset + RS_PTHREAD_LINKED_OFFSET)
      return rs_site_copier_read_word (self, least + offset + RS_PTHREAD_VECTOR_OFFSET);
  return 0;
}

/* Only the loader knows which block is the runtime's, so all are tried. */
static uint64_t
search_thread_locals (RsSiteCopier *self, RsThreadLocal variable, RsIsStateFunc is_state, const void *recipe)
{
  uint64_t vector = find_thread_vector (self);
  RsFetched entries =
      rs_site_copier_read (self, vector - VECTOR_ENTRY_SIZE, (MAX_MODULES + 2) * (size_t) VECTOR_ENTRY_SIZE);

  for (uint64_t module = 1; module <= MAX_MODULES && module <= rs_fetched_get_word (entries, 0); module++)
    {
      uint64_t start = rs_fetched_get_word (entries, (module + 1) * VECTOR_ENTRY_SIZE);
      RsFetched block = rs_site_copier_read (self, start + variable.offset, variable.size);

      for (size_t offset = 0; offset < block.size; offset += sizeof (uint64_t))
        if (is_state (self, rs_fetched_get_word (block, offset), recipe))
          return block.address + offset;
    }
  return 0;
}

uint64_t
rs_site_copier_find_state (RsSiteCopier *self, RsThreadLocal variable, RsIsStateFunc is_state,
                           const void *recipe)
{
  RsChainThread *thread = self->thread;

  /* Most threads that have no state when they are young never get one. */
  if (thread->state_address == 0
      && (thread->n_misses++ < EAGER_SEARCHES || thread->n_misses % MISSES_PER_LATER_SEARCH == 0))
    thread->state_address = search_thread_locals (self, variable, is_state, recipe);
  return rs_site_copier_read_word (self, thread->state_address);
}

/* ---- Sites ---- */

static bool
keys_equal (RsSiteKey a, RsSiteKey b)
{
  return a.code == b.code && a.position == b.position && a.context == b.context;
}

RsSite *
rs_site_copier_add_frame (RsSiteCopier *self, RsSiteKey key, bool is_entry)
{
  RsSiteHeader *header = self->header;
  uint32_t mask = self->max_sites * SITE_SLOTS_PER_SITE - 1;
  uint32_t slot = hash (key.code + 3 * key.position + 5 * key.context);
  uint16_t *number; /* Of the site, from 1. */

  if (header->n_sites == self->max_sites || header->n_frames == self->max_sites * FRAMES_PER_SITE
      || header->n_frames == RS_CHAIN_MAX_FRAMES)
    {
      header->chain.is_cut = self->is_full = true;
      return NULL;
    }
  do
    number = &self->site_table[slot++ & mask];
  while (*number != 0 && !keys_equal (self->sites[*number - 1].key, key));

  if (*number == 0)
    {
      self->sites[header->n_sites] = (RsSite){ key };
      *number = ++header->n_sites;
    }
  self->frames[header->n_frames++] = (RsSiteFrame){ *number - 1, is_entry };
  return &self->sites[*number - 1];
}

static bool
needs_more_room (const RsSiteCopier *self)
{
  return self->is_full && rs_chain_get_room (self->thread) < RS_CHAIN_MAX_ROOM;
}

bool
rs_site_copier_describe (RsSiteCopier *self, RsDescribeSiteFunc describe, const void *recipe)
{
  size_t filled = self->arena_filled;

  for (RsSite *site = self->sites; site < self->sites + self->header->n_sites && !needs_more_room (self);
       site++)
    if (!site->is_described)
      {
        self->has_missed = false;
        describe (self, site, recipe);
        if (self->has_missed)
          *site = (RsSite){ site->key };
        site->is_described = !self->has_missed;
      }
  fetch_batch (self);
  return self->arena_filled > filled;
}

/* ---- Finishing ---- */

/* A text in the arena and in the copy. Neighbouring sites often share their file and scope. */
typedef struct
{
  RsChainSpan fetched, kept;
} KeptText;

static bool
keep_text (RsSiteCopier *self, RsChainSpan *span, KeptText *last, size_t *used)
{
  uint8_t *start = (uint8_t *) self->header;

  if (span->offset != last->fetched.offset || span->size != last->fetched.size)
    {
      if (start + *used + span->size > self->arena)
        return false;
      *last = (KeptText){ *span, { *used, span->size } };
      rs_copy_unchecked (start + *used, self->arena + span->offset, span->size);
      *used += span->size;
    }
  *span = last->kept;
  return true;
}

/* Returns the size of the copy. */
static size_t
pack (RsSiteCopier *self)
{
  RsSiteHeader *header = self->header;
  RsSite *end = self->sites + header->n_sites;
  size_t used = sizeof *header + header->n_sites * sizeof *end + header->n_frames * sizeof *self->frames;
  KeptText name = { 0 }, scope = { 0 }, file = { 0 };

  rs_copy_unchecked (end, self->frames, header->n_frames * sizeof *self->frames);
  for (RsSite *site = self->sites; site < end; site++)
    if (!keep_text (self, &site->name, &name, &used) || !keep_text (self, &site->scope, &scope, &used)
        || !keep_text (self, &site->file, &file, &used))
      {
        *site = (RsSite){ 0 };
        self->is_full = true;
      }
  return align (used);
}

size_t
rs_site_copier_finish (RsSiteCopier *self)
{
  const RsSiteHeader *header = self->header;
  size_t room = rs_chain_get_room (self->thread), size = pack (self);
  bool is_sparse = header->n_sites < self->max_sites / 8
                   && header->n_frames < self->max_sites * FRAMES_PER_SITE / 8
                   && self->n_fetches < self->max_sites && self->arena_used < self->arena_size / 8;

  if (needs_more_room (self))
    self->thread->room = 2 * room;
  else if (is_sparse && !self->is_full && room > RS_CHAIN_MIN_ROOM)
    self->thread->room = room / 2;
  return header->n_frames > 0 || self->thread->wants_only_probes ? size : 0;
}
