#include "collector/unwind/rs-stack-memory.h"

#define LEAST_WINDOW_SIZE 4096

/* A walk that goes straight on from one window is in a deep stack, so the next is larger. A read stops at the
 * first page that is not there. */
static void
read_window (RsStackMemory *self, guint64 address)
{
  const RsUnwindInput *input = self->input;
  guint64 start = address % sizeof (guint64) == 0 ? address - address % LEAST_WINDOW_SIZE : address;
  gboolean goes_on = self->area.bytes == self->window && start == self->area.address + self->area.length;
  gsize size =
      goes_on ? CLAMP (2 * self->area.length, LEAST_WINDOW_SIZE, sizeof self->window) : LEAST_WINDOW_SIZE;

  self->area =
      (RsStackArea){ start, self->window, input->read (start, self->window, size, input->user_data) };
}

gboolean
rs_stack_memory_seek (RsStackMemory *self, guint64 address)
{
  const RsUnwindInput *input = self->input;

  for (guint i = 0; i < input->n_areas; i++)
    if (rs_stack_area_has_word (&input->areas[i], address))
      {
        self->area = input->areas[i];
        return TRUE;
      }
  if (input->read == NULL)
    return FALSE;
  read_window (self, address);
  return rs_stack_area_has_word (&self->area, address);
}
