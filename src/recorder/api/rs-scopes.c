/* Scopes, and the names and sleeps of threads: all that a thread must remember while nothing records. */
#include "recorder/core/rs-emit.h"

#include "recorder/core/rs-hooks.h"

static bool
emit_enter (RsThreadState *thread, const RingsideOpenScope_ *scope, bool was_open)
{
  RsEnterEvent event = { scope->name, rs_stack_position (scope->stack_pointer), was_open };

  return rs_emit_event (thread, RS_EVENT_ENTER, &event, sizeof event, scope->text);
}

static inline bool
fits_in_word (RingsideName name, const char *text)
{
  return text == NULL && name >> RS_ENTER_NAME_BITS == 0;
}

static inline uint64_t
make_payload (RingsideName name, uint32_t stack_pointer)
{
  return name | (uint64_t) rs_stack_position (stack_pointer) << RS_ENTER_NAME_BITS;
}

/* In this order, so that a signal handler's scopes never find the ring deeper than the thread. */
static inline RingsideScope
push_and_end (RsThreadState *thread, RingsideName name, const char *text, uint32_t stack_pointer)
{
  RingsideScope depth = ringside_push_ (thread->scopes, name, stack_pointer, text);

  rs_emit_end (thread);
  return depth;
}

__attribute__ ((noinline)) static RingsideScope
enter_slowly (RingsideName name, const char *text, uint32_t stack_pointer)
{
  RsThreadState *thread = rs_emit_get_thread ();

  if (thread == NULL)
    return 0;
  if (!rs_emit_begin (thread, RS_SESSION_SCOPES))
    return ringside_push_ (thread->scopes, name, stack_pointer, text);
  if (fits_in_word (name, text))
    rs_emit_word (thread, RS_WORD_ENTER, make_payload (name, stack_pointer));
  else
    emit_enter (thread, &(RingsideOpenScope_){ name, stack_pointer, text }, false);
  return push_and_end (thread, name, text, stack_pointer);
}

RingsideScope
ringside_scope_enter (RingsideName name, const char *text)
{
  uint32_t stack_pointer = (uintptr_t) __builtin_dwarf_cfa ();
  RsThreadState *thread = rs_current_thread;

  if (rs_unlikely (thread == NULL))
    return enter_slowly (name, text, stack_pointer);
  if (!(rs_session_flags () & RS_SESSION_SCOPES))
    return ringside_push_ (thread->scopes, name, stack_pointer, text);
  if (rs_unlikely (!fits_in_word (name, text)
                   || !rs_emit_begin_with_word (thread, RS_WORD_ENTER, make_payload (name, stack_pointer))))
    return enter_slowly (name, text, stack_pointer);
  return push_and_end (thread, name, NULL, stack_pointer);
}

__attribute__ ((noinline)) static void
leave_slowly (RsThreadState *thread, RingsideScope scope)
{
  if (rs_emit_begin (thread, RS_SESSION_SCOPES))
    {
      rs_emit_word (thread, RS_WORD_LEAVE, scope);
      rs_emit_end (thread);
    }
}

void
ringside_scope_leave (RingsideScope scope)
{
  RsThreadState *thread = rs_current_thread;

  if (rs_unlikely (thread == NULL || scope >= thread->scopes->depth))
    return;
  thread->scopes->depth = scope;
  if ((rs_session_flags () & RS_SESSION_SCOPES)
      && !rs_likely (rs_emit_word_quickly (thread, RS_WORD_LEAVE, scope)))
    leave_slowly (thread, scope);
}

/* ---- Threads ---- */

static void
emit_registration (RsThreadState *thread, RingsideName name)
{
  RsRegisterEvent event = { name, thread->n_registrations };

  rs_emit_event (thread, RS_EVENT_REGISTER, &event, sizeof event, NULL);
}

void
rs_emit_thread_state (RsThreadState *thread)
{
  RsRegisterEvent registration = { thread->name, !thread->unregistered };
  uint32_t n_scopes = thread->scopes->depth;
  char text[RINGSIDE_MAX_LABEL_BYTES + 16];

  if (thread->name != 0 || thread->unregistered)
    rs_emit_event (thread, RS_EVENT_REGISTER, &registration, sizeof registration, NULL);
  rs_emit_event (thread, RS_EVENT_RESET, NULL, 0, NULL);
  for (uint32_t i = 0; i < n_scopes; i++)
    {
      RingsideOpenScope_ scope =
          i < RINGSIDE_KEPT_SCOPES_ ? thread->scopes->outermost[i] : (RingsideOpenScope_){ 0 };

      /* The text may have been freed. */
      text[scope.text != NULL ? rs_read_own_memory (text, (uintptr_t) scope.text, sizeof text - 1) : 0] =
          '\0';
      scope.text = text;
      emit_enter (thread, &scope, true);
    }
  rs_calls_emit_state (thread);
}

static void
change_registration (RsThreadState *thread, RingsideName name)
{
  thread->unregistered = thread->n_registrations == 0;
  if (rs_emit_begin (thread, RS_SESSION_SCOPES))
    {
      emit_registration (thread, name);
      rs_emit_end (thread);
    }
}

void
ringside_thread_register (const char *name)
{
  RsThreadState *thread = rs_emit_get_thread ();
  RingsideName interned = ringside_name (name, 0);

  if (thread == NULL)
    return;
  if (thread->n_registrations++ == 0)
    thread->name = interned;
  change_registration (thread, interned);
}

void
ringside_thread_unregister (void)
{
  RsThreadState *thread = rs_emit_get_thread ();

  if (thread == NULL)
    return;
  thread->n_registrations -= thread->n_registrations > 0;
  change_registration (thread, 0);
}

void
ringside_thread_sleep (void)
{
  RsThreadState *thread = rs_emit_get_thread ();

  if (thread == NULL || thread->asleep)
    return;
  thread->asleep = true;
  thread->sleep_scope = enter_slowly (RS_NAME_ASLEEP, NULL, (uintptr_t) __builtin_dwarf_cfa ());
}

void
ringside_thread_wake (void)
{
  RsThreadState *thread = rs_current_thread;

  if (thread == NULL || !thread->asleep)
    return;
  thread->asleep = false;
  ringside_scope_leave (thread->sleep_scope);
}
