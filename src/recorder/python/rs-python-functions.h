/* The RingsideFunctions of Python's functions. Any thread may ask, with or without a GIL. */
#pragma once

#include <stdatomic.h>

#include "recorder/include/ringside-runtime.h"
#include "recorder/python/rs-python-api.h"

#define RS_PYTHON_RECENT_BITS 14

/* Those of recent code objects and PyMethodDefs. An entry's upper half is what its place does not tell of the
 * address, so that one load gets both. */
extern _Atomic uint64_t rs_python_recent[1 << RS_PYTHON_RECENT_BITS];

/* Once the interpreter has started. */
bool rs_python_functions_init (void);

RingsideFunction rs_python_define_code (PyObject *code);
/* @owner is the object or the type that it is a method of, or NULL. */
RingsideFunction rs_python_define_builtin (const PyMethodDef *method, PyObject *module, PyObject *owner);

static inline uint64_t
rs_python_get_tag (const void *key)
{
  return (uintptr_t) key >> (3 + RS_PYTHON_RECENT_BITS) | UINT64_C (1) << 31;
}

static inline _Atomic uint64_t *
rs_python_find_recent (const void *key)
{
  return &rs_python_recent[((uintptr_t) key >> 3 ^ rs_python_get_tag (key)) % (1 << RS_PYTHON_RECENT_BITS)];
}

static inline bool
rs_python_recall (const void *key, RingsideFunction *out_function)
{
  uint64_t entry = atomic_load_explicit (rs_python_find_recent (key), memory_order_relaxed);

  *out_function = (RingsideFunction) entry;
  return entry >> 32 == rs_python_get_tag (key);
}

static inline RingsideFunction
rs_python_find_code (PyObject *code)
{
  RingsideFunction function;

  return rs_python_recall (code, &function) ? function : rs_python_define_code (code);
}

/* NULL unless @callable is a built-in function, or such a method that is bound. */
static inline const RsPythonBuiltin *
rs_python_as_builtin (PyObject *callable)
{
  PyObject *type = rs_python_get_type (callable);

  return type == &PyCFunction_Type || type == &PyCMethod_Type ? rs_python_get_body (callable) : NULL;
}

/* 0 unless @callable is built in. */
static inline RingsideFunction
rs_python_find_builtin (PyObject *callable)
{
  const RsPythonMethodDescriptor *descriptor = rs_python_get_body (callable);
  const RsPythonBuiltin *builtin = rs_python_as_builtin (callable);
  RingsideFunction function;

  if (builtin != NULL)
    return rs_python_recall (builtin->method, &function)
               ? function
               : rs_python_define_builtin (builtin->method, builtin->module, builtin->self);
  if (rs_python_get_type (callable) != &PyMethodDescr_Type)
    return 0;
  return rs_python_recall (descriptor->method, &function)
             ? function
             : rs_python_define_builtin (descriptor->method, NULL, descriptor->type);
}
