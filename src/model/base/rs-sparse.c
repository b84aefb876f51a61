#include "model/base/rs-sparse.h"

#include <sys/mman.h>
#include <unistd.h>

/* Below this, clearing recycled memory is quicker than faulting in fresh pages. */
#define MAPPED_SIZE (1024 * 1024)
#define HUGE_SIZE (2 * 1024 * 1024)
#define N_SPARES 8

typedef struct
{
  gsize size;
  gsize padding;
} Header;

G_LOCK_DEFINE_STATIC (spares);
static Header *spares[N_SPARES];
static guint next_spare;

static Header *
take_spare (gsize size)
{
  Header *header = NULL;

  G_LOCK (spares);
  for (guint i = 0; i < N_SPARES && header == NULL; i++)
    if (spares[i] != NULL && spares[i]->size == size)
      header = g_steal_pointer (&spares[i]);
  G_UNLOCK (spares);
  return header;
}

gpointer
rs_sparse_alloc (gsize n_items, gsize item_size)
{
  /* A pointer to no items would lie past its block, which leak checkers take for lost. */
  gsize size = sizeof (Header) + MAX (n_items, 1) * item_size;
  Header *header = take_spare (size);

  if (header == NULL)
    header = size < MAPPED_SIZE
                 ? g_malloc0 (size)
                 : mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (header == MAP_FAILED)
    g_error ("failed to allocate %" G_GSIZE_FORMAT " bytes", size);
  header->size = size;
  return header + 1;
}

void
rs_sparse_free (gpointer items)
{
  Header *header = (Header *) items - 1;

  if (header->size < MAPPED_SIZE)
    g_free (header);
  else
    munmap (header, header->size);
}

void
rs_sparse_recycle (gpointer items)
{
  Header *oldest;

  G_LOCK (spares);
  oldest = spares[next_spare];
  spares[next_spare] = (Header *) items - 1;
  next_spare = (next_spare + 1) % N_SPARES;
  G_UNLOCK (spares);
  if (oldest != NULL)
    rs_sparse_free (oldest + 1);
}

gpointer
rs_expect_dense (gpointer start, gsize size)
{
  gsize into_page = (guintptr) start % getpagesize ();

  if (size >= HUGE_SIZE)
    madvise ((char *) start - into_page, into_page + size, MADV_HUGEPAGE);
  return start;
}
