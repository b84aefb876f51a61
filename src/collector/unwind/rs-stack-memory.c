#include "collector/unwind/rs-stack-memory.h"

gboolean
rs_stack_memory_seek (RsStackMemory *self, guint64 address)
{
  const RsUnwindInput *input = self->input;
  /* A window is a page, so that it is readable as a whole or not at all. */
  guint64 start = address % sizeof (guint64) == 0 ? address - address % RS_STACK_WINDOW_SIZE : address;

  for (guint i = 0; i < input->n_areas; i++)
    if (rs_stack_area_has_word (&input->areas[i], address))
      {
        self->area = input->areas[i];
        return TRUE;
      }
  if (input->read == NULL)
    return FALSE;
  self->area = (RsStackArea){ start, self->window,
                              input->read (start, self->window, sizeof self->window, input->user_data) };
  return rs_stack_area_has_word (&self->area, address);
}
