#include "rs-python-values.h"

#define LITERAL(text) ((RingsideText){ text, sizeof (text) - 1 })

enum
{
  MAX_DECIMAL_BITS = 512,
  N_DECIMALS = 16,
};

/* What summaries point into. It is too large for a thread's stack. */
static struct
{
  RingsideSummary items[RINGSIDE_MAX_ARGUMENTS][2 * RINGSIDE_MAX_ITEMS];
  PyObject *decimals[N_DECIMALS];
  size_t n_decimals;
} scratch;

RingsideText
rs_python_get_text (PyObject *string)
{
  RingsideText text = { PyUnicode_DATA (string), PyUnicode_GET_LENGTH (string), RINGSIDE_LATIN1 };
  Py_ssize_t size;

  if (PyUnicode_KIND (string) == PyUnicode_2BYTE_KIND)
    text.encoding = RINGSIDE_UTF16;
  if (PyUnicode_KIND (string) != PyUnicode_4BYTE_KIND)
    return text;
  text.units = PyUnicode_AsUTF8AndSize (string, &size);
  if (text.units != NULL)
    return (RingsideText){ text.units, size, RINGSIDE_UTF8 };
  PyErr_Clear ();
  return LITERAL ("…");
}

PyTypeObject *
rs_python_find_owner (PyTypeObject *type, const PyMethodDef *method)
{
  for (PyTypeObject *base = type; base != NULL; base = base->tp_base)
    for (const PyMethodDef *own = base->tp_methods; own != NULL && own->ml_name != NULL; own++)
      if (own == method)
        return base;
  return type;
}

static RingsideText
get_class (PyObject *object)
{
  return (RingsideText){ Py_TYPE (object)->tp_name, strlen (Py_TYPE (object)->tp_name) };
}

static size_t
describe_object (const void *host, char *buffer, size_t size)
{
  PyObject *object = (PyObject *) host;

  if (PyBytes_Check (object))
    return snprintf (buffer, size, "<%zd bytes>", PyBytes_GET_SIZE (object));
  if (PyType_Check (object))
    return snprintf (buffer, size, "<class %s>", ((PyTypeObject *) object)->tp_name);
  return snprintf (buffer, size, "<%s at %p>", Py_TYPE (object)->tp_name, host);
}

static RingsideSummary
summarise_integer (PyObject *integer)
{
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow (integer, &overflow);
  PyObject *decimal = NULL;

  if (overflow == 0)
    return (RingsideSummary){ RINGSIDE_SUMMARY_INTEGER, .integer = value };
  if (scratch.n_decimals < N_DECIMALS && _PyLong_NumBits (integer) <= MAX_DECIMAL_BITS)
    decimal = PyLong_Type.tp_repr (integer);
  if (decimal != NULL)
    scratch.decimals[scratch.n_decimals++] = decimal;
  return (RingsideSummary){ RINGSIDE_SUMMARY_BIG_INTEGER, .text = decimal != NULL
                                                                      ? rs_python_get_text (decimal)
                                                                      : LITERAL ("<large int>") };
}

static RingsideSummary summarise (PyObject *object, RingsideSummary *items);

/* @items is NULL within another collection. */
static RingsideSummary
summarise_collection (PyObject *object, RingsideSummary *items)
{
  RingsideSummary summary = { RINGSIDE_SUMMARY_ARRAY, .text = get_class (object), .items = items };
  Py_ssize_t position = 0;
  PyObject *key, *value;

  if (PyList_CheckExact (object) || PyDict_CheckExact (object))
    summary.text = (RingsideText){ 0 };
  if (PyDict_Check (object))
    {
      summary.kind = RINGSIDE_SUMMARY_MAP;
      summary.length = PyDict_GET_SIZE (object);
      for (; items != NULL && summary.n_items < RINGSIDE_MAX_ITEMS
             && PyDict_Next (object, &position, &key, &value);
           summary.n_items++)
        {
          *items++ = summarise (key, NULL);
          *items++ = summarise (value, NULL);
        }
    }
  else if (PyAnySet_Check (object))
    {
      const PySetObject *set = (PySetObject *) object;

      summary.kind = RINGSIDE_SUMMARY_SET;
      summary.length = PySet_GET_SIZE (object);
      for (; items != NULL && summary.n_items < RINGSIDE_MAX_ITEMS && position <= set->mask; position++)
        if (set->table[position].key != NULL && set->table[position].hash != -1)
          items[summary.n_items++] = summarise (set->table[position].key, NULL);
    }
  else
    {
      summary.length = PySequence_Fast_GET_SIZE (object);
      for (; items != NULL && summary.n_items < RINGSIDE_MAX_ITEMS && summary.n_items < summary.length;
           summary.n_items++)
        items[summary.n_items] = summarise (PySequence_Fast_GET_ITEM (object, summary.n_items), NULL);
    }
  return summary;
}

static RingsideSummary
summarise (PyObject *object, RingsideSummary *items)
{
  if (object == NULL)
    return (RingsideSummary){ RINGSIDE_SUMMARY_UNDEFINED };
  if (object == Py_None)
    return (RingsideSummary){ RINGSIDE_SUMMARY_NULL };
  if (PyBool_Check (object))
    return (RingsideSummary){ RINGSIDE_SUMMARY_BOOL, .integer = object == Py_True };
  if (PyLong_Check (object))
    return summarise_integer (object);
  if (PyFloat_Check (object))
    return (RingsideSummary){ RINGSIDE_SUMMARY_DOUBLE, .real = PyFloat_AS_DOUBLE (object) };
  if (PyUnicode_Check (object))
    return (RingsideSummary){ RINGSIDE_SUMMARY_STRING, .text = rs_python_get_text (object) };
  if (PyList_Check (object) || PyTuple_Check (object) || PyDict_Check (object) || PyAnySet_Check (object))
    return summarise_collection (object, items);
  if (PyFunction_Check (object))
    return (RingsideSummary){ RINGSIDE_SUMMARY_FUNCTION,
                              .text = rs_python_get_text (((PyFunctionObject *) object)->func_qualname) };
  if (PyExceptionInstance_Check (object))
    return (RingsideSummary){ RINGSIDE_SUMMARY_ERROR, .text = get_class (object) };
  return (RingsideSummary){ RINGSIDE_SUMMARY_HOST, .host = object, .describe = describe_object };
}

static void
write_values (RingsideFunction function, const RingsideText *names, PyObject *const *objects, size_t n_values)
{
  RingsideArgument values[RINGSIDE_MAX_ARGUMENTS];

  for (size_t i = 0; i < n_values; i++)
    values[i] = (RingsideArgument){ names[i], summarise (objects[i], scratch.items[i]) };
  ringside_function_values (function, values, n_values);
  while (scratch.n_decimals > 0)
    Py_DECREF (scratch.decimals[--scratch.n_decimals]);
}

static void
record_arguments (RingsideFunction function, PyFrameObject *frame, PyCodeObject *code)
{
  size_t n_declared = code->co_argcount + code->co_kwonlyargcount + !!(code->co_flags & CO_VARARGS)
                      + !!(code->co_flags & CO_VARKEYWORDS);
  size_t n_values = n_declared < RINGSIDE_MAX_ARGUMENTS ? n_declared : RINGSIDE_MAX_ARGUMENTS;
  PyObject *locals = n_values > 0 ? PyFrame_GetLocals (frame) : NULL;
  RingsideText names[RINGSIDE_MAX_ARGUMENTS];
  PyObject *objects[RINGSIDE_MAX_ARGUMENTS];

  if (locals == NULL)
    return;
  for (size_t i = 0; i < n_values; i++)
    {
      PyObject *name = PyTuple_GET_ITEM (code->co_localsplusnames, i);

      names[i] = rs_python_get_text (name);
      objects[i] = PyObject_GetItem (locals, name);
      PyErr_Clear ();
    }
  write_values (function, names, objects, n_values);
  for (size_t i = 0; i < n_values; i++)
    Py_XDECREF (objects[i]);
  Py_DECREF (locals);
}

void
rs_python_record_values (RingsideFunction function, PyFrameObject *frame, PyCodeObject *code, bool is_entry,
                         PyObject *result)
{
  if (is_entry)
    record_arguments (function, frame, code);
  else if (result != NULL)
    write_values (function, &LITERAL ("return"), &result, 1);
  PyErr_Clear ();
}
