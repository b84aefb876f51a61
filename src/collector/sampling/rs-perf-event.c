#include "collector/sampling/rs-perf-event.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/arch/rs-perf-registers.h"
#include "collector/host/rs-descriptors.h"
#include "collector/host/rs-proc.h"
#include "recorder/protocol/rs-protocol.h"

/* A record's size is 16 bits wide; the kernel trims the stack to fit. */
#define MAX_STACK_BYTES 65528
#define MAX_RECORD_BYTES 65536
#define MIN_BUFFER_BYTES (256 << 10)
#define MIN_CAPACITY 8

struct RsPerfEvent
{
  int fd;
  gboolean sees_kernel;
  gboolean announces_samples;
  struct perf_event_mmap_page *page; /* NULL if it signals. */
  const guint8 *data;
  gsize data_size;
  guint stack_bytes;
  guint64 position;
  guint64 *joined; /* For a record that wraps around. */
};

static struct perf_event_attr
describe_event (gint64 period_ns)
{
  return (struct perf_event_attr){
    .type = PERF_TYPE_SOFTWARE,
    .size = sizeof (struct perf_event_attr),
    .config = PERF_COUNT_SW_TASK_CLOCK,
    .sample_period = period_ns,
    .disabled = 1,
    .exclude_kernel = 1,
    .exclude_hv = 1,
  };
}

static int
open_event (struct perf_event_attr *description, pid_t tid)
{
  int fd = syscall (SYS_perf_event_open, description, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

  if (fd < 0 || rs_can_keep_descriptor (fd))
    return fd;
  close (fd);
  errno = EMFILE;
  return -1;
}

gboolean
rs_perf_events_are_allowed (void)
{
  struct perf_event_attr description = describe_event (RS_NS_PER_S);
  int fd = open_event (&description, 0);

  return fd >= 0 && close (fd) == 0;
}

static RsPerfEvent *
start (const RsPerfEvent *event)
{
  ioctl (event->fd, PERF_EVENT_IOC_ENABLE, 0);
  return g_memdup2 (event, sizeof *event);
}

static gboolean
signal_samples (int fd, pid_t tid, int number)
{
  return fcntl (fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid }) == 0
         && fcntl (fd, F_SETSIG, number) == 0 && fcntl (fd, F_SETFL, O_ASYNC) == 0;
}

RsPerfEvent *
rs_perf_event_new_signalling (pid_t tid, gint64 period_ns)
{
  struct perf_event_attr description = describe_event (period_ns);
  int fd;

  description.remove_on_exec = 1;
  fd = open_event (&description, tid);
  if (fd < 0)
    return NULL;
  if (signal_samples (fd, tid, RS_SAMPLE_SIGNAL))
    return start (&(RsPerfEvent){ .fd = fd });
  close (fd);
  return NULL;
}

static gboolean
open_buffered (RsPerfEvent *self, pid_t tid, gint64 period_ns)
{
  struct perf_event_attr description = describe_event (period_ns);

  description.sample_type =
      PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  for (guint i = 0; i < G_N_ELEMENTS (rs_perf_registers); i++)
    description.sample_regs_user |= G_GUINT64_CONSTANT (1) << rs_perf_registers[i].perf;
  description.sample_stack_user = self->stack_bytes;
  description.exclude_callchain_user = 1;
  description.mmap = description.mmap2 = description.sample_id_all = description.use_clockid = 1;
  description.clockid = CLOCK_MONOTONIC;

  description.exclude_kernel = 0;
  self->fd = open_event (&description, tid);
  self->sees_kernel = self->fd >= 0;
  if (self->fd < 0 && (errno == EACCES || errno == EPERM))
    {
      description.exclude_kernel = description.exclude_callchain_kernel = 1;
      self->fd = open_event (&description, tid);
    }
  return self->fd >= 0;
}

RsPerfEvent *
rs_perf_event_new_buffered (pid_t tid, gint64 period_ns, gsize buffer_bytes)
{
  gsize page_size = sysconf (_SC_PAGESIZE);

  for (gsize size = buffer_bytes; size >= MIN_BUFFER_BYTES; size /= 2)
    {
      RsPerfEvent event = { .data_size = size, .stack_bytes = MIN (size / MIN_CAPACITY, MAX_STACK_BYTES) };

      if (!open_buffered (&event, tid, period_ns))
        return NULL;
      event.page = mmap (NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, event.fd, 0);
      if (event.page != MAP_FAILED)
        {
          event.data = (const guint8 *) event.page + page_size;
          return start (&event);
        }
      close (event.fd);
    }
  errno = ENOMEM;
  return NULL;
}

void
rs_perf_event_free (RsPerfEvent *self)
{
  if (self->page != NULL)
    munmap (self->page, self->data + self->data_size - (const guint8 *) self->page);
  close (self->fd);
  g_free (self->joined);
  g_free (self);
}

void
rs_perf_event_announce_samples (RsPerfEvent *self)
{
  if (!self->announces_samples)
    self->announces_samples = signal_samples (self->fd, gettid (), SIGCHLD);
}

void
rs_perf_event_set_period (RsPerfEvent *self, gint64 period_ns)
{
  ioctl (self->fd, PERF_EVENT_IOC_PERIOD, &period_ns);
}

guint
rs_perf_event_get_capacity (const RsPerfEvent *self)
{
  return self->data_size / self->stack_bytes;
}

gboolean
rs_perf_event_sees_kernel (const RsPerfEvent *self)
{
  return self->sees_kernel;
}

static gboolean
parse_sample (const guint64 *word, RsPerfRecord *record)
{
  guint64 n_frames, stack_size;

  record->time_ns = (gint64) *word++;
  n_frames = *word++;
  record->kernel_frames = word;
  word += n_frames;
  while (record->kernel_frames < word && *record->kernel_frames >= (guint64) PERF_CONTEXT_MAX)
    record->kernel_frames++;
  record->n_kernel_frames = word - record->kernel_frames;

  if (*word++ != PERF_SAMPLE_REGS_ABI_64)
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (rs_perf_registers); i++)
    rs_registers_set (&record->registers, rs_perf_registers[i].ours, *word++);
  stack_size = *word++;
  record->stack = (RsStackArea){ record->registers.value[RS_REGISTER_SP], (const guint8 *) word,
                                 stack_size > 0 ? word[stack_size / sizeof *word] : 0 };
  return TRUE;
}

static void
parse_mapping (const struct perf_event_header *header, RsPerfRecord *record)
{
  const struct
  {
    guint32 pid, tid;
    guint64 address, length, file_offset;
    guint32 major, minor;
    guint64 inode, inode_generation;
    guint32 protection, flags;
    char path[];
  } *body = (gconstpointer) (header + 1);

  record->mapping = (RsMapping){ body->address, body->address + body->length, body->file_offset, body->inode,
                                 g_str_has_prefix (body->path, "//") ? NULL : body->path };
  memcpy (&record->time_ns, (const guint8 *) header + header->size - sizeof (gint64), sizeof (gint64));
}

static const struct perf_event_header *
next_header (RsPerfEvent *self)
{
  gsize offset = self->position % self->data_size, before_end = self->data_size - offset;
  const struct perf_event_header *header = (gconstpointer) (self->data + offset);

  __atomic_store_n (&self->page->data_tail, self->position, __ATOMIC_RELEASE);
  if (self->position == __atomic_load_n (&self->page->data_head, __ATOMIC_ACQUIRE))
    return NULL;
  self->position += header->size;
  if (header->size <= before_end)
    return header;

  if (self->joined == NULL)
    self->joined = g_malloc (MAX_RECORD_BYTES);
  memcpy (mempcpy (self->joined, header, before_end), self->data, header->size - before_end);
  return (gconstpointer) self->joined;
}

gboolean
rs_perf_event_next (RsPerfEvent *self, RsPerfRecord *out_record)
{
  const struct perf_event_header *header;

  while (self->page != NULL && (header = next_header (self)) != NULL)
    {
      const guint64 *words = (gconstpointer) (header + 1);

      *out_record = (RsPerfRecord){ .type = RS_PERF_SAMPLE };
      if (header->type == PERF_RECORD_SAMPLE && parse_sample (words, out_record))
        return TRUE;
      if (header->type == PERF_RECORD_MMAP2)
        {
          out_record->type = RS_PERF_MAPPING;
          parse_mapping (header, out_record);
          return TRUE;
        }
      if (header->type == PERF_RECORD_LOST)
        {
          *out_record = (RsPerfRecord){ .type = RS_PERF_LOSS, .n_lost = words[1] };
          return TRUE;
        }
    }
  return FALSE;
}
