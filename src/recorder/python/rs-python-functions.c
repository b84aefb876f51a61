#include "recorder/python/rs-python-functions.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "recorder/python/rs-python-values.h"

/* More than the tracer keeps, so that it sees where it must cut. */
#define MAX_NAME_LENGTH 1040

_Atomic uint64_t rs_python_recent[1 << RS_PYTHON_RECENT_BITS];

static ssize_t extra_index;
/* Some versions without a GIL let two threads grow a code object's extras at once. */
static pthread_mutex_t extra_lock = PTHREAD_MUTEX_INITIALIZER;

static void
remember (const void *key, RingsideFunction function)
{
  atomic_store_explicit (rs_python_find_recent (key), rs_python_get_tag (key) << 32 | function,
                         memory_order_relaxed);
}

/* Another code object may come to lie at the same address. */
static void
forget_code (void *code)
{
  if (code != NULL)
    atomic_store_explicit (rs_python_find_recent (code), 0, memory_order_relaxed);
}

bool
rs_python_functions_init (void)
{
  extra_index = (PyUnstable_Eval_RequestCodeExtraIndex ?: _PyEval_RequestCodeExtraIndex) (forget_code);
  return extra_index >= 0;
}

/* It does not wait for the lock: Python may stop the thread that has it, and a fork may lose that thread. */
static bool
watch_code (PyObject *code)
{
  void *watched = NULL;
  bool is_watched;

  if (pthread_mutex_trylock (&extra_lock) != 0)
    return false;
  (PyUnstable_Code_GetExtra ?: _PyCode_GetExtra) (code, extra_index, &watched);
  is_watched =
      watched != NULL || (PyUnstable_Code_SetExtra ?: _PyCode_SetExtra) (code, extra_index, code) == 0;
  pthread_mutex_unlock (&extra_lock);
  return is_watched;
}

/* Empty if there is no such attribute. */
static RingsideText
copy_attribute (PyObject *code, const char *name, uint16_t units[MAX_NAME_LENGTH])
{
  PyObject *string = PyObject_GetAttrString (code, name);
  RingsideText text =
      string != NULL ? rs_python_copy_text (string, units, MAX_NAME_LENGTH) : (RingsideText){ 0 };

  Py_DecRef (string);
  PyErr_Clear ();
  return text;
}

RingsideFunction
rs_python_define_code (PyObject *code)
{
  uint16_t name_units[MAX_NAME_LENGTH], file_units[MAX_NAME_LENGTH];
  RingsideText name = copy_attribute (code, "co_qualname", name_units);
  RingsideFunction function;

  /* Before 3.11. */
  if (name.length == 0)
    name = copy_attribute (code, "co_name", name_units);
  function = ringside_function (name, copy_attribute (code, "co_filename", file_units),
                                rs_python_get_number (code, "co_firstlineno"), 0, RINGSIDE_TIER_INTERPRETER);
  if (watch_code (code))
    remember (code, function);
  PyErr_Clear ();
  return function;
}

/* That of the base of @type that defines @method, or else its own. */
static const char *
find_class_name (PyObject *type, const PyMethodDef *method)
{
  const RsPythonType *description;

  for (PyObject *base = type; base != NULL; base = description->base)
    {
      description = rs_python_get_body (base);
      for (const PyMethodDef *own = description->methods; own != NULL && own->name != NULL; own++)
        if (own == method)
          return description->name;
    }
  description = rs_python_get_body (type);
  return description->name;
}

/* "time.sleep", "list.append" or "len". */
RingsideFunction
rs_python_define_builtin (const PyMethodDef *method, PyObject *module, PyObject *owner)
{
  const char *prefix = NULL;
  char name[RINGSIDE_MAX_TEXT];
  RingsideFunction function;

  if (module != NULL && rs_python_is (module, PY_STRING))
    prefix = PyUnicode_AsUTF8 (module);
  else if (owner != NULL && !PyType_IsSubtype (rs_python_get_type (owner), &PyModule_Type))
    prefix = find_class_name (rs_python_is (owner, PY_TYPE) ? owner : rs_python_get_type (owner), method);
  PyErr_Clear ();
  if (prefix == NULL || strcmp (prefix, "builtins") == 0)
    prefix = "";
  snprintf (name, sizeof name, "%s%s%s", prefix, prefix[0] != '\0' ? "." : "", method->name);
  function = ringside_function ((RingsideText){ name, strlen (name) }, (RingsideText){ 0 }, 0, 0,
                                RINGSIDE_TIER_BUILTIN);
  remember (method, function);
  return function;
}
