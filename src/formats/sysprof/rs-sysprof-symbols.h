/* Names the addresses of a Sysprof capture from what it holds itself: the symbols that Sysprof appends, the
 * kernel's list, the names of generated code, and the mappings. */
#pragma once

#include "formats/io/rs-json.h"
#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

/* The most that a table of symbols may unpack to. */
#define RS_SYSPROF_MAX_SYMBOL_BYTES (256 << 20)

typedef struct RsSysprofSymbols RsSysprofSymbols;

RsSysprofSymbols *rs_sysprof_symbols_new (RsBuilder *builder);
void rs_sysprof_symbols_free (RsSysprofSymbols *self);

void rs_sysprof_symbols_add_fork (RsSysprofSymbols *self, guint32 pid, guint32 child);
/* Each takes the body of such a frame, which must outlive @self. */
void rs_sysprof_symbols_add_map (RsSysprofSymbols *self, guint32 pid, RsCursor *body);
void rs_sysprof_symbols_add_jit_map (RsSysprofSymbols *self, RsCursor *body);
void rs_sysprof_symbols_add_file_chunk (RsSysprofSymbols *self, RsCursor *body);
/* Call it once, when all has been added and before making stacks. */
void rs_sysprof_symbols_index (RsSysprofSymbols *self);

/* @addresses is a call chain as perf gives it: innermost first, with marks where the kernel's part begins and
 * ends. */
RsStackIndex rs_sysprof_symbols_make_stack (RsSysprofSymbols *self, guint32 pid, RsSlice addresses);

/* A text in a field of @size bytes, or in all that is left if that is less. */
static inline RsText
rs_sysprof_take_text (RsCursor *body, gsize size)
{
  RsSlice field = rs_cursor_take (body, MIN (size, body->slice.size - body->offset));

  return field.size > 0
             ? (RsText){ (const char *) field.data, strnlen ((const char *) field.data, field.size) }
             : (RsText){ "", 0 };
}

G_END_DECLS
