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
  gboolean has_periods;
  struct perf_event_mmap_page *page; /* NULL if it has no buffer of its own. */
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
open_event (struct perf_event_attr *description, pid_t tid, int cpu)
{
  int fd = syscall (SYS_perf_event_open, description, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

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
  int fd = open_event (&description, 0, -1);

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
  fd = open_event (&description, tid, -1);
  if (fd < 0)
    return NULL;
  if (signal_samples (fd, tid, RS_SAMPLE_SIGNAL))
    return start (&(RsPerfEvent){ .fd = fd });
  close (fd);
  return NULL;
}

static gboolean
open_buffered (RsPerfEvent *self, struct perf_event_attr description, pid_t tid, int cpu)
{
  description.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN
                             | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  for (guint i = 0; i < G_N_ELEMENTS (rs_perf_registers); i++)
    description.sample_regs_user |= G_GUINT64_CONSTANT (1) << rs_perf_registers[i].perf;
  description.sample_stack_user = self->stack_bytes;
  description.exclude_callchain_user = description.use_clockid = 1;
  description.clockid = CLOCK_MONOTONIC;
  self->has_periods = (description.sample_type & PERF_SAMPLE_PERIOD) != 0;

  description.exclude_kernel = 0;
  self->fd = open_event (&description, tid, cpu);
  self->sees_kernel = self->fd >= 0;
  if (self->fd < 0 && (errno == EACCES || errno == EPERM))
    {
      description.exclude_kernel = description.exclude_callchain_kernel = 1;
      self->fd = open_event (&description, tid, cpu);
    }
  return self->fd >= 0;
}

static RsPerfEvent *
open_with_buffer (struct perf_event_attr description, pid_t tid, int cpu, gsize buffer_bytes)
{
  gsize page_size = sysconf (_SC_PAGESIZE);

  for (gsize size = buffer_bytes; size >= MIN_BUFFER_BYTES; size /= 2)
    {
      RsPerfEvent event = { .data_size = size, .stack_bytes = MIN (size / MIN_CAPACITY, MAX_STACK_BYTES) };

      description.wakeup_watermark = description.watermark ? size / 4 : 0;
      if (!open_buffered (&event, description, tid, cpu))
        return NULL;
      event.page = mmap (NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, event.fd, 0);
      if (event.page != MAP_FAILED)
        {
          event.data = (const guint8 *) event.page + page_size;
          return description.enable_on_exec ? g_memdup2 (&event, sizeof event) : start (&event);
        }
      close (event.fd);
    }
  errno = ENOMEM;
  return NULL;
}

RsPerfEvent *
rs_perf_event_new_buffered (pid_t tid, gint64 period_ns, gsize buffer_bytes)
{
  struct perf_event_attr description = describe_event (period_ns);

  description.mmap = description.mmap2 = description.sample_id_all = 1;
  return open_with_buffer (description, tid, -1, buffer_bytes);
}

/* The kernel lowers its limit by itself where samples are slow, as in a virtual machine. */
static guint64
limit_rate (guint64 rate)
{
  g_autofree char *text = NULL;
  guint64 most = g_file_get_contents ("/proc/sys/kernel/perf_event_max_sample_rate", &text, NULL, NULL)
                     ? g_ascii_strtoull (text, NULL, 10)
                     : rate;

  return MIN (rate, most);
}

static struct perf_event_attr
describe_inherited (const RsInheritedEvent *wanted)
{
  static const guint64 configs[RS_N_EVENT_KINDS] = {
    [RS_EVENT_PAGE_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS,
    [RS_EVENT_MINOR_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
    [RS_EVENT_MAJOR_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
    [RS_EVENT_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
    [RS_EVENT_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
    [RS_EVENT_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
    [RS_EVENT_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES,
  };

  return (struct perf_event_attr){
    .type = rs_event_needs_counter (wanted->kind) ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
    .size = sizeof (struct perf_event_attr),
    .config = configs[wanted->kind],
    .sample_freq = limit_rate (wanted->rate),
    .sample_type = PERF_SAMPLE_PERIOD,
    .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
    .disabled = 1,
    .inherit = 1,
    .exclude_hv = 1,
    .freq = 1,
    .enable_on_exec = wanted->tid == 0,
    .watermark = 1,
    .exclude_guest = 1,
  };
}

RsPerfEvent *
rs_perf_event_new_inherited (const RsInheritedEvent *wanted, gsize buffer_bytes)
{
  return open_with_buffer (describe_inherited (wanted), wanted->tid, wanted->cpu, buffer_bytes);
}

RsPerfEvent *
rs_perf_event_new_beside (const RsInheritedEvent *wanted, const RsPerfEvent *first)
{
  RsPerfEvent event = { .stack_bytes = first->stack_bytes };

  if (!open_buffered (&event, describe_inherited (wanted), wanted->tid, wanted->cpu))
    return NULL;
  ioctl (event.fd, PERF_EVENT_IOC_SET_OUTPUT, first->fd);
  return start (&event);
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

int
rs_perf_event_get_fd (const RsPerfEvent *self)
{
  return self->fd;
}

RsPerfCount
rs_perf_event_read_count (const RsPerfEvent *self)
{
  RsPerfCount count;

  return read (self->fd, &count, sizeof count) == sizeof count ? count : (RsPerfCount){ 0 };
}

static gboolean
parse_sample (const RsPerfEvent *self, const guint64 *word, RsPerfRecord *record)
{
  guint64 n_frames, stack_size;

  memcpy (&record->tid, (const guint8 *) word++ + sizeof (pid_t), sizeof (pid_t));
  record->time_ns = (gint64) *word++;
  record->period = self->has_periods ? *word++ : 0;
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
      if (header->type == PERF_RECORD_SAMPLE && parse_sample (self, words, out_record))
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
