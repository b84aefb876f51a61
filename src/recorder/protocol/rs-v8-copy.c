#include "recorder/protocol/rs-v8-copy.h"

#include <stdatomic.h>
#include <sys/uio.h>

#define HASH_FACTOR UINT64_C (0x9e3779b97f4a7c15)

enum
{
  BATCH_LENGTH = 64,
  RECENT_BITS = 11,
  MAX_FRAME_SIZE = 8 << 20,
  MAX_ROUNDS = 32,
  NAMED_BITS = 13,
  SHARED_WORDS = 5, /* The pointers with which a SharedFunctionInfo starts. */

  /* Of a ScopeInfo. */
  MAX_INLINE_LOCAL_NAMES = 75,
  HAS_CLASS_VARIABLE = 1 << 10,
  HAS_NAME = 3 << 12,
  HAS_INFERRED_NAME = 1 << 14,
};

/* It lies at the end of the room, since the caller may have little stack. */
typedef struct
{
  struct iovec sources[BATCH_LENGTH];
  uint8_t bytes[BATCH_LENGTH][RS_V8_CHUNK_SIZE];
  uint16_t recent[1 << RECENT_BITS];
} Scratch;

typedef struct
{
  const RsV8Recipe *recipe;
  const RsChainThread *thread;
  Scratch *scratch;
  RsV8Chunk *chunks;
  uint32_t n_chunks, n_read, capacity;
  bool is_full;
  uint64_t function;
} Copier;

/* In the program: hashes of the functions whose names have been copied. */
static _Atomic uint32_t named[1 << NAMED_BITS];

uint64_t
rs_v8_find_name_field (const RsV8Recipe *recipe, uint64_t flags, uint64_t n_locals,
                       bool *out_has_inferred_name)
{
  flags >>= recipe->scope_flags_shift % 64;
  n_locals >>= 32;
  *out_has_inferred_name = (flags & HAS_INFERRED_NAME) != 0;
  if (!(flags & HAS_NAME))
    return 0;
  /* Each local has a name and a description. Many names are kept in one table instead. */
  return recipe->scope_locals
         + 8
               * ((n_locals < MAX_INLINE_LOCAL_NAMES ? n_locals : 1) + n_locals
                  + !!(flags & HAS_CLASS_VARIABLE));
}

/* Its bytes come with the next read. Two that share a hash may be listed several times, which only takes
 * room. */
static const RsV8Chunk *
add_chunk (Copier *self, uint64_t address)
{
  uint16_t *recent = &self->scratch->recent[address * HASH_FACTOR >> (64 - RECENT_BITS)];

  if (*recent < self->n_chunks && self->chunks[*recent].address == address)
    return &self->chunks[*recent];
  if (self->n_chunks == self->capacity)
    {
      self->is_full = true;
      return NULL;
    }
  *recent = self->n_chunks++;
  self->chunks[*recent].address = address;
  self->chunks[*recent].size = 0;
  return &self->chunks[*recent];
}

/* A read stops at the first page that cannot be read. */
static void
read_chunks (Copier *self)
{
  Scratch *scratch = self->scratch;

  while (self->n_read < self->n_chunks)
    {
      RsV8Chunk *chunks = &self->chunks[self->n_read];
      size_t n = 0, left;

      for (; n < BATCH_LENGTH && self->n_read + n < self->n_chunks; n++)
        scratch->sources[n] =
            (struct iovec){ (void *) (chunks[n].address & ~UINT64_C (7)), RS_V8_CHUNK_SIZE };
      left = rs_chain_read (self->thread, (struct iovec){ scratch->bytes, n * RS_V8_CHUNK_SIZE },
                            scratch->sources, n);
      for (size_t i = 0; i < n && (i == 0 || chunks[i - 1].size == RS_V8_CHUNK_SIZE); i++, self->n_read++)
        {
          chunks[i].size = left < RS_V8_CHUNK_SIZE ? left : RS_V8_CHUNK_SIZE;
          __builtin_memcpy (chunks[i].words, scratch->bytes[i], RS_V8_CHUNK_SIZE);
          left -= chunks[i].size;
        }
    }
}

/* For the few that are needed before the next round. */
static const RsV8Chunk *
read_chunk (Copier *self, uint64_t address)
{
  const RsV8Chunk *chunk = add_chunk (self, address);

  if (chunk != NULL && chunk >= self->chunks + self->n_read)
    read_chunks (self);
  return chunk;
}

/* 0 if it cannot be read. */
static uint64_t
get_word (Copier *self, const RsV8Chunk *chunk, uint64_t offset)
{
  if (offset >= RS_V8_CHUNK_SIZE)
    chunk = read_chunk (self, chunk->address - RS_V8_OBJECT_TAG + offset - offset % RS_V8_CHUNK_SIZE);
  offset %= RS_V8_CHUNK_SIZE;
  return chunk != NULL && offset + 8 <= chunk->size ? chunk->words[offset / 8] : 0;
}

static void
follow (Copier *self, const RsV8Chunk *object, uint64_t offset)
{
  uint64_t word = get_word (self, object, offset);

  if (rs_v8_is_object (word))
    add_chunk (self, word);
}

static void
follow_string (Copier *self, const RsV8Chunk *string, uint16_t type)
{
  uint64_t length = get_word (self, string, RS_V8_STRING_LENGTH - 4) >> 32;
  uint64_t size = RS_V8_STRING_FIRST + length * (type & RS_V8_ONE_BYTE ? 1 : 2);
  unsigned form = type & RS_V8_STRING_FORM;

  if (length > RS_V8_MAX_NAME_LENGTH)
    return;
  if (form == RS_V8_SEQUENTIAL)
    for (uint64_t offset = RS_V8_CHUNK_SIZE; offset < size; offset += RS_V8_CHUNK_SIZE)
      add_chunk (self, string->address - RS_V8_OBJECT_TAG + offset);
  if (form == RS_V8_CONS || form == RS_V8_THIN || form == RS_V8_SLICED)
    follow (self, string, RS_V8_STRING_FIRST);
  if (form == RS_V8_CONS)
    follow (self, string, RS_V8_STRING_SECOND);
}

static void
follow_scope (Copier *self, const RsV8Chunk *scope)
{
  bool has_inferred_name;
  uint64_t name = rs_v8_find_name_field (self->recipe, get_word (self, scope, RS_V8_SCOPE_FLAGS),
                                         get_word (self, scope, RS_V8_SCOPE_N_LOCALS), &has_inferred_name);

  if (name == 0)
    return;
  follow (self, scope, name);
  if (has_inferred_name)
    follow (self, scope, name + 16);
  /* Where the function starts in its script. */
  get_word (self, scope, name + 16 + (has_inferred_name ? 8 : 0));
}

/* Most of the work is for names, and the collector needs each once. If it has missed one that is left out
 * here, it reads that from the process. */
static bool
was_named (const Copier *self, const RsV8Chunk *shared)
{
  uint64_t hash = shared->address;
  _Atomic uint32_t *entry;

  for (int i = 0; i < SHARED_WORDS; i++)
    hash = (hash ^ shared->words[i]) * HASH_FACTOR;
  entry = &named[hash >> (64 - NAMED_BITS)];
  return self->thread->is_own
         && atomic_exchange_explicit (entry, (uint32_t) (hash >> 16), memory_order_relaxed)
                == (uint32_t) (hash >> 16);
}

static void
follow_object (Copier *self, const RsV8Chunk *object)
{
  const RsV8Recipe *recipe = self->recipe;
  uint64_t map = get_word (self, object, 0);
  const RsV8Chunk *description;
  uint16_t type;

  /* The garbage collector is at work, and has left the object's new address in place of its map. */
  if (map != 0 && map % 8 == 0)
    add_chunk (self, map + RS_V8_OBJECT_TAG);
  description = rs_v8_is_object (map) ? read_chunk (self, map - RS_V8_OBJECT_TAG) : NULL;
  if (description == NULL || description->size < RS_V8_CHUNK_SIZE / 2)
    return;
  type = get_word (self, description, recipe->map_type & ~7u) >> (8 * (recipe->map_type % 8));

  if (type < RS_V8_FIRST_NONSTRING_TYPE)
    follow_string (self, object, type);
  else if (type >= recipe->first_function_type && type <= recipe->last_function_type)
    {
      self->function = object->address;
      follow (self, object, recipe->function_shared);
    }
  else if (type == recipe->shared_type)
    {
      if (!was_named (self, object))
        follow (self, object, recipe->shared_scope);
      follow (self, object, recipe->shared_script);
    }
  else if (type == recipe->scope_type)
    follow_scope (self, object);
  else if (type == recipe->script_type)
    follow (self, object, recipe->script_name);
  else if (type == recipe->debug_info_type)
    follow (self, object, recipe->debug_info_script);
}

/* Breadth first, so that one system call reads many objects. */
static void
copy_objects (Copier *self)
{
  for (uint32_t round = 0, i = 0; round < MAX_ROUNDS && i < self->n_chunks; round++)
    {
      read_chunks (self);
      for (uint32_t end = self->n_chunks; i < end; i++)
        if (rs_v8_is_object (self->chunks[i].address))
          follow_object (self, &self->chunks[i]);
    }
}

/* A frame has its caller's frame pointer, and below that a context and a function. */
static uint32_t
list_frames (const uint64_t *stack, size_t n_words, uint64_t address, RsV8Frame *frames, uint32_t capacity)
{
  uint32_t n_frames = 0;

  for (size_t i = RS_V8_FUNCTION_SLOT; i < n_words && n_frames < capacity; i++)
    if (stack[i] - (address + 8 * i) - 1 < MAX_FRAME_SIZE && rs_v8_is_object (stack[i - RS_V8_CONTEXT_SLOT])
        && rs_v8_is_object (stack[i - RS_V8_FUNCTION_SLOT]))
      frames[n_frames++] = (RsV8Frame){ address + 8 * i, stack[i - RS_V8_FUNCTION_SLOT],
                                        i >= RS_V8_OFFSET_SLOT ? stack[i - RS_V8_BYTECODE_SLOT] : 0,
                                        i >= RS_V8_OFFSET_SLOT ? stack[i - RS_V8_OFFSET_SLOT] : 0 };
  return n_frames;
}

size_t
rs_v8_copy (const RsV8Recipe *recipe, RsChainThread *thread, const uint64_t *stack, size_t n_words,
            uint64_t stack_address, uint64_t stack_pointer, void *to)
{
  size_t room = rs_chain_get_room (thread), capacity = room - sizeof (Scratch) - sizeof (RsV8Header);
  size_t n_below = (stack_pointer - stack_address) / 8, used;
  RsV8Header *header = to;
  RsV8Frame *frames = (RsV8Frame *) (header + 1);
  Copier self = { recipe, thread, (Scratch *) ((uint8_t *) frames + capacity) };
  uint32_t max_frames = capacity / 2 / sizeof *frames, n_frames;

  /* What lies below the stack pointer is left over from earlier calls. */
  n_below = n_below < n_words ? n_below : 0;
  n_frames =
      list_frames (stack + n_below, n_words - n_below, stack_address + 8 * n_below, frames, max_frames);
  if (n_frames == 0)
    return 0;

  self.is_full = n_frames == max_frames;
  self.chunks = (RsV8Chunk *) (frames + n_frames);
  self.capacity = (capacity - n_frames * sizeof *frames) / sizeof (RsV8Chunk);
  for (uint32_t i = 0; i < n_frames; i++)
    add_chunk (&self, frames[i].function);
  copy_objects (&self);
  *header = (RsV8Header){ .n_frames = n_frames,
                          .n_chunks = self.n_chunks,
                          .thread = thread->tid,
                          .top_of_stack = stack[n_below],
                          .function = self.function };

  used = (uint8_t *) (self.chunks + self.n_chunks) - (uint8_t *) to;
  /* This copy will be thrown away, or lacks some. */
  for (size_t i = 0; self.is_full && thread->is_own && i < 1 << NAMED_BITS; i++)
    atomic_store_explicit (&named[i], 0, memory_order_relaxed);
  if (self.is_full && room < RS_CHAIN_MAX_ROOM)
    thread->room = 2 * room;
  else if (used < room / 8 && room > RS_CHAIN_MIN_ROOM)
    thread->room = room / 2;
  return used;
}
