#include "recorder/protocol/rs-chain-copy.h"

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-perl-copy.h"
#include "recorder/protocol/rs-php-copy.h"
#include "recorder/protocol/rs-ruby-copy.h"

#include <errno.h>

enum
{
  MAX_STATE_SIZE = 256,
  MAX_FRAME_SIZE = 128,
  MAX_CODE_SIZE = 512,
  MAX_PART_SIZE = 64 << 10,
  /* A new thread's state is at the head of its list, so most searches look no further than a few. */
  SHORT_SEARCH = 4,
  FULL_SEARCH = 16384,
  MISSES_PER_FULL_SEARCH = 64,
  N_WINDOWS = 3,
  BATCH_LENGTH = 128,
  RECENT_CODE_BITS = 8,
};

typedef struct
{
  uint64_t address, size;
  uint8_t bytes[RS_MIN_PAGE_SIZE + MAX_FRAME_SIZE];
} Window;

/* It lies at the end of the room, since the caller may have little stack. */
typedef struct
{
  uint8_t state[MAX_STATE_SIZE];
  union
  {
    Window windows[N_WINDOWS];
    struct
    {
      struct iovec sources[BATCH_LENGTH];
      RsChainSpan *spans[BATCH_LENGTH];
      uint16_t recent_codes[1 << RECENT_CODE_BITS];
    };
  };
} Scratch;

typedef struct
{
  const RsChainRecipe *recipe;
  RsChainThread *thread;
  uint8_t *start;
  size_t used, capacity;
  bool is_full;
  Scratch *scratch;
  size_t state_size;
  unsigned next_window, n_batched;
} Copier;

static inline uint64_t
at_most (uint64_t value, uint64_t limit)
{
  return value < limit ? value : limit;
}

/* 0 if the field lies outside. */
static inline uint64_t
get_field (const uint8_t *bytes, size_t size, uint32_t offset, size_t width)
{
  uint64_t value = 0;

  if (offset + width <= size)
    __builtin_memcpy (&value, bytes + offset, width);
  return value;
}

static inline uint64_t
get_word (const uint8_t *bytes, size_t size, uint32_t offset)
{
  return get_field (bytes, size, offset, sizeof (uint64_t));
}

/* The kernel pins each page of the remote side, which takes longer than copying. So within one process the
 * scattered sources are the local side. */
size_t
rs_chain_read (const RsChainThread *thread, struct iovec to, const struct iovec *sources, size_t n_sources)
{
  long n_read = thread->is_own && n_sources > 1
                    ? rs_syscall (SYS_process_vm_writev, thread->tid, sources, n_sources, &to, 1, 0)
                    : -EPERM;

  if (n_read < 0 && n_read != -EFAULT)
    n_read = rs_syscall (SYS_process_vm_readv, thread->tid, &to, 1, sources, n_sources, 0);
  return n_read > 0 ? n_read : 0;
}

static size_t
read_bytes (const Copier *self, void *to, uint64_t address, size_t size)
{
  return rs_chain_read (self->thread, (struct iovec){ to, size }, &(struct iovec){ (void *) address, size },
                        1);
}

static uint64_t
read_word (const Copier *self, uint64_t address)
{
  uint64_t word = 0;

  return read_bytes (self, &word, address, sizeof word) == sizeof word ? word : 0;
}

static void *
allocate (Copier *self, size_t size)
{
  if (size > self->capacity - self->used)
    {
      self->is_full = true;
      return NULL;
    }
  self->used += size;
  return self->start + self->used - size;
}

/* ---- The thread's state ---- */

static uint64_t
get_state_word (const Copier *self, uint32_t offset)
{
  return get_word (self->scratch->state, self->state_size, offset);
}

static uint64_t
follow_path (const Copier *self, const RsChainPath *path)
{
  uint64_t word = path->address != 0 ? path->address : get_state_word (self, path->steps[0]);

  for (unsigned i = path->address == 0; i < at_most (path->n_steps, RS_CHAIN_MAX_STEPS) && word != 0; i++)
    word = read_word (self, word + path->steps[i]);
  return word;
}

/* Returns the innermost frame, or 0 unless the state is the thread's and has frames. A freed one has none. */
static uint64_t
open_state (Copier *self, uint64_t address)
{
  uint64_t owner, top;

  self->state_size = read_bytes (self, self->scratch->state, address, MAX_STATE_SIZE);
  owner = get_state_word (self, self->recipe->owner);
  if (owner < self->thread->least_owner || owner > self->thread->greatest_owner)
    return 0;
  top = follow_path (self, &self->recipe->top);
  return top != get_state_word (self, self->recipe->bottom) ? top : 0;
}

/* In the interpreters that are newer than @oldest, or in all if that is 0. */
static uint64_t
search_states (Copier *self, uint64_t oldest, int budget)
{
  const RsChainRecipe *recipe = self->recipe;

  for (uint64_t interpreter = read_word (self, recipe->interpreters_address);
       interpreter != 0 && interpreter != oldest && budget-- > 0;
       interpreter = read_word (self, interpreter + recipe->next_interpreter))
    for (uint64_t state = read_word (self, interpreter + recipe->first_state); state != 0 && budget-- > 0;
         state = get_state_word (self, recipe->next_state))
      {
        uint64_t top = open_state (self, state);

        if (top != 0)
          {
            self->thread->interpreter_address = interpreter;
            self->thread->state_address = state;
            return top;
          }
      }
  return 0;
}

/* A thread that has entered a newer interpreter has frames in both, and the inner ones are wanted. */
static uint64_t
find_top_frame (Copier *self)
{
  RsChainThread *thread = self->thread;
  uint64_t top = 0;

  if (thread->state_address != 0)
    top = search_states (self, thread->interpreter_address, FULL_SEARCH)
              ?: open_state (self, thread->state_address);
  if (top == 0)
    top =
        search_states (self, 0, thread->n_misses % MISSES_PER_FULL_SEARCH == 0 ? FULL_SEARCH : SHORT_SEARCH);
  thread->n_misses = top == 0 ? thread->n_misses + 1 : 0;
  return top;
}

/* ---- Frames ---- */

/* Callers tend to lie just below, so a read starts at the frame's page. */
static const uint8_t *
peek_frame (Copier *self, uint64_t address, size_t size)
{
  Window *window;

  for (window = self->scratch->windows; window < self->scratch->windows + N_WINDOWS; window++)
    if (window->size >= size && address - window->address <= window->size - size)
      return window->bytes + (address - window->address);

  window = &self->scratch->windows[self->next_window++ % N_WINDOWS];
  window->address = address - address % RS_MIN_PAGE_SIZE;
  window->size = read_bytes (self, window->bytes, window->address, address % RS_MIN_PAGE_SIZE + size);
  return window->size == address % RS_MIN_PAGE_SIZE + size ? window->bytes + address % RS_MIN_PAGE_SIZE
                                                           : NULL;
}

/* Until the codes are listed, each frame has the address of its own after it. */
typedef struct
{
  RsChainFrame frame;
  uint64_t code_address;
} RawFrame;

/* A frame that is just being linked in may point anywhere. False if the chain leads nowhere, or in a circle.
 */
static bool
copy_frames (Copier *self, RsChainHeader *header, uint64_t address)
{
  const RsChainRecipe *recipe = self->recipe;
  size_t size = at_most (recipe->frame_size, MAX_FRAME_SIZE);
  uint64_t bottom = get_state_word (self, recipe->bottom), checkpoint = 0;

  for (int i = 0; i < N_WINDOWS; i++)
    self->scratch->windows[i].address = self->scratch->windows[i].size = 0;
  while (address != 0 && address != bottom)
    {
      const uint8_t *bytes = peek_frame (self, address, size);
      RawFrame *raw;

      if (bytes == NULL || address == checkpoint)
        return false;
      /* Brent's method: any circle comes back to the frame at some power of two. */
      if ((header->n_frames & (header->n_frames - 1)) == 0)
        checkpoint = address;
      raw = header->n_frames < RS_CHAIN_MAX_FRAMES ? allocate (self, sizeof *raw) : NULL;
      header->is_cut = raw == NULL;
      if (header->is_cut)
        break;
      raw->frame = (RsChainFrame){ .address = address,
                                   .position = get_word (bytes, size, recipe->position),
                                   .variant = get_field (bytes, size, recipe->variant, sizeof (uint32_t)),
                                   .code = RS_CHAIN_NO_CODE,
                                   .kind = get_field (bytes, size, recipe->kind, 1) };
      raw->code_address = raw->frame.kind < recipe->first_codeless_kind
                              ? get_word (bytes, size, recipe->code) & ~(uint64_t) recipe->code_tag_bits
                              : 0;
      header->n_frames++;
      address = get_word (bytes, size, recipe->caller);
    }
  return true;
}

/* ---- Codes ---- */

/* Recursion lists a code once. Two that share a hash may be listed several times, which only takes room. */
static uint16_t
add_code (Copier *self, RsChainHeader *header, const RsChainCode *codes, uint64_t address)
{
  uint16_t *recent =
      &self->scratch->recent_codes[address * UINT64_C (0x9e3779b97f4a7c15) >> (64 - RECENT_CODE_BITS)];
  RsChainCode *code;

  if (*recent < header->n_codes && codes[*recent].address == address)
    return *recent;
  code = allocate (self, sizeof *code);
  if (code == NULL)
    return RS_CHAIN_NO_CODE;
  *code = (RsChainCode){ .address = address };
  return *recent = header->n_codes++;
}

static RsChainCode *
list_codes (Copier *self, RsChainHeader *header)
{
  RawFrame *raw = (RawFrame *) (header + 1);
  RsChainFrame *frames = (RsChainFrame *) (header + 1);
  RsChainCode *codes = (RsChainCode *) (raw + header->n_frames);

  for (uint32_t i = 0; i < header->n_frames; i++)
    {
      RawFrame frame = raw[i];

      if (frame.code_address != 0)
        frame.frame.code = add_code (self, header, codes, frame.code_address);
      __builtin_memcpy (&frames[i], &frame.frame, sizeof frames[i]);
    }
  rs_copy_unchecked (frames + header->n_frames, codes, header->n_codes * sizeof *codes);
  self->used -= header->n_frames * (sizeof *raw - sizeof *frames);
  return (RsChainCode *) (frames + header->n_frames);
}

/* The spans of a batch lie one after another, so one system call fills them all, unless one is unreadable. */
static void
read_batch (Copier *self)
{
  Scratch *scratch = self->scratch;

  for (unsigned i = 0; i < self->n_batched;)
    {
      size_t offset = scratch->spans[i]->offset;
      size_t n_read =
          rs_chain_read (self->thread, (struct iovec){ self->start + offset, self->used - offset },
                         scratch->sources + i, self->n_batched - i);

      for (; i < self->n_batched && n_read >= scratch->spans[i]->size; i++)
        n_read -= scratch->spans[i]->size;
      if (i < self->n_batched)
        scratch->spans[i++]->size = n_read;
    }
  self->n_batched = 0;
}

static void
add_to_batch (Copier *self, RsChainSpan *span, uint64_t address, size_t size)
{
  size = (size + 7) & ~(size_t) 7;
  if (address == 0 || allocate (self, size) == NULL)
    return;
  *span = (RsChainSpan){ self->used - size, size };
  self->scratch->sources[self->n_batched] = (struct iovec){ (void *) address, size };
  self->scratch->spans[self->n_batched++] = span;
  if (self->n_batched == BATCH_LENGTH)
    read_batch (self);
}

static uint64_t
get_part_address (const Copier *self, const RsChainCode *code, unsigned part)
{
  return get_word (self->start + code->object.offset, code->object.size, self->recipe->parts[part].pointer);
}

/* As neighbouring frames often do with the name of their file. */
static bool
shares_part (const Copier *self, const RsChainCode *codes, uint32_t i, unsigned part)
{
  return i > 0 && get_part_address (self, &codes[i], part) == get_part_address (self, &codes[i - 1], part);
}

static size_t
measure_part (const Copier *self, const RsChainPart *part, RsChainSpan span)
{
  const uint8_t *bytes = self->start + span.offset;
  uint64_t width = part->width;

  if (part->width_field != RS_CHAIN_ABSENT)
    width &= get_field (bytes, span.size, part->width_field, sizeof (uint32_t)) >> (part->width_shift % 32);
  return at_most (part->header_size
                      + at_most (get_word (bytes, span.size, part->length), MAX_PART_SIZE) * width,
                  MAX_PART_SIZE);
}

static void
copy_codes (Copier *self, RsChainCode *codes, uint32_t n_codes)
{
  const RsChainRecipe *recipe = self->recipe;
  unsigned n_parts = at_most (recipe->n_parts, RS_CHAIN_MAX_PARTS);

  for (uint32_t i = 0; i < n_codes; i++)
    add_to_batch (self, &codes[i].object, codes[i].address, at_most (recipe->code_size, MAX_CODE_SIZE));
  read_batch (self);

  for (uint32_t i = 0; i < n_codes; i++)
    for (unsigned part = 0; part < n_parts; part++)
      if (!shares_part (self, codes, i, part))
        add_to_batch (self, &codes[i].parts[part], get_part_address (self, &codes[i], part),
                      recipe->parts[part].usual_size);
  read_batch (self);

  for (uint32_t i = 0; i < n_codes; i++)
    for (unsigned part = 0; part < n_parts; part++)
      {
        RsChainSpan *span = &codes[i].parts[part];
        size_t size = measure_part (self, &recipe->parts[part], *span);

        if (span->size > 0 && size > span->size)
          add_to_batch (self, span, get_part_address (self, &codes[i], part), size);
      }
  read_batch (self);

  for (uint32_t i = 0; i < n_codes; i++)
    for (unsigned part = 0; part < n_parts; part++)
      if (shares_part (self, codes, i, part))
        codes[i].parts[part] = codes[i - 1].parts[part];
}

static size_t
copy_linked_frames (const RsChainRecipe *recipe, RsChainThread *thread, void *to)
{
  size_t room = rs_chain_get_room (thread), capacity = room - sizeof (Scratch);
  RsChainHeader *header = to;
  Copier self = { recipe, thread, to, sizeof *header, capacity, .scratch = (void *) (to + capacity) };
  uint64_t top = find_top_frame (&self);
  RsChainCode *codes;

  if (top == 0)
    return 0;
  *header = (RsChainHeader){ .state_address = thread->state_address };
  for (unsigned i = 0; i < at_most (recipe->n_probes, RS_CHAIN_MAX_PROBES); i++)
    if (i <= RS_CHAIN_GATE_PROBE || (uint32_t) header->probes[RS_CHAIN_GATE_PROBE] != 0)
      header->probes[i] = follow_path (&self, &recipe->probes[i]);

  if (!copy_frames (&self, header, top))
    return 0;
  codes = list_codes (&self, header);
  copy_codes (&self, codes, header->n_codes);
  if (self.is_full && room < RS_CHAIN_MAX_ROOM)
    thread->room = 2 * room;
  else if (self.used < room / 8 && room > RS_CHAIN_MIN_ROOM)
    thread->room = room / 2;
  return self.used;
}

size_t
rs_chain_copy (const RsChainRecipe *recipe, RsChainThread *thread, void *to)
{
  switch (recipe->site_language)
    {
    case RS_SITES_RUBY:
      return rs_ruby_copy (&recipe->ruby, thread, to);
    case RS_SITES_PHP:
      return rs_php_copy (&recipe->php, thread, to);
    case RS_SITES_PERL:
      return rs_perl_copy (&recipe->perl, thread, to);
    default:
      return copy_linked_frames (recipe, thread, to);
    }
}
