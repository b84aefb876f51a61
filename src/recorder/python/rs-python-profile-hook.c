/* The GIL guards everything here. */
#include "recorder/python/rs-python-functions.h"
#include "recorder/python/rs-python-hooks.h"
#include "recorder/python/rs-python-values.h"

enum
{
  EVENT_CALL = 0,
  EVENT_RETURN = 3,
  EVENT_BUILTIN_CALL = 4, /* The two after it end such a call. */
};

static PyFastFunction thread_starter;
static uint64_t newest_thread;

static int on_event (PyObject *unused, PyObject *frame, int event, PyObject *argument);

/* A new thread has its state by now, and cannot have run, since we hold the GIL. The newest comes first. */
static void
follow_new_threads (void)
{
  PyThreadState *first = PyInterpreterState_ThreadHead (PyInterpreterState_Get ());
  uint64_t followed = newest_thread;

  newest_thread = PyThreadState_GetID (first) > followed ? PyThreadState_GetID (first) : followed;
  for (PyThreadState *thread = first; thread != NULL && PyThreadState_GetID (thread) > followed;
       thread = PyThreadState_Next (thread))
    if (_PyEval_SetProfile (thread, on_event, NULL) != 0)
      PyErr_Clear ();
}

static void
on_script_event (PyObject *frame, int event, PyObject *result)
{
  PyObject *code = PyFrame_GetCode (frame);
  RingsideFunction function = rs_python_find_code (code);

  if (event == EVENT_CALL)
    rs_python_enter (function, code);
  else
    rs_python_leave (function, result);
  Py_DecRef (code);
}

static int
on_event (PyObject *unused, PyObject *frame, int event, PyObject *argument)
{
  const RsPythonBuiltin *builtin;

  if (event == EVENT_CALL || event == EVENT_RETURN)
    on_script_event (frame, event, argument);
  else if (event == EVENT_BUILTIN_CALL)
    ringside_function_enter (rs_python_find_builtin (argument));
  else if (event > EVENT_BUILTIN_CALL && (builtin = rs_python_as_builtin (argument)) != NULL)
    {
      ringside_function_leave (rs_python_find_builtin (argument));
      if (builtin->method->function == thread_starter)
        follow_new_threads ();
    }
  return 0;
}

void
rs_python_start_profile_hook (void)
{
  /* The interpreter has imported it for itself. */
  PyObject *module = PyImport_ImportModule ("_thread");
  PyObject *starter = module != NULL ? PyObject_GetAttrString (module, "start_new_thread") : NULL;

  if (starter != NULL && rs_python_as_builtin (starter) != NULL)
    thread_starter = rs_python_as_builtin (starter)->method->function;
  Py_DecRef (starter);
  Py_DecRef (module);
  PyErr_Clear ();
  follow_new_threads ();
}
