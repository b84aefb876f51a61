/* Traces CPython's functions through ringside-runtime.h. libringside loads this module before the interpreter
 * starts, so the script, its environment and its imports are as without it. */
#include <string.h>

#include "recorder/python/rs-python-functions.h"
#include "recorder/python/rs-python-hooks.h"

size_t rs_python_header_length;

static void
start_tracing (void)
{
  PyObject *monitoring = PySys_GetObject ("monitoring");

  /* The type of types is its own type. */
  while (((PyObject **) &PyType_Type)[rs_python_header_length++] != &PyType_Type)
    ;
  if (!rs_python_functions_init ())
    ringside_stop_tracing ("Python has no room for a profiler's data");
  else if (PyUnstable_Code_GetExtra == NULL)
    rs_python_start_profile_hook ();
  else if (monitoring == NULL || !rs_python_start_monitoring (monitoring))
    ringside_stop_tracing ("Python's sys.monitoring is taken by another tool");
}

/* Audit hooks are the one way in before the interpreter has started. */
static int
on_audit (const char *event, PyObject *arguments, void *unused)
{
  if (rs_python_header_length == 0 && strncmp (event, "cpython.run_", strlen ("cpython.run_")) == 0)
    start_tracing ();
  return 0;
}

__attribute__ ((constructor)) static void
start (void)
{
  PySys_AddAuditHook (on_audit, NULL);
}
