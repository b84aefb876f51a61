#include "collector/sampling/rs-ptrace-sampler.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "collector/host/rs-proc.h"
#include "recorder/protocol/rs-protocol.h"

/* The kernel's own error numbers, which only a tracer sees. With NO_HANDLER it restarts the call unless a
 * signal handler runs, and then returns EINTR. */
enum
{
  RESTART_FIRST = 512,
  RESTART_NO_HANDLER = 514,
  RESTART_LAST = 516,
};

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define SYSCALL_INSTRUCTION_BYTES 2
/* No single call moves more. */
#define MAX_TRANSFER_BYTES 0x7ffff000

typedef struct user_regs_struct Registers;

typedef struct
{
  pid_t tid;
  gboolean completing;
  gboolean in_call;
  Registers result; /* As the cut call left them, with all bytes so far in rax. */
} Tracee;

struct RsPtraceSampler
{
  GHashTable *tracees;
  RsStopFunc on_stop;
  gpointer user_data;
  gboolean hurried;
};

RsPtraceSampler *
rs_ptrace_sampler_new (RsStopFunc on_stop, gpointer user_data)
{
  RsPtraceSampler tracer = { g_hash_table_new_full (NULL, NULL, NULL, g_free), on_stop, user_data };

  return g_memdup2 (&tracer, sizeof tracer);
}

void
rs_ptrace_sampler_free (RsPtraceSampler *self)
{
  g_hash_table_unref (self->tracees);
  g_free (self);
}

gboolean
rs_ptrace_sampler_interrupt (RsPtraceSampler *self, pid_t tid)
{
  if (ptrace (PTRACE_SEIZE, tid, NULL, (long) PTRACE_O_TRACESYSGOOD) != 0)
    return FALSE;
  ptrace (PTRACE_INTERRUPT, tid, NULL, NULL);
  g_hash_table_insert (self->tracees, GINT_TO_POINTER (tid), g_memdup2 (&(Tracee){ tid }, sizeof (Tracee)));
  return TRUE;
}

gboolean
rs_ptrace_sampler_holds (const RsPtraceSampler *self, pid_t tid)
{
  return g_hash_table_contains (self->tracees, GINT_TO_POINTER (tid));
}

guint
rs_ptrace_sampler_count_pending (const RsPtraceSampler *self)
{
  GHashTableIter iter;
  const Tracee *tracee;
  guint count = 0;

  g_hash_table_iter_init (&iter, self->tracees);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &tracee))
    count += !tracee->completing;
  return count;
}

guint
rs_ptrace_sampler_count_held (const RsPtraceSampler *self)
{
  return g_hash_table_size (self->tracees);
}

static void
let_go (RsPtraceSampler *self, pid_t tid, int signal)
{
  ptrace (PTRACE_DETACH, tid, NULL, (long) signal);
  g_hash_table_remove (self->tracees, GINT_TO_POINTER (tid));
}

static gboolean
will_restart (const Registers *registers)
{
  return (gint64) registers->orig_rax >= 0 && -registers->rax >= RESTART_FIRST
         && -registers->rax <= RESTART_LAST;
}

/* ---- Transfers that the stop cut short ---- */

/* Elsewhere a short read is nothing unusual, and reading on could block. */
static gboolean
always_reads_fully (pid_t tid, int fd)
{
  static const char *const devices[] = { "/dev/zero", "/dev/urandom", "/dev/random", "/dev/full", NULL };
  g_autofree char *name = g_strdup_printf ("fd/%d", fd);
  g_autofree char *path = rs_proc_read_link (tid, name);

  return path != NULL && g_strv_contains (devices, path);
}

static struct iovec
find_rest (pid_t tid, guint64 vectors, guint64 n_vectors, guint64 n_done)
{
  struct iovec list[IOV_MAX];
  gsize n_read =
      rs_proc_read_memory (vectors, list, MIN (n_vectors, IOV_MAX) * sizeof *list, GINT_TO_POINTER (tid));

  for (gsize i = 0; i < n_read / sizeof *list; n_done -= list[i++].iov_len)
    if (n_done < list[i].iov_len)
      return (struct iovec){ (char *) list[i].iov_base + n_done, list[i].iov_len - n_done };
  return (struct iovec){ 0 };
}

/* Sets up a call for the next part of the transfer. FALSE if there is none. */
static gboolean
plan_rest (pid_t tid, const Registers *result, Registers *call)
{
  guint64 n_done = result->rax;
  struct iovec rest = { GSIZE_TO_POINTER (result->rsi + n_done), result->rdx - MIN (n_done, result->rdx) };
  struct msghdr message = { 0 };

  *call = *result;
  call->rip -= SYSCALL_INSTRUCTION_BYTES;
  call->rax = result->orig_rax;
  call->orig_rax = -1;
  if ((gint64) n_done <= 0 || n_done >= MAX_TRANSFER_BYTES)
    return FALSE;

  switch (result->orig_rax)
    {
    case SYS_getrandom:
      call->rdi += n_done;
      call->rsi -= n_done;
      return n_done < result->rsi;
    case SYS_read:
      if (rest.iov_len == 0 || !always_reads_fully (tid, (int) result->rdi))
        return FALSE;
      break;
    case SYS_recvfrom:
      /* A datagram would have come with its sender's address, or be read without MSG_WAITALL. */
      if (result->r10 != MSG_WAITALL || result->r8 != 0)
        return FALSE;
      break;
    case SYS_writev:
      call->rax = SYS_write;
      rest = find_rest (tid, result->rsi, result->rdx, n_done);
      break;
    case SYS_sendmsg:
      rs_proc_read_memory (result->rsi, &message, sizeof message, GINT_TO_POINTER (tid));
      call->rax = SYS_sendto;
      call->r10 = result->rdx;
      call->r8 = call->r9 = 0;
      rest = find_rest (tid, GPOINTER_TO_SIZE (message.msg_iov), message.msg_iovlen, n_done);
      break;
    case SYS_write:
    case SYS_sendto:
      break;
    default:
      return FALSE;
    }
  call->rsi = GPOINTER_TO_SIZE (rest.iov_base);
  call->rdx = MIN (rest.iov_len, MAX_TRANSFER_BYTES - n_done);
  return rest.iov_len > 0;
}

static gboolean
start_rest (RsPtraceSampler *self, Tracee *tracee)
{
  Registers call;

  if (self->hurried || !plan_rest (tracee->tid, &tracee->result, &call))
    return FALSE;
  tracee->completing = TRUE;
  tracee->in_call = FALSE;
  ptrace (PTRACE_SETREGS, tracee->tid, NULL, &call);
  ptrace (PTRACE_SYSCALL, tracee->tid, NULL, NULL);
  return TRUE;
}

static void
finish_transfer (RsPtraceSampler *self, Tracee *tracee, int signal)
{
  ptrace (PTRACE_SETREGS, tracee->tid, NULL, &tracee->result);
  let_go (self, tracee->tid, signal);
}

static gboolean
has_handler (pid_t tid, int signal)
{
  return (rs_proc_read_status (tid, "SigCgt", 16) >> (signal - 1)) & 1;
}

/* Only a signal with a handler would have cut the transfer short without us. */
static void
handle_signal_in_transfer (RsPtraceSampler *self, Tracee *tracee, int signal)
{
  siginfo_t info;

  if (signal == RS_SAMPLE_SIGNAL && ptrace (PTRACE_GETSIGINFO, tracee->tid, NULL, &info) == 0
      && info.si_code != SI_TKILL)
    ptrace (PTRACE_SYSCALL, tracee->tid, NULL, NULL);
  else if (!has_handler (tracee->tid, signal))
    ptrace (PTRACE_SYSCALL, tracee->tid, NULL, (long) signal);
  else
    finish_transfer (self, tracee, signal);
}

static void
handle_stop_in_transfer (RsPtraceSampler *self, Tracee *tracee, int status)
{
  Registers now;

  if (status >> 16 != 0)
    finish_transfer (self, tracee, 0);
  else if (WSTOPSIG (status) != SYSCALL_STOP)
    handle_signal_in_transfer (self, tracee, WSTOPSIG (status));
  else if (!tracee->in_call)
    {
      tracee->in_call = TRUE;
      ptrace (PTRACE_SYSCALL, tracee->tid, NULL, NULL);
      if (self->hurried)
        ptrace (PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
    }
  else if (ptrace (PTRACE_GETREGS, tracee->tid, NULL, &now) == 0)
    {
      tracee->result.rax += MAX ((gint64) now.rax, 0);
      if (!((gint64) now.rax > 0 || will_restart (&now)) || !start_rest (self, tracee))
        finish_transfer (self, tracee, 0);
    }
}

/* ---- The stop that we asked for ---- */

static RsRegisters
convert_registers (const Registers *r)
{
  return (RsRegisters){ { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9,
                          r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip },
                        RS_ALL_REGISTERS };
}

static void
handle_first_stop (RsPtraceSampler *self, Tracee *tracee, int status)
{
  gboolean is_event = status >> 16 != 0, is_ours = is_event && WSTOPSIG (status) == SIGTRAP;
  Registers *now = &tracee->result;
  RsRegisters registers;

  if (is_ours && ptrace (PTRACE_GETREGS, tracee->tid, NULL, now) == 0)
    {
      /* An interrupted close () has closed the descriptor all the same. */
      if ((gint64) now->rax == -EINTR && (gint64) now->orig_rax >= 0 && now->orig_rax != SYS_close)
        {
          now->rax = -RESTART_NO_HANDLER;
          ptrace (PTRACE_SETREGS, tracee->tid, NULL, now);
        }
      registers = convert_registers (now);
      self->on_stop (tracee->tid, &registers, (gint64) now->orig_rax, will_restart (now), self->user_data);
      if (start_rest (self, tracee))
        return;
    }
  let_go (self, tracee->tid, is_event ? 0 : WSTOPSIG (status));
}

static gboolean
has_vanished (gpointer tid, gpointer tracee, gpointer user_data)
{
  return rs_proc_count_threads (GPOINTER_TO_INT (tid)) == 0;
}

void
rs_ptrace_sampler_handle_status (RsPtraceSampler *self, pid_t tid, int status)
{
  Tracee *tracee = g_hash_table_lookup (self->tracees, GINT_TO_POINTER (tid));

  if (!WIFSTOPPED (status))
    g_hash_table_remove (self->tracees, GINT_TO_POINTER (tid));
  else if (tracee == NULL)
    {
      /* A thread that calls exec takes over the id of its process. */
      let_go (self, tid, status >> 16 != 0 ? 0 : WSTOPSIG (status));
      g_hash_table_foreach_remove (self->tracees, has_vanished, NULL);
    }
  else if (tracee->completing)
    handle_stop_in_transfer (self, tracee, status);
  else
    handle_first_stop (self, tracee, status);
}

void
rs_ptrace_sampler_hurry (RsPtraceSampler *self)
{
  GHashTableIter iter;
  Tracee *tracee;

  self->hurried = TRUE;
  g_hash_table_foreach_remove (self->tracees, has_vanished, NULL);
  g_hash_table_iter_init (&iter, self->tracees);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &tracee))
    if (tracee->completing)
      ptrace (PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
}
