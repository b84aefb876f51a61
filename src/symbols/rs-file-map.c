#include "symbols/rs-file-map.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The signal handler walks this list without a lock, so a node is never freed, only used again. */
typedef struct Region
{
  struct Region *next;
  guint8 *start; /* NULL when the node is free. */
  gsize size;
} Region;

static Region *regions;
static GMutex regions_lock;
static struct sigaction earlier_action;
static gsize page_size;

static void
replace_lost_page (int number, siginfo_t *info, void *context)
{
  guint8 *page = (guint8 *) info->si_addr - (gsize) info->si_addr % page_size;
  int saved_errno = errno;
  gboolean replaced = FALSE;

  for (Region *region = g_atomic_pointer_get (&regions); region != NULL && !replaced; region = region->next)
    {
      const guint8 *start = g_atomic_pointer_get (&region->start);

      if (start != NULL && page >= start && page < start + region->size)
        replaced =
            mmap (page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
            != MAP_FAILED;
    }
  if (!replaced)
    {
      sigaction (SIGBUS, &earlier_action, NULL);
      raise (SIGBUS);
    }
  errno = saved_errno;
}

static Region *
guard_region (guint8 *start, gsize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&regions_lock);
  Region *region = regions;

  if (regions == NULL)
    {
      page_size = sysconf (_SC_PAGESIZE);
      sigaction (SIGBUS, &(struct sigaction){ .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO },
                 &earlier_action);
    }
  while (region != NULL && g_atomic_pointer_get (&region->start) != NULL)
    region = region->next;
  if (region == NULL)
    {
      region = g_new0 (Region, 1);
      region->next = regions;
      g_atomic_pointer_set (&regions, region);
    }
  region->size = size;
  g_atomic_pointer_set (&region->start, start);
  return region;
}

static void
stop_guarding (gpointer region)
{
  g_atomic_pointer_set (&((Region *) region)->start, NULL);
}

static void
unmap_region (gpointer data)
{
  Region *region = data;
  guint8 *start = region->start;
  gsize size = region->size;

  stop_guarding (region);
  munmap (start, size);
}

GBytes *
rs_guard_mapping (void *start, gsize size)
{
  return g_bytes_new_with_free_func (start, size, stop_guarding, guard_region (start, size));
}

GBytes *
rs_map_file (int fd)
{
  struct stat status;
  guint8 *start;

  if (fstat (fd, &status) != 0 || !S_ISREG (status.st_mode))
    return NULL;
  start = mmap (NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
  if (start == MAP_FAILED)
    return NULL;
  return g_bytes_new_with_free_func (start, status.st_size, unmap_region,
                                     guard_region (start, status.st_size));
}

int
rs_open_regular_file (const char *path)
{
  struct stat status;

  /* Merely opening a device can have effects. */
  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode))
    return -1;
  return open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
