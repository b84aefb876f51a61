/* Copies the objects on V8's heap that name the JavaScript frames of a stack.
 *
 * The frames lie on the native stack, but point to objects that the garbage collector moves and frees. It
 * cannot do so while their thread is in the signal handler, blocked or stopped, so the copy is made then.
 * The program leaves out the names that it has copied before. Whatever looks like a frame is listed: the
 * collector knows from its walk which ones are real.
 *
 * The heap is read with rs_chain_read (), which cannot fault. Nothing is locked or allocated. */
#pragma once

#include "recorder/protocol/rs-chain-copy.h"

enum
{
  RS_V8_CHUNK_SIZE = 96,
  RS_V8_MAX_NAME_LENGTH = 1024,
  RS_V8_OBJECT_TAG = 1,

  /* The slots of a frame, in words below its frame pointer. */
  RS_V8_CONTEXT_SLOT = 1,
  RS_V8_FUNCTION_SLOT = 2,
  RS_V8_BYTECODE_SLOT = 4,
  RS_V8_OFFSET_SLOT = 5,

  /* Strings. Their types come first, and are made of these bits. */
  RS_V8_FIRST_NONSTRING_TYPE = 128,
  RS_V8_STRING_FORM = 7,
  RS_V8_SEQUENTIAL = 0,
  RS_V8_CONS = 1,
  RS_V8_EXTERNAL = 2,
  RS_V8_SLICED = 3,
  RS_V8_THIN = 5,
  RS_V8_ONE_BYTE = 8,
  RS_V8_UNCACHED = 16,
  RS_V8_STRING_LENGTH = 12,
  RS_V8_STRING_FIRST = 16, /* The characters, or the first field of the other forms. */
  RS_V8_STRING_SECOND = 24,

  RS_V8_SCOPE_FLAGS = 8,
  RS_V8_SCOPE_N_LOCALS = 24,
};

/* ---- The copy: this header, the frames from the innermost on, and the chunks ---- */

typedef struct
{
  RsChainHeader chain; /* Without frames. */
  uint32_t n_frames, n_chunks;
  uint64_t thread;       /* Tells the threads of a process apart, and with them its heaps. */
  uint64_t top_of_stack; /* The return address, if the innermost code has no frame. */
  uint64_t function;     /* Any that is certain to be one, or 0. */
} RsV8Header;

typedef struct
{
  uint64_t address; /* Its frame pointer. */
  uint64_t function;
  uint64_t bytecode, offset; /* Only frames that are not optimized have these. */
} RsV8Frame;

/* The start of an object has a tagged address. A map, or a later part of an object, has a plain one. */
typedef struct
{
  uint64_t address;
  uint64_t size;
  uint64_t words[RS_V8_CHUNK_SIZE / 8];
} RsV8Chunk;

static inline bool
rs_v8_is_object (uint64_t word)
{
  return word % 8 == RS_V8_OBJECT_TAG;
}

/* Where a function's ScopeInfo has its name, or 0. The name that V8 inferred for it is two words further. */
uint64_t rs_v8_find_name_field (const RsV8Recipe *recipe, uint64_t flags, uint64_t n_locals,
                                bool *out_has_inferred_name);

/* Like rs_chain_copy (). @stack is a copy of the memory from @stack_address on, and both are aligned to 8. */
size_t rs_v8_copy (const RsV8Recipe *recipe, RsChainThread *thread, const uint64_t *stack, size_t n_words,
                   uint64_t stack_address, uint64_t stack_pointer, void *to);
