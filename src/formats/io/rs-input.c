#include "formats/io/rs-input.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formats/io/rs-unpacking.h"

/* The kernel brings a page back if a reader returns to it. The page with the final NUL is never among these.
 */
static void
release_pages (const char *from, const char *to)
{
  gsize page_size = getpagesize ();

  from -= (guintptr) from % page_size;
  to -= (guintptr) to % page_size;
  madvise ((char *) from, to - from, MADV_DONTNEED);
}

gboolean
rs_input_poll (RsInput *input, gsize offset, GError **error)
{
  if (input->unpacking != NULL && !rs_unpacking_await (input->unpacking, input, offset, error))
    return FALSE;
  offset = MIN (offset, input->size);
  if (input->mapped && offset > input->polled)
    release_pages (input->data + input->polled, input->data + offset);
  input->polled = offset;
  if (input->options.progress != NULL && offset > input->reported)
    {
      double share = input->unpacking != NULL ? rs_unpacking_get_share (input->unpacking, offset)
                                              : (double) offset / input->size;

      input->reported = offset;
      input->options.progress (input->progress_from + share * (1 - input->progress_from),
                               input->options.user_data);
    }
  return !g_cancellable_set_error_if_cancelled (input->options.cancellable, error);
}

void
rs_input_discard (RsInput *input, const char *from, const char *to)
{
  if (input->unpacking != NULL)
    rs_unpacking_discard (input->unpacking, from - input->data, to - input->data);
}
