/* The memory that one walk may read: the sample's copies, then the process itself. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

#define RS_STACK_WINDOW_SIZE (64 << 10)

typedef struct
{
  const RsUnwindInput *input;
  RsStackArea area; /* The one that served last. */
  guint8 window[RS_STACK_WINDOW_SIZE];
} RsStackMemory;

static inline void
rs_stack_memory_reset (RsStackMemory *self, const RsUnwindInput *input)
{
  self->input = input;
  self->area = (RsStackArea){ 0 };
}

static inline gboolean
rs_stack_area_has_word (const RsStackArea *area, guint64 address)
{
  return area->length >= sizeof (guint64) && address - area->address <= area->length - sizeof (guint64);
}

/* Makes the area one that has the word at @address. */
gboolean rs_stack_memory_seek (RsStackMemory *self, guint64 address);

static inline gboolean
rs_stack_memory_read (RsStackMemory *self, guint64 address, guint64 *out_value)
{
  if (G_UNLIKELY (!rs_stack_area_has_word (&self->area, address)) && !rs_stack_memory_seek (self, address))
    return FALSE;
  memcpy (out_value, self->area.bytes + (address - self->area.address), sizeof *out_value);
  return TRUE;
}

G_END_DECLS
