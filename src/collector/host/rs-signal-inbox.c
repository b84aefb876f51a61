#include "collector/host/rs-signal-inbox.h"

#include <poll.h>

#include "collector/host/rs-proc.h"

#define FROM_KERNEL (-1)
/* A signal may come from the user and from the program at once. */
#define MAX_SENDERS 4

static const int handled_signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP };
/* These would kill us, and a program may send them to its whole group. So would the real-time signals. */
static const int ignored_signals[] = { SIGPIPE, SIGXFSZ, SIGALRM, SIGVTALRM, SIGPROF, SIGIO, SIGPWR };

/* For each handled signal: the senders' ids plus 1, FROM_KERNEL, or 0 for none. */
static _Atomic pid_t senders[G_N_ELEMENTS (handled_signals)][MAX_SENDERS];
static _Atomic gboolean has_mail;
static RsSession *_Atomic doorbell_session;
static _Atomic guint32 n_own_rings;
static guint32 seen_doorbell, seen_own_rings;

void
rs_signal_inbox_get_signals (sigset_t *out_signals)
{
  sigemptyset (out_signals);
  for (guint i = 0; i < G_N_ELEMENTS (handled_signals); i++)
    sigaddset (out_signals, handled_signals[i]);
  for (guint i = 0; i < G_N_ELEMENTS (ignored_signals); i++)
    sigaddset (out_signals, ignored_signals[i]);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
    sigaddset (out_signals, number);
}

static void
on_signal (int number, siginfo_t *info, void *context)
{
  RsSession *session = doorbell_session;
  pid_t sender = info->si_code > 0 ? FROM_KERNEL : info->si_pid + 1;
  guint index = 0;

  while (handled_signals[index] != number)
    index++;
  for (guint i = 0; i < MAX_SENDERS; i++)
    {
      pid_t present = 0;

      if (atomic_compare_exchange_strong (&senders[index][i], &present, sender) || present == sender)
        break;
    }
  has_mail = TRUE;
  n_own_rings++;
  if (session != NULL)
    rs_session_ring_doorbell (session);
}

gboolean
rs_signal_asks_to_stop (int number)
{
  struct sigaction action;

  /* Under nohup a hang-up is no request to stop. */
  if (number == SIGHUP)
    return sigaction (SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
  return number == SIGINT || number == SIGTERM || number == SIGQUIT;
}

gboolean
rs_signal_inbox_open (RsSession *session)
{
  struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
  gboolean ignored_interrupts = FALSE;
  sigset_t signals;

  doorbell_session = session;
  for (guint i = 0; i < G_N_ELEMENTS (handled_signals); i++)
    {
      int number = handled_signals[i];
      struct sigaction before;

      sigaction (number, NULL, &before);
      ignored_interrupts |= number == SIGINT && before.sa_handler == SIG_IGN;
      /* Under nohup a hang-up is no request to stop. */
      if ((number != SIGHUP && number != SIGTSTP) || before.sa_handler != SIG_IGN)
        sigaction (number, &action, NULL);
    }
  for (guint i = 0; i < G_N_ELEMENTS (ignored_signals); i++)
    signal (ignored_signals[i], SIG_IGN);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
    signal (number, SIG_IGN);
  rs_signal_inbox_get_signals (&signals);
  pthread_sigmask (SIG_UNBLOCK, &signals, NULL);
  return ignored_interrupts;
}

void
rs_signal_inbox_forget_session (void)
{
  doorbell_session = NULL;
}

gboolean
rs_signal_inbox_sleep (gint64 until_ns)
{
  gint64 left_ns = until_ns - rs_now_ns ();
  RsSession *session = doorbell_session;
  sigset_t signals, before;

  if (session != NULL)
    {
      guint32 doorbell_before = seen_doorbell, own_before = seen_own_rings;

      if (left_ns > 0 && !has_mail)
        rs_session_wait (session, doorbell_before, left_ns);
      seen_own_rings = n_own_rings;
      seen_doorbell = session->doorbell;
      return seen_doorbell - doorbell_before != seen_own_rings - own_before;
    }
  rs_signal_inbox_get_signals (&signals);
  pthread_sigmask (SIG_BLOCK, &signals, &before);
  if (left_ns > 0 && !has_mail)
    ppoll (NULL, 0, &(struct timespec){ left_ns / RS_NS_PER_S, left_ns % RS_NS_PER_S }, &before);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return FALSE;
}

gboolean
rs_signal_inbox_take (RsReceivedSignal *out_signal)
{
  if (!atomic_exchange (&has_mail, FALSE))
    return FALSE;
  /* Backwards, so that a stream of SIGCHLD does not hold up the others. */
  for (guint index = G_N_ELEMENTS (handled_signals); index-- > 0;)
    for (guint i = 0; i < MAX_SENDERS; i++)
      {
        pid_t sender = atomic_exchange (&senders[index][i], 0);

        if (sender != 0)
          {
            *out_signal =
                (RsReceivedSignal){ handled_signals[index], MAX (sender - 1, 0), sender == FROM_KERNEL };
            has_mail = TRUE;
            return TRUE;
          }
      }
  return FALSE;
}

void
rs_signal_inbox_suspend (void)
{
  struct sigaction ours;

  sigaction (SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &ours);
  raise (SIGTSTP);
  sigaction (SIGTSTP, &ours, NULL);
}
