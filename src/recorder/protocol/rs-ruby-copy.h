/* Copies the frames of Ruby's current fiber. The names in the comments are those in its vm_core.h. */
#pragma once

#include "recorder/protocol/rs-site-copy.h"

enum
{
  /* The flags that every object begins with. */
  RS_RUBY_TYPE_MASK = 0x1f,
  RS_RUBY_STRING = 5,
  RS_RUBY_ARRAY = 7,
  RS_RUBY_STRING_IS_OUTSIDE = 0x2000,
  RS_RUBY_ARRAY_IS_EMBEDDED = 0x2000,

  RS_RUBY_OBJECT_SIZE = 40,
  RS_RUBY_LENGTH = 16,
  RS_RUBY_STRING_POINTER = 24,
  RS_RUBY_ARRAY_POINTER = 32,

  RS_RUBY_THREAD_RACTOR = 24,
};

/* The probes of a copy, whose state is the rb_execution_context_t. */
enum
{
  RS_RUBY_IS_COLLECTING, /* This thread is. */
  RS_RUBY_N_COLLECTIONS,
  RS_RUBY_LOCK_CONDITION, /* A wait on the condition at this address is, or just was, for the lock. */
};

/* Where the bytes of the String @object are. False for any other object. */
bool rs_ruby_locate_text (const RsRubyRecipe *recipe, RsFetched object, uint64_t *out_address,
                          uint64_t *out_length);
/* The same for the elements of an Array. */
bool rs_ruby_locate_elements (RsFetched object, uint64_t *out_address, uint64_t *out_length);

/* Like rs_chain_copy (). */
size_t rs_ruby_copy (const RsRubyRecipe *recipe, RsChainThread *thread, void *to);
