/* What the module uses of CPython, as it is in every version from 3.9 on, so that one build serves them all.
 * Only the size of an object's header differs, and a function that some versions lack is weak. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct PyObject PyObject;
typedef struct PyThreadState PyThreadState;

typedef PyObject *(*PyFastFunction) (PyObject *self, PyObject *const *arguments, ssize_t n_arguments);
typedef int (*PyProfileHook) (PyObject *data, PyObject *frame, int event, PyObject *argument);

typedef struct
{
  const char *name;
  PyFastFunction function;
  int flags;
  const char *doc;
} PyMethodDef;

#define PY_METH_FASTCALL 0x80

/* ---- What follows the header of an object ---- */

typedef struct
{
  ssize_t size;
  const char *name;
  void *other_slots_1[7];
  PyObject *(*repr) (PyObject *);
  void *other_slots_2[9];
  unsigned long flags;
  void *other_slots_3[5];
  PyObject *(*iterate) (PyObject *);
  void *other_slots_4[1];
  const PyMethodDef *methods;
  void *other_slots_5[2];
  PyObject *base;
} RsPythonType;

typedef struct
{
  const PyMethodDef *method;
  PyObject *self, *module;
} RsPythonBuiltin;

typedef struct
{
  PyObject *type, *name, *qualified_name;
  const PyMethodDef *method;
} RsPythonMethodDescriptor;

/* The flags of a type that say which it derives from. */
enum
{
  PY_INTEGER = 1 << 24,
  PY_LIST = 1 << 25,
  PY_TUPLE = 1 << 26,
  PY_BYTES = 1 << 27,
  PY_STRING = 1 << 28,
  PY_DICT = 1 << 29,
  PY_EXCEPTION = 1 << 30,
};
#define PY_TYPE (1UL << 31)

#pragma GCC visibility push(default)
#define WEAK __attribute__ ((weak))

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
extern PyObject _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct;
extern PyObject PyCFunction_Type, PyCMethod_Type, PyDict_Type, PyFloat_Type, PyFrozenSet_Type,
    PyFunction_Type, PyList_Type, PyLong_Type, PyMethodDescr_Type, PyMethod_Type, PyModule_Type, PySet_Type,
    PyType_Type;

void Py_IncRef (PyObject *object);
void Py_DecRef (PyObject *object);
void PyErr_Clear (void);

PyObject *PyObject_CallMethod (PyObject *object, const char *name, const char *format, ...);
PyObject *PyObject_GetAttrString (PyObject *object, const char *name);
PyObject *PyObject_GetItem (PyObject *object, PyObject *key);
PyObject *PyIter_Next (PyObject *iterator);
int PyType_IsSubtype (PyObject *type, PyObject *base);
PyObject *PyCMethod_New (const PyMethodDef *method, PyObject *self, PyObject *module, PyObject *type);
PyObject *PyMethod_Function (PyObject *method);

ssize_t PyBytes_Size (PyObject *bytes);
int PyDict_DelItem (PyObject *dict, PyObject *key);
int PyDict_Next (PyObject *dict, ssize_t *position, PyObject **out_key, PyObject **out_value);
ssize_t PyDict_Size (PyObject *dict);
double PyFloat_AsDouble (PyObject *number);
PyObject *PyList_GetItem (PyObject *list, ssize_t index);
ssize_t PyList_Size (PyObject *list);
long long PyLong_AsLongLongAndOverflow (PyObject *integer, int *out_overflow);
size_t _PyLong_NumBits (PyObject *integer);
ssize_t PySet_Size (PyObject *set);
PyObject *PyTuple_GetItem (PyObject *tuple, ssize_t index);
ssize_t PyTuple_Size (PyObject *tuple);
const char *PyUnicode_AsUTF8 (PyObject *string);
ssize_t PyUnicode_GetLength (PyObject *string);
uint32_t PyUnicode_ReadChar (PyObject *string, ssize_t index);

int PySys_AddAuditHook (int (*hook) (const char *event, PyObject *arguments, void *data), void *data);
PyObject *PyImport_ImportModule (const char *name);
PyObject *PySys_GetObject (const char *name);
PyObject *PyEval_GetFrame (void);
PyObject *PyFrame_GetCode (PyObject *frame);
void *PyInterpreterState_Get (void);
PyThreadState *PyInterpreterState_ThreadHead (void *interpreter);
PyThreadState *PyThreadState_Next (PyThreadState *thread);
uint64_t PyThreadState_GetID (PyThreadState *thread);

/* Until 3.11. */
int _PyEval_SetProfile (PyThreadState *thread, PyProfileHook hook, PyObject *data) WEAK;
ssize_t _PyEval_RequestCodeExtraIndex (void (*destroy) (void *)) WEAK;
int _PyCode_GetExtra (PyObject *code, ssize_t index, void **out_extra) WEAK;
int _PyCode_SetExtra (PyObject *code, ssize_t index, void *extra) WEAK;
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* From 3.12 on. */
ssize_t PyUnstable_Eval_RequestCodeExtraIndex (void (*destroy) (void *)) WEAK;
int PyUnstable_Code_GetExtra (PyObject *code, ssize_t index, void **out_extra) WEAK;
int PyUnstable_Code_SetExtra (PyObject *code, ssize_t index, void *extra) WEAK;

/* From 3.13 on. They do nothing where there is a GIL. */
typedef struct
{
  void *words[2];
} PyCriticalSection;

void PyCriticalSection_Begin (PyCriticalSection *section, PyObject *object) WEAK;
void PyCriticalSection_End (PyCriticalSection *section) WEAK;

#undef WEAK
#pragma GCC visibility pop

/* In words. The last is the object's type. */
extern size_t rs_python_header_length;

static inline void *
rs_python_get_body (PyObject *object)
{
  return (PyObject **) object + rs_python_header_length;
}

static inline PyObject *
rs_python_get_type (PyObject *object)
{
  return ((PyObject **) object)[rs_python_header_length - 1];
}

static inline const RsPythonType *
rs_python_describe_type (PyObject *object)
{
  return rs_python_get_body (rs_python_get_type (object));
}

static inline bool
rs_python_is (PyObject *object, unsigned long type_flag)
{
  return (rs_python_describe_type (object)->flags & type_flag) != 0;
}
