/* The scripts and functions of one process that have been met. They are known by the numbers that V8 gave
 * them, which it never reuses as it does addresses. */
#pragma once

#include "collector/runtimes/v8/rs-v8-heap.h"

G_BEGIN_DECLS

typedef struct RsV8Script RsV8Script;

typedef struct
{
  RsV8Script *script;
  char *name;
  const char *file;
  guint32 line, column;
  gint64 positions_read_ns;
  GArray *positions; /* Of its bytecode, for rs-v8-code.c to fill. */
} RsV8Function;

typedef struct
{
  GHashTable *scripts;
  RsV8Heap process;
  guint64 thread; /* The one whose heap is being read. */
} RsV8Functions;

void rs_v8_functions_init (RsV8Functions *self, const RsV8Heap *process);
void rs_v8_functions_clear (RsV8Functions *self);
/* The function that a SharedFunctionInfo describes. NULL if it is built in, or cannot be read for certain. */
RsV8Function *rs_v8_functions_find (RsV8Functions *self, const RsV8Heap *heap, guint64 shared);

/* The line of a position in its script, or 0. */
guint32 rs_v8_function_find_line (const RsV8Function *self, gint32 position);

G_END_DECLS
