#include "symbols/rs-moved-text.h"

#include <sys/uio.h>
#include <unistd.h>

#define COMPARED_SIZE 4096

/* Call tracing and breakpoints change a few bytes. */
static gboolean
is_nearly_equal (const guint8 *a, const guint8 *b, gsize size)
{
  gsize n_different = 0;

  for (gsize i = 0; i < size; i++)
    n_different += a[i] != b[i];
  return n_different <= size / 4;
}

static gboolean
is_copy_of_segment (pid_t pid, guint64 start, guint64 end, const RsElf *elf, const Elf64_Phdr *segment,
                    guint64 bias)
{
  guint64 segment_start = bias + segment->p_vaddr, segment_end = segment_start + segment->p_filesz;
  guint64 first = MAX (start, segment_start), last = MIN (end, segment_end), page_size = getpagesize ();
  RsSlice original;
  guint8 copy[COMPARED_SIZE];
  gssize size;

  if (first >= last)
    return FALSE;
  original = rs_slice_cut (rs_elf_get_loaded (elf, first - bias), 0, MIN (last - first, sizeof copy));
  size = process_vm_readv (pid, &(struct iovec){ copy, original.size }, 1,
                           &(struct iovec){ (void *) first, original.size }, 1, 0);
  if (size > 0)
    return is_nearly_equal (copy, original.data, size);
  /* The process has ended, or may not be read. Nothing else would be mapped wholly within the segment. */
  return first - start < page_size && end - last < page_size;
}

gboolean
rs_is_moved_text (pid_t pid, guint64 start, guint64 end, const RsElf *elf, guint64 bias)
{
  for (gsize i = 0; i < elf->n_segments; i++)
    if (elf->segments[i].p_type == PT_LOAD && (elf->segments[i].p_flags & PF_X)
        && is_copy_of_segment (pid, start, end, elf, &elf->segments[i], bias))
      return TRUE;
  return FALSE;
}
