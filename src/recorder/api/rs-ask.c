#include "recorder/api/rs-ask.h"

#include "recorder/core/rs-process.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct timespec patience = { 0, 20 * 1000 * 1000 };

/* On the heap, since every thread pays for thread-local space. */
static pthread_key_t error_key;
static pthread_once_t error_key_once = PTHREAD_ONCE_INIT;
static bool has_error_key;

static void
make_error_key (void)
{
  has_error_key = pthread_key_create (&error_key, free) == 0;
}

bool
rs_fail (const char *format, ...)
{
  char *message;
  va_list arguments;

  va_start (arguments, format);
  if (vasprintf (&message, format, arguments) < 0)
    message = NULL;
  va_end (arguments);

  pthread_once (&error_key_once, make_error_key);
  if (has_error_key)
    free (pthread_getspecific (error_key));
  if (!has_error_key || pthread_setspecific (error_key, message) != 0)
    free (message);
  return false;
}

const char *
ringside_get_error (void)
{
  const char *message;

  pthread_once (&error_key_once, make_error_key);
  message = has_error_key ? pthread_getspecific (error_key) : NULL;
  return message != NULL ? message : "";
}

static bool
check_served (void)
{
  if (rs_process.session == NULL)
    return rs_fail ("Recording has not been started");
  /* Its ids may belong to another pid namespace. */
  if (!rs_process_has_slot ())
    return rs_fail ("This process is not being recorded");
  return rs_session_is_served (rs_process.session) || rs_fail ("The collector has ended");
}

static bool
await_answer (RsMailbox *mailbox)
{
  for (uint32_t n_answered; (n_answered = mailbox->n_answered) != mailbox->n_asked;)
    {
      if (!check_served ())
        return false;
      rs_syscall (SYS_futex, &mailbox->n_answered, FUTEX_WAIT, n_answered, &patience);
    }
  return true;
}

bool
rs_ask_begin (void)
{
  int tid = rs_syscall (SYS_gettid);

  while (check_served ())
    {
      RsMailbox *mailbox = &rs_process.session->mailbox;
      int32_t asker = mailbox->asker;

      if (asker == tid)
        return rs_fail ("This thread is already waiting for the collector");
      if (asker != 0 && rs_syscall (SYS_kill, asker, 0) != -ESRCH)
        rs_syscall (SYS_futex, &mailbox->asker, FUTEX_WAIT, asker, &patience);
      else if (atomic_compare_exchange_strong (&mailbox->asker, &asker, tid))
        /* An asker that died may have left a request under way. */
        return await_answer (mailbox);
    }
  return false;
}

void
rs_ask_end (void)
{
  rs_process.session->mailbox.asker = 0;
  rs_syscall (SYS_futex, &rs_process.session->mailbox.asker, FUTEX_WAKE, 1);
}

bool
rs_ask_next (RsRequest *request)
{
  RsMailbox *mailbox = &rs_process.session->mailbox;

  mailbox->request = *request;
  mailbox->n_asked++;
  rs_session_ring_doorbell (rs_process.session);
  if (!await_answer (mailbox))
    return false;
  *request = mailbox->request;
  return !request->failed || rs_fail ("%.*s", (int) sizeof request->text, request->text);
}

bool
rs_ask (RsRequest *request)
{
  bool answered;

  if (!rs_ask_begin ())
    return false;
  answered = rs_ask_next (request);
  rs_ask_end ();
  return answered;
}
