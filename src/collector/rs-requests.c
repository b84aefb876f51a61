#include "collector/rs-requests.h"

#include <glib/gi18n.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/rs-collector-private.h"
#include "formats/rs-save.h"

#define DEFAULT_BUFFER_BYTES (64 << 20)
#define STACK_PATIENCE_NS RS_NS_PER_S

struct RsRequests
{
  RsCollector *collector;
  const RsRecordOptions *given; /* On the command line. */
  GStrv thread_patterns;
  gboolean configured;
  int profile_fd;
  gint64 stack_asked_ns; /* While a program waits for a stack; else 0. */
};

RsRequests *
rs_requests_new (RsCollector *collector, const RsRecordOptions *given)
{
  return g_memdup2 (&(RsRequests){ collector, given, .profile_fd = -1 }, sizeof (RsRequests));
}

static void
release_profile (RsRequests *self)
{
  if (self->profile_fd >= 0)
    close (self->profile_fd);
  self->profile_fd = -1;
}

void
rs_requests_free (RsRequests *self)
{
  release_profile (self);
  g_strfreev (self->thread_patterns);
  g_free (self);
}

gboolean
rs_requests_have_stopped (const RsRequests *self)
{
  const RsCollector *collector = self->collector;

  return collector->session != NULL && rs_live_profile_is_paused (collector->profile)
         && !(collector->session->flags & RS_SESSION_SCOPES);
}

static gboolean
refuse (const char *message, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, message);
  return FALSE;
}

/* NULL if there are none. */
static GStrv
split_patterns (const char *text)
{
  g_autoptr (GStrvBuilder) patterns = g_strv_builder_new ();
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);
  gboolean any = FALSE;

  for (GStrv part = parts; *part != NULL; part++)
    if (*g_strstrip (*part) != '\0')
      {
        g_strv_builder_add (patterns, *part);
        any = TRUE;
      }
  return any ? g_strv_builder_end (patterns) : NULL;
}

static void
set_flag (RsSession *session, RsSessionFlags flag, gboolean on)
{
  if (on)
    session->flags |= flag;
  else
    session->flags &= ~flag;
}

/* What the program leaves at 0 is as the command line has it. So is how much to keep, which is the user's
 * choice when the user started the collector. */
static void
take_settings (RsRequests *self, const RingsideSettings *settings)
{
  RsRecordOptions *options = &self->collector->options;

  g_strfreev (self->thread_patterns);
  self->thread_patterns = split_patterns (settings->threads);
  *options = *self->given;
  options->features = settings->features;
  options->thread_patterns = self->thread_patterns ?: options->thread_patterns;
  if (settings->interval_ns > 0)
    options->rate = CLAMP ((RS_NS_PER_S + settings->interval_ns / 2) / settings->interval_ns, 1, RS_MAX_RATE);
  if (options->serves)
    {
      options->keep_bytes = MIN (settings->buffer_bytes ?: DEFAULT_BUFFER_BYTES, RS_MAX_TIME);
      options->keep_ns = MIN (settings->duration_ns, RS_MAX_TIME);
    }
}

static gboolean
configure (RsRequests *self, RingsideSettings *settings, GError **error)
{
  RsCollector *collector = self->collector;
  RsSession *session = collector->session;

  settings->threads[sizeof settings->threads - 1] = '\0';
  if (settings->duration_ns < 0 || settings->interval_ns < 0)
    return refuse (_ ("The duration and the interval cannot be negative"), error);
  if (settings->features & ~RS_ALL_FEATURES)
    return refuse (_ ("One of the features is not available"), error);

  rs_collector_flush_all (collector);
  take_settings (self, settings);
  if (collector->options.serves)
    rs_output_restart (collector->profile->output, self->configured);
  self->configured = TRUE;

  rs_samplers_apply_rate (collector->samplers);
  session->interval_ns = rs_samplers_get_timer_interval (collector->samplers);
  set_flag (session, RS_SESSION_MARKER_STACKS, !(settings->features & RINGSIDE_NO_MARKER_STACKS));
  set_flag (session, RS_SESSION_AUTOMATIC, !(settings->features & RINGSIDE_NO_AUTOMATIC_MARKERS));
  for (GList *link = collector->roster->thread_list.head; link != NULL; link = link->next)
    rs_live_thread_apply_filter (link->data);
  rs_collector_reset_samplers (collector, rs_now_ns ());
  return TRUE;
}

static void
describe (RsRequests *self, RsRequest *request)
{
  RsCollector *collector = self->collector;
  const RsRecordOptions *options = &collector->options;
  const RsProfileMeta *meta = &rs_builder_peek (collector->profile->builder)->meta;
  g_autofree char *threads =
      options->thread_patterns != NULL ? g_strjoinv (",", options->thread_patterns) : NULL;

  rs_live_profile_flush (collector->profile);
  request->settings =
      (RingsideSettings){ options->keep_bytes, options->keep_ns, meta->interval_ns, options->features };
  g_strlcpy (request->settings.threads, threads ?: "", sizeof request->settings.threads);
  request->use = (RingsideBufferUse){ rs_output_get_size (collector->profile->output), options->keep_bytes,
                                      meta->lost_records };
}

static gboolean
is_recorded (RsRequests *self, pid_t tid)
{
  RsLiveThread *thread = rs_roster_find_thread (self->collector->roster, tid);

  if (thread == NULL)
    return FALSE;
  rs_live_thread_read_name (thread);
  return rs_live_thread_is_recorded (thread) || rs_events_are_wanted (thread);
}

/* A thread that runs is not disturbed: the answer is its next sample. TRUE with no result means "not yet". */
static gboolean
find_stack (RsRequests *self, RsRequest *request, GError **error)
{
  RsCollector *collector = self->collector;
  RsLiveThread *thread;
  RsStackIndex stack;

  if (self->stack_asked_ns == 0)
    {
      self->stack_asked_ns = rs_now_ns ();
      rs_collector_catch_up (collector);
    }
  thread = rs_roster_find_thread (collector->roster, request->argument);
  if (thread == NULL || !rs_live_thread_is_recorded (thread) || !rs_live_thread_wants_stacks (thread))
    return refuse (_ ("That thread is not being sampled"), error);
  stack = thread->last_stack_ns >= self->stack_asked_ns ? thread->last_stack : thread->reading.wait.stack;
  if (stack == RS_NONE)
    return rs_now_ns () - self->stack_asked_ns < STACK_PATIENCE_NS
           || refuse (_ ("That thread gave no sample in time"), error);

  request->result = (guint64) ++collector->session->last_id_range << 32 | 1;
  rs_events_remember_stack (collector->events, request->result, stack);
  return TRUE;
}

static gboolean
make_profile (RsRequests *self, RsRequest *request, GError **error)
{
  static const RsFormat formats[] = { [RINGSIDE_CAPTURE] = RS_FORMAT_CAPTURE,
                                      [RINGSIDE_PROCESSED_JSON] = RS_FORMAT_PROCESSED,
                                      [RINGSIDE_GECKO_JSON] = RS_FORMAT_GECKO };
  RsSaveOptions options = { .weight = RS_WEIGHT_CPU };
  g_autoptr (RsProfile) profile = NULL;

  request->text[sizeof request->text - 1] = '\0';
  if (request->argument >= (int) G_N_ELEMENTS (formats))
    return refuse (_ ("There is no such format"), error);
  options.format = request->argument >= 0 ? formats[request->argument] : rs_format_for_path (request->text);

  rs_collector_flush_all (self->collector);
  profile = rs_output_take_snapshot (self->collector->profile->output, error);
  if (profile == NULL)
    return FALSE;
  self->profile_fd = memfd_create ("profile", MFD_CLOEXEC);
  request->result = self->profile_fd;
  if (self->profile_fd < 0)
    return refuse (g_strerror (errno), error);
  return rs_profile_save_to_fd (profile, self->profile_fd, request->text, &options, error);
}

static gboolean
answer (RsRequests *self, RsRequest *request, GError **error)
{
  RsCollector *collector = self->collector;

  release_profile (self);
  rs_session_reader_drain (collector->session_reader);
  switch ((RsRequestKind) request->kind)
    {
    case RS_REQUEST_CONFIGURE:
      return configure (self, &request->settings, error);
    case RS_REQUEST_STOP:
      rs_collector_set_paused (collector, TRUE);
      set_flag (collector->session, RS_SESSION_SCOPES, FALSE);
      return TRUE;
    case RS_REQUEST_PAUSE:
    case RS_REQUEST_RESUME:
      rs_collector_set_paused (collector, request->kind == RS_REQUEST_PAUSE);
      return TRUE;
    case RS_REQUEST_FLUSH:
    case RS_REQUEST_RELEASE:
      return TRUE;
    case RS_REQUEST_DESCRIBE:
      describe (self, request);
      return TRUE;
    case RS_REQUEST_IS_RECORDED:
      request->result = is_recorded (self, request->argument);
      return TRUE;
    case RS_REQUEST_STACK:
      return find_stack (self, request, error);
    case RS_REQUEST_PROFILE:
      return make_profile (self, request, error);
    }
  return refuse (_ ("The collector does not know this request"), error);
}

void
rs_requests_serve (RsRequests *self)
{
  RsMailbox *mailbox = self->collector->session != NULL ? &self->collector->session->mailbox : NULL;
  guint32 n_asked = mailbox != NULL ? mailbox->n_asked : 0;
  g_autoptr (GError) error = NULL;
  RsRequest request;

  if (mailbox == NULL || n_asked == mailbox->n_answered)
    return;
  request = mailbox->request;
  atomic_signal_fence (memory_order_seq_cst);
  request.result = 0;
  request.failed = !answer (self, &request, &error);
  if (request.failed)
    g_strlcpy (request.text, error->message, sizeof request.text);
  else if (request.kind == RS_REQUEST_STACK && request.result == 0)
    return;

  self->stack_asked_ns = 0;
  mailbox->request = request;
  mailbox->n_answered = n_asked;
  syscall (SYS_futex, &mailbox->n_answered, FUTEX_WAKE, G_MAXINT);
}
