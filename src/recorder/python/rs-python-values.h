/* Summaries of Python objects. No code of the script runs to make one: no __repr__, property or iterator. */
#pragma once

#include <Python.h>

#include "recorder/include/ringside-runtime.h"

/* It points into @string. */
RingsideText rs_python_get_text (PyObject *string);
/* The base of @type that defines @method, or else @type. */
PyTypeObject *rs_python_find_owner (PyTypeObject *type, const PyMethodDef *method);

/* The arguments of @frame on entry, else @result, which is NULL if the call raised. */
void rs_python_record_values (RingsideFunction function, PyFrameObject *frame, PyCodeObject *code,
                              bool is_entry, PyObject *result);
