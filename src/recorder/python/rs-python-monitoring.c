/* Every callback gets a code object and an offset in it, and then what the event is about. Those for
 * entering and leaving a function that is not traced turn themselves off. */
#include "recorder/python/rs-python-functions.h"
#include "recorder/python/rs-python-hooks.h"
#include "recorder/python/rs-python-values.h"

/* No kind of tool has this one set aside, so cProfile, debuggers and coverage tools work beside us. */
#define TOOL 4

static PyObject *disable;

/* None is immortal in the versions that come here. */
static PyObject *
answer (bool goes_on)
{
  if (goes_on)
    return &_Py_NoneStruct;
  Py_IncRef (disable);
  return disable;
}

static PyObject *
on_start (PyObject *self, PyObject *const *arguments, ssize_t n_arguments)
{
  RingsideFunction function = rs_python_find_code (arguments[0]);

  rs_python_enter (function, arguments[0]);
  return answer (function != 0);
}

static PyObject *
on_return (PyObject *self, PyObject *const *arguments, ssize_t n_arguments)
{
  RingsideFunction function = rs_python_find_code (arguments[0]);

  rs_python_leave (function, arguments[2]);
  return answer (function != 0);
}

/* The events of exceptions cannot be turned off. */
static PyObject *
on_throw (PyObject *self, PyObject *const *arguments, ssize_t n_arguments)
{
  rs_python_enter (rs_python_find_code (arguments[0]), arguments[0]);
  return answer (true);
}

static PyObject *
on_unwind (PyObject *self, PyObject *const *arguments, ssize_t n_arguments)
{
  ringside_function_leave (rs_python_find_code (arguments[0]));
  return answer (true);
}

static RingsideFunction
find_callee (PyObject *callable)
{
  return rs_python_find_builtin (
      rs_python_get_type (callable) == &PyMethod_Type ? PyMethod_Function (callable) : callable);
}

/* One place may call many things, so it stays on. */
static PyObject *
on_call (PyObject *self, PyObject *const *arguments, ssize_t n_arguments)
{
  RingsideFunction function = find_callee (arguments[2]);

  if (function != 0)
    ringside_function_enter (function);
  return answer (true);
}

static PyObject *
on_builtin_return (PyObject *self, PyObject *const *arguments, ssize_t n_arguments)
{
  ringside_function_leave (find_callee (arguments[2]));
  return answer (true);
}

/* Each has the name of its event. */
static const PyMethodDef callbacks[] = {
  { "PY_START", on_start, PY_METH_FASTCALL },
  { "PY_RESUME", on_start, PY_METH_FASTCALL },
  { "PY_THROW", on_throw, PY_METH_FASTCALL },
  { "PY_RETURN", on_return, PY_METH_FASTCALL },
  { "PY_YIELD", on_return, PY_METH_FASTCALL },
  { "PY_UNWIND", on_unwind, PY_METH_FASTCALL },
  { "CALL", on_call, PY_METH_FASTCALL },
  { "C_RETURN", on_builtin_return, PY_METH_FASTCALL },
  { "C_RAISE", on_builtin_return, PY_METH_FASTCALL },
};

static bool
succeeded (PyObject *result)
{
  Py_DecRef (result);
  return result != NULL;
}

bool
rs_python_start_monitoring (PyObject *monitoring)
{
  PyObject *events = PyObject_GetAttrString (monitoring, "events");
  bool is_sound = events != NULL && (disable = PyObject_GetAttrString (monitoring, "DISABLE")) != NULL
                  && succeeded (PyObject_CallMethod (monitoring, "use_tool_id", "is", TOOL, "Ringside"));
  long all_events = 0;

  for (size_t i = 0; is_sound && i < sizeof callbacks / sizeof *callbacks; i++)
    {
      long event = rs_python_get_number (events, callbacks[i].name);

      all_events |= event;
      is_sound = succeeded (PyObject_CallMethod (monitoring, "register_callback", "ilN", TOOL, event,
                                                 PyCMethod_New (&callbacks[i], NULL, NULL, NULL)));
    }
  is_sound = is_sound && succeeded (PyObject_CallMethod (monitoring, "set_events", "il", TOOL, all_events));
  Py_DecRef (events);
  PyErr_Clear ();
  return is_sound;
}
