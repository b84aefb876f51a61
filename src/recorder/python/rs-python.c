/* Traces CPython's functions through ringside-runtime.h. libringside loads this module before the interpreter
 * starts, so the script, its environment and its imports are as without it. The GIL guards everything here.
 */
#include "rs-python-values.h"

#if PY_VERSION_HEX < 0x030c0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#elif PY_VERSION_HEX >= 0x030d0000
/* Still exported, but no longer in the public headers. */
PyAPI_FUNC (int) _PyEval_SetProfile (PyThreadState *thread, Py_tracefunc function, PyObject *argument);
#endif

enum
{
  RECENT_BITS = 14,
};

typedef struct
{
  const void *key; /* A code object or a PyMethodDef. */
  RingsideFunction function;
} Recent;

static Recent recent[1 << RECENT_BITS];
static Py_ssize_t extra_index = -1;
static const PyMethodDef *thread_starter;

static inline Recent *
find_recent (const void *key)
{
  return &recent[((uintptr_t) key * UINT64_C (0x9e3779b97f4a7c15)) >> (64 - RECENT_BITS)];
}

/* Another code object may come to lie at the same address. */
static void
forget_code (void *code)
{
  if (code != NULL)
    find_recent (code)->key = NULL;
}

__attribute__ ((noinline)) static RingsideFunction
define_code (PyCodeObject *code)
{
  RingsideFunction function =
      ringside_function (rs_python_get_text (code->co_qualname), rs_python_get_text (code->co_filename),
                         code->co_firstlineno, 0, RINGSIDE_TIER_INTERPRETER);
  void *watched = NULL;

  PyUnstable_Code_GetExtra ((PyObject *) code, extra_index, &watched);
  if (watched != NULL || PyUnstable_Code_SetExtra ((PyObject *) code, extra_index, code) == 0)
    *find_recent (code) = (Recent){ code, function };
  else
    PyErr_Clear ();
  return function;
}

static inline RingsideFunction
find_code (PyCodeObject *code)
{
  const Recent *known = find_recent (code);

  return known->key == code ? known->function : define_code (code);
}

/* "time.sleep", "list.append" or "len". */
__attribute__ ((noinline)) static RingsideFunction
define_builtin (PyCFunctionObject *builtin)
{
  PyObject *self = builtin->m_self;
  const char *owner = "";
  char name[RINGSIDE_MAX_TEXT];
  RingsideFunction function;

  if (builtin->m_module != NULL && PyUnicode_Check (builtin->m_module)
      && PyUnicode_IS_ASCII (builtin->m_module))
    owner = PyUnicode_DATA (builtin->m_module);
  else if (self != NULL && !PyModule_Check (self))
    owner = rs_python_find_owner (PyType_Check (self) ? (PyTypeObject *) self : Py_TYPE (self), builtin->m_ml)
                ->tp_name;
  if (strcmp (owner, "_thread") == 0 && strncmp (builtin->m_ml->ml_name, "start_", strlen ("start_")) == 0)
    thread_starter = builtin->m_ml;
  if (strcmp (owner, "builtins") == 0)
    owner = "";
  snprintf (name, sizeof name, "%s%s%s", owner, owner[0] != '\0' ? "." : "", builtin->m_ml->ml_name);
  function = ringside_function ((RingsideText){ name, strlen (name) }, (RingsideText){ 0 }, 0, 0,
                                RINGSIDE_TIER_BUILTIN);
  *find_recent (builtin->m_ml) = (Recent){ builtin->m_ml, function };
  return function;
}

static inline RingsideFunction
find_builtin (PyObject *callable)
{
  PyCFunctionObject *builtin = (PyCFunctionObject *) callable;
  const Recent *known;

  if (!PyCFunction_Check (callable))
    return 0;
  known = find_recent (builtin->m_ml);
  return known->key == builtin->m_ml ? known->function : define_builtin (builtin);
}

static int on_event (PyObject *unused, PyFrameObject *frame, int event, PyObject *argument);

/* A new thread has its state by now, and cannot have run, since we hold the GIL. */
static void
follow_threads (void)
{
  for (PyThreadState *thread = PyInterpreterState_ThreadHead (PyInterpreterState_Get ()); thread != NULL;
       thread = PyThreadState_Next (thread))
    if (thread->c_profilefunc == NULL && _PyEval_SetProfile (thread, on_event, NULL) != 0)
      PyErr_Clear ();
}

static int
on_event (PyObject *unused, PyFrameObject *frame, int event, PyObject *argument)
{
  RingsideFunction function;
  PyCodeObject *code;

  if (event == PyTrace_C_CALL)
    ringside_function_enter (find_builtin (argument));
  else if (event == PyTrace_C_RETURN || event == PyTrace_C_EXCEPTION)
    {
      ringside_function_leave (find_builtin (argument));
      if (PyCFunction_Check (argument) && ((PyCFunctionObject *) argument)->m_ml == thread_starter)
        follow_threads ();
    }
  else
    {
      code = PyFrame_GetCode (frame);
      function = find_code (code);
      if (event == PyTrace_CALL)
        ringside_function_enter (function);
      if (ringside_function_wants_values (function))
        rs_python_record_values (function, frame, code, event == PyTrace_CALL, argument);
      if (event == PyTrace_RETURN)
        ringside_function_leave (function);
      Py_DECREF (code);
    }
  return 0;
}

/* Audit hooks are the one way in before the interpreter has started. */
static int
on_audit (const char *event, PyObject *arguments, void *unused)
{
  if (extra_index < 0 && strncmp (event, "cpython.run_", strlen ("cpython.run_")) == 0)
    {
      extra_index = PyUnstable_Eval_RequestCodeExtraIndex (forget_code);
      if (extra_index >= 0)
        follow_threads ();
      else
        ringside_stop_tracing ("Python has no room for a profiler's data");
    }
  return 0;
}

__attribute__ ((constructor)) static void
start (void)
{
  PySys_AddAuditHook (on_audit, NULL);
}
