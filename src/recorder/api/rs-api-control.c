/* Starting, stopping and questioning the recording. */
#include "recorder/core/rs-hooks.h"

#include "recorder/api/rs-ask.h"
#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-lock.h"

#include <string.h>

enum
{
  MAX_CALLBACKS = 32
};

typedef struct
{
  RingsideStateCallback function;
  void *data;
} Callback;

typedef struct
{
  Callback items[MAX_CALLBACKS];
  size_t length;
} Callbacks;

static RsLock control_lock, callbacks_lock;
static RingsideSettings given_settings; /* At the last start. */
static Callbacks callbacks;

void
rs_control_after_fork (void)
{
  control_lock = callbacks_lock = RS_LOCK_FREE;
}

RingsideState
ringside_get_state (void)
{
  uint32_t flags = rs_session_flags ();

  if (!(flags & RS_SESSION_SCOPES) || !rs_session_is_served (rs_process.session))
    return RINGSIDE_STOPPED;
  return flags & RS_SESSION_EVENTS ? RINGSIDE_RECORDING : RINGSIDE_PAUSED;
}

/* ---- Callbacks ---- */

bool
ringside_add_state_callback (RingsideStateCallback function, void *data)
{
  RingsideState state = ringside_get_state ();
  bool added;

  rs_lock (&callbacks_lock);
  added = function != NULL && callbacks.length < MAX_CALLBACKS;
  if (added)
    callbacks.items[callbacks.length++] = (Callback){ function, data };
  rs_unlock (&callbacks_lock);

  if (added && state != RINGSIDE_STOPPED)
    function (state, data);
  return added || rs_fail ("There is room for %d callbacks", MAX_CALLBACKS);
}

void
ringside_remove_state_callback (RingsideStateCallback function, void *data)
{
  size_t n_kept = 0;

  rs_lock (&callbacks_lock);
  for (size_t i = 0; i < callbacks.length; i++)
    if (callbacks.items[i].function != function || callbacks.items[i].data != data)
      callbacks.items[n_kept++] = callbacks.items[i];
  callbacks.length = n_kept;
  rs_unlock (&callbacks_lock);
}

/* With no lock held, so that a callback can use the API. */
static void
announce (RingsideState state)
{
  Callbacks current;

  rs_lock (&callbacks_lock);
  current = callbacks;
  rs_unlock (&callbacks_lock);
  for (size_t i = 0; i < current.length; i++)
    current.items[i].function (state, current.items[i].data);
}

/* ---- Changes of state ---- */

static bool
start_locked (const RingsideSettings *settings)
{
  RsRequest configure = { RS_REQUEST_CONFIGURE, .settings = *settings };
  RsSession *session;

  if ((rs_process.session == NULL && !rs_start_own_collector ()) || !rs_ask (&configure))
    return false;
  session = rs_process.session;
  given_settings = *settings;
  if (!(session->flags & RS_SESSION_SCOPES))
    {
      rs_threads_emit_states ();
      session->flags |= RS_SESSION_SCOPES;
    }
  rs_threads_set_timers (settings->features & RINGSIDE_NO_STACK_SAMPLING ? 0 : session->interval_ns);
  return rs_ask (&(RsRequest){ RS_REQUEST_RESUME });
}

static bool
settings_equal (const RingsideSettings *a, const RingsideSettings *b)
{
  return a->buffer_bytes == b->buffer_bytes && a->duration_ns == b->duration_ns
         && a->interval_ns == b->interval_ns && a->features == b->features
         && strncmp (a->threads, b->threads, sizeof a->threads) == 0;
}

static bool
start (const RingsideSettings *settings, bool even_if_same)
{
  static const RingsideSettings defaults;
  bool needed, started;

  if (settings == NULL)
    settings = &defaults;
  rs_emit_get_thread ();
  rs_lock (&control_lock);
  needed = even_if_same || ringside_get_state () == RINGSIDE_STOPPED
           || !settings_equal (settings, &given_settings);
  started = needed && start_locked (settings);
  rs_unlock (&control_lock);
  if (started)
    announce (RINGSIDE_RECORDING);
  return started || !needed;
}

bool
ringside_start (const RingsideSettings *settings)
{
  return start (settings, true);
}

bool
ringside_ensure_started (const RingsideSettings *settings)
{
  return start (settings, false);
}

static bool
change_state (RsRequestKind kind, RingsideState wanted)
{
  RingsideState state;
  bool changed = false;

  rs_lock (&control_lock);
  state = ringside_get_state ();
  if (state != wanted)
    changed =
        state == RINGSIDE_STOPPED ? rs_fail ("Nothing is being recorded") : rs_ask (&(RsRequest){ kind });
  if (changed && wanted == RINGSIDE_STOPPED)
    rs_threads_set_timers (0);
  rs_unlock (&control_lock);
  if (changed)
    announce (wanted);
  return changed || state == wanted;
}

bool
ringside_stop (void)
{
  return change_state (RS_REQUEST_STOP, RINGSIDE_STOPPED);
}

bool
ringside_pause (void)
{
  return change_state (RS_REQUEST_PAUSE, RINGSIDE_PAUSED);
}

bool
ringside_resume (void)
{
  return change_state (RS_REQUEST_RESUME, RINGSIDE_RECORDING);
}

/* ---- Questions ---- */

bool
ringside_flush (void)
{
  return rs_ask (&(RsRequest){ RS_REQUEST_FLUSH });
}

bool
ringside_get_settings (RingsideSettings *out_settings)
{
  RsRequest request = { RS_REQUEST_DESCRIBE };
  bool answered = rs_ask (&request);

  *out_settings = request.settings;
  return answered;
}

bool
ringside_get_buffer_use (RingsideBufferUse *out_use)
{
  RsRequest request = { RS_REQUEST_DESCRIBE };
  bool answered = rs_ask (&request);

  *out_use = request.use;
  return answered;
}

uint32_t
ringside_get_available_features (void)
{
  return RS_ALL_FEATURES;
}

bool
ringside_thread_is_recorded (void)
{
  RsThreadState *thread = ringside_is_active () ? rs_emit_get_thread () : NULL;
  RsRequest request = { RS_REQUEST_IS_RECORDED, thread != NULL ? thread->tid : 0 };

  return thread != NULL && rs_ask (&request) && request.result != 0;
}

RingsideStack
ringside_stack_of_thread (int thread)
{
  RsRequest request = { RS_REQUEST_STACK, thread };

  if (thread == 0 || thread == rs_syscall (SYS_gettid))
    return ringside_stack_capture ();
  return rs_ask (&request) ? request.result : 0;
}
