/* A Python module whose profile hook only reads the clock: the least that any tracer can add. */
#include <Python.h>

static int
read_clock (PyObject *unused, PyFrameObject *frame, int event, PyObject *argument)
{
  struct timespec now;

  return clock_gettime (CLOCK_MONOTONIC, &now);
}

PyMODINIT_FUNC
PyInit_clock_hook (void)
{
  static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "clock_hook" };

  PyEval_SetProfile (read_clock, NULL);
  return PyModule_Create (&definition);
}
