/* Summaries of Python objects. No code of the script runs to make one: no __repr__, property or iterator. */
#pragma once

#include "recorder/include/ringside-runtime.h"
#include "recorder/python/rs-python-api.h"

/* As much of @string as fits into @units. */
RingsideText rs_python_copy_text (PyObject *string, uint16_t *units, size_t capacity);
/* An attribute that is an integer, or 0. */
long rs_python_get_number (PyObject *object, const char *name);

/* Those of the running frame, whose code is @code. */
void rs_python_record_arguments (RingsideFunction function, PyObject *code);
void rs_python_record_result (RingsideFunction function, PyObject *result);

static inline void
rs_python_enter (RingsideFunction function, PyObject *code)
{
  ringside_function_enter (function);
  if (ringside_function_wants_values (function))
    rs_python_record_arguments (function, code);
}

/* @result is NULL if the call raised. */
static inline void
rs_python_leave (RingsideFunction function, PyObject *result)
{
  if (ringside_function_wants_values (function) && result != NULL)
    rs_python_record_result (function, result);
  ringside_function_leave (function);
}
