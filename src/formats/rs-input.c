#include "formats/rs-input.h"

gboolean
rs_input_poll (RsInput *input, gsize offset, GError **error)
{
  if (input->options.progress != NULL && offset > input->reported)
    {
      double share = (double) offset / input->size;

      input->reported = offset;
      input->options.progress (input->progress_from + share * (1 - input->progress_from),
                               input->options.user_data);
    }
  return !g_cancellable_set_error_if_cancelled (input->options.cancellable, error);
}
