/* Reads what no copy holds from the running process: the names of symbols, and its threads. */
#pragma once

#include "collector/runtimes/ruby/rs-ruby-layout.h"

G_BEGIN_DECLS

typedef struct
{
  const RsRubyLayout *layout;
  pid_t tid; /* Any thread of the process. */
} RsRubyMemory;

/* The address of the variable that holds the table of symbols, among the initialised data of @elf; or 0. */
guint64 rs_ruby_find_symbols (const RsRubyMemory *self, const RsElf *elf, guint64 bias);
/* A symbol that has named a method is never freed. NULL if it cannot be read. */
char *rs_ruby_dup_symbol_name (const RsRubyMemory *self, guint64 symbols, guint64 symbol);

/* These take the execution context, from a copy's header. */
char *rs_ruby_dup_thread_name (const RsRubyMemory *self, guint64 context);
/* The thread that has the lock which this one needs, in the process's own pid namespace; or 0. */
pid_t rs_ruby_find_lock_holder (const RsRubyMemory *self, guint64 context);

G_END_DECLS
