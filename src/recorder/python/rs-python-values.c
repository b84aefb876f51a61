#include "recorder/python/rs-python-values.h"

#include <stdio.h>
#include <string.h>

#define LITERAL(text) ((RingsideText){ text, sizeof (text) - 1 })

enum
{
  MAX_DECIMAL_BITS = 512,
  TAKES_MORE_POSITIONALS = 4,
  TAKES_MORE_KEYWORDS = 8,
  /* Two more than are kept, so that the tracer sees where it must cut, also before a surrogate pair. */
  TEXT_LENGTH = RINGSIDE_MAX_TEXT + 2,
  /* A name, a value, and the keys and values of a dict. */
  OBJECTS_PER_VALUE = 2 + 2 * RINGSIDE_MAX_ITEMS,
  MAX_OBJECTS = RINGSIDE_MAX_ARGUMENTS * OBJECTS_PER_VALUE,
};

/* What the summaries of one call point into. Without a GIL, another thread may drop a collection's items. */
typedef struct
{
  size_t n_items, n_units;
  RingsideSummary items[MAX_OBJECTS];
  PyObject *owned_items[MAX_OBJECTS];
  uint16_t units[MAX_OBJECTS * TEXT_LENGTH];
} Scratch;

/* It is too large for a thread's stack. A thread gets one when it first needs it. */
static _Thread_local Scratch scratch;

RingsideText
rs_python_copy_text (PyObject *string, uint16_t *units, size_t capacity)
{
  ssize_t n_characters = PyUnicode_GetLength (string);
  size_t length = 0;

  for (ssize_t i = 0; i < n_characters && length + 1 < capacity; i++)
    {
      uint32_t character = PyUnicode_ReadChar (string, i);

      if (character > UINT16_MAX)
        {
          units[length++] = 0xd800 | (character - 0x10000) >> 10;
          character = 0xdc00 | (character & 0x3ff);
        }
      units[length++] = character;
    }
  return (RingsideText){ units, length, RINGSIDE_UTF16 };
}

long
rs_python_get_number (PyObject *object, const char *name)
{
  PyObject *attribute = PyObject_GetAttrString (object, name);
  long number = attribute != NULL ? PyLong_AsLongLongAndOverflow (attribute, &(int){ 0 }) : 0;

  Py_DecRef (attribute);
  PyErr_Clear ();
  return number;
}

static RingsideText
keep_text (PyObject *string)
{
  RingsideText text = rs_python_copy_text (string, scratch.units + scratch.n_units, TEXT_LENGTH);

  scratch.n_units += text.length;
  return text;
}

/* @string, which may be NULL, is a new reference. */
static RingsideText
take_text (PyObject *string, RingsideText otherwise)
{
  RingsideText text = string != NULL ? keep_text (string) : otherwise;

  Py_DecRef (string);
  return text;
}

static RingsideText
get_class (PyObject *object)
{
  const char *name = rs_python_describe_type (object)->name;

  return (RingsideText){ name, strlen (name) };
}

static bool
is_instance (PyObject *object, PyObject *type)
{
  return PyType_IsSubtype (rs_python_get_type (object), type);
}

static size_t
describe_object (const void *host, char *buffer, size_t size)
{
  PyObject *object = (PyObject *) host;

  if (rs_python_is (object, PY_BYTES))
    return snprintf (buffer, size, "<%zd bytes>", PyBytes_Size (object));
  if (rs_python_is (object, PY_TYPE))
    return snprintf (buffer, size, "<class %s>", ((const RsPythonType *) rs_python_get_body (object))->name);
  return snprintf (buffer, size, "<%s at %p>", rs_python_describe_type (object)->name, host);
}

static RingsideSummary
summarise_integer (PyObject *integer)
{
  const RsPythonType *type = rs_python_get_body (&PyLong_Type);
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow (integer, &overflow);

  if (overflow == 0)
    return (RingsideSummary){ RINGSIDE_SUMMARY_INTEGER, .integer = value };
  return (RingsideSummary){ RINGSIDE_SUMMARY_BIG_INTEGER,
                            .text = take_text (
                                _PyLong_NumBits (integer) <= MAX_DECIMAL_BITS ? type->repr (integer) : NULL,
                                LITERAL ("<large int>")) };
}

/* ---- Collections ---- */

static void
keep_item (PyObject *item)
{
  Py_IncRef (item);
  scratch.owned_items[scratch.n_items++] = item;
}

static void
keep_set_items (PyObject *set)
{
  const RsPythonType *type = rs_python_get_body (&PySet_Type);
  PyObject *iterator = type->iterate (set), *item;

  for (int i = 0; iterator != NULL && i < RINGSIDE_MAX_ITEMS && (item = PyIter_Next (iterator)) != NULL; i++)
    scratch.owned_items[scratch.n_items++] = item;
  Py_DecRef (iterator);
}

static void
keep_items (PyObject *object, const RingsideSummary *summary)
{
  PyObject *key, *value;
  PyCriticalSection section;
  ssize_t position = 0;

  if (summary->kind == RINGSIDE_SUMMARY_SET)
    {
      keep_set_items (object);
      return;
    }
  if (PyCriticalSection_Begin != NULL)
    PyCriticalSection_Begin (&section, object);
  for (ssize_t i = 0; i < RINGSIDE_MAX_ITEMS && i < (ssize_t) summary->length; i++)
    if (summary->kind == RINGSIDE_SUMMARY_ARRAY)
      {
        value = (rs_python_is (object, PY_LIST) ? PyList_GetItem : PyTuple_GetItem) (object, i);
        if (value != NULL)
          keep_item (value);
      }
    else if (PyDict_Next (object, &position, &key, &value))
      {
        keep_item (key);
        keep_item (value);
      }
  if (PyCriticalSection_End != NULL)
    PyCriticalSection_End (&section);
}

static RingsideSummary summarise (PyObject *object, bool is_nested);

static RingsideSummary
summarise_collection (PyObject *object, RingsideSummaryKind kind, ssize_t length, bool is_nested)
{
  PyObject *type = rs_python_get_type (object);
  size_t first = scratch.n_items;
  RingsideSummary summary = { kind, .length = length, .items = scratch.items + first };

  if (type != &PyList_Type && type != &PyDict_Type)
    summary.text = get_class (object);
  if (!is_nested)
    keep_items (object, &summary);
  PyErr_Clear ();
  for (size_t i = first; i < scratch.n_items; i++)
    scratch.items[i] = summarise (scratch.owned_items[i], true);
  summary.n_items = (scratch.n_items - first) / (kind == RINGSIDE_SUMMARY_MAP ? 2 : 1);
  return summary;
}

static RingsideSummary
summarise (PyObject *object, bool is_nested)
{
  if (object == NULL)
    return (RingsideSummary){ RINGSIDE_SUMMARY_UNDEFINED };
  if (object == &_Py_NoneStruct)
    return (RingsideSummary){ RINGSIDE_SUMMARY_NULL };
  if (object == &_Py_TrueStruct || object == &_Py_FalseStruct)
    return (RingsideSummary){ RINGSIDE_SUMMARY_BOOL, .integer = object == &_Py_TrueStruct };
  if (rs_python_is (object, PY_INTEGER))
    return summarise_integer (object);
  if (rs_python_is (object, PY_STRING))
    return (RingsideSummary){ RINGSIDE_SUMMARY_STRING, .text = keep_text (object) };
  if (rs_python_is (object, PY_LIST | PY_TUPLE))
    return summarise_collection (object, RINGSIDE_SUMMARY_ARRAY,
                                 (rs_python_is (object, PY_LIST) ? PyList_Size : PyTuple_Size) (object),
                                 is_nested);
  if (rs_python_is (object, PY_DICT))
    return summarise_collection (object, RINGSIDE_SUMMARY_MAP, PyDict_Size (object), is_nested);
  if (rs_python_is (object, PY_EXCEPTION))
    return (RingsideSummary){ RINGSIDE_SUMMARY_ERROR, .text = get_class (object) };
  if (is_instance (object, &PyFloat_Type))
    return (RingsideSummary){ RINGSIDE_SUMMARY_DOUBLE, .real = PyFloat_AsDouble (object) };
  if (is_instance (object, &PySet_Type) || is_instance (object, &PyFrozenSet_Type))
    return summarise_collection (object, RINGSIDE_SUMMARY_SET, PySet_Size (object), is_nested);
  if (rs_python_get_type (object) == &PyFunction_Type)
    return (RingsideSummary){ RINGSIDE_SUMMARY_FUNCTION,
                              .text =
                                  take_text (PyObject_GetAttrString (object, "__qualname__"), LITERAL ("")) };
  return (RingsideSummary){ RINGSIDE_SUMMARY_HOST, .host = object, .describe = describe_object };
}

/* ---- Calls ---- */

static void
write_values (RingsideFunction function, const RingsideArgument *values, size_t n_values)
{
  ringside_function_values (function, values, n_values);
  while (scratch.n_items > 0)
    Py_DecRef (scratch.owned_items[--scratch.n_items]);
  scratch.n_units = 0;
  PyErr_Clear ();
}

static size_t
count_arguments (PyObject *code)
{
  long flags = rs_python_get_number (code, "co_flags");
  long count = rs_python_get_number (code, "co_argcount") + rs_python_get_number (code, "co_kwonlyargcount")
               + !!(flags & TAKES_MORE_POSITIONALS) + !!(flags & TAKES_MORE_KEYWORDS);

  return count < RINGSIDE_MAX_ARGUMENTS ? count : RINGSIDE_MAX_ARGUMENTS;
}

/* Before 3.13 the frame keeps its locals' copy, and would keep them alive. The script may hold that too. */
static void
empty_snapshot (PyObject *locals, PyObject *names)
{
  const uint32_t *n_references = (const uint32_t *) locals;

  if (rs_python_get_type (locals) != &PyDict_Type || *n_references > 2)
    return;
  for (ssize_t i = 0; i < PyTuple_Size (names); i++)
    if (PyDict_DelItem (locals, PyTuple_GetItem (names, i)) != 0)
      PyErr_Clear ();
}

void
rs_python_record_arguments (RingsideFunction function, PyObject *code)
{
  size_t n_values = count_arguments (code);
  PyObject *frame = n_values > 0 ? PyEval_GetFrame () : NULL;
  PyObject *locals = frame != NULL ? PyObject_GetAttrString (frame, "f_locals") : NULL;
  PyObject *names = locals != NULL ? PyObject_GetAttrString (code, "co_varnames") : NULL;
  RingsideArgument values[RINGSIDE_MAX_ARGUMENTS];
  PyObject *objects[RINGSIDE_MAX_ARGUMENTS];

  if (names == NULL || PyTuple_Size (names) < (ssize_t) n_values)
    n_values = 0;
  for (size_t i = 0; i < n_values; i++)
    {
      PyObject *name = PyTuple_GetItem (names, (ssize_t) i);

      objects[i] = PyObject_GetItem (locals, name);
      PyErr_Clear ();
      values[i] = (RingsideArgument){ keep_text (name), summarise (objects[i], false) };
    }
  write_values (function, values, n_values);
  for (size_t i = 0; i < n_values; i++)
    Py_DecRef (objects[i]);
  if (names != NULL)
    empty_snapshot (locals, names);
  Py_DecRef (names);
  Py_DecRef (locals);
}

void
rs_python_record_result (RingsideFunction function, PyObject *result)
{
  write_values (function, &(RingsideArgument){ LITERAL ("return"), summarise (result, false) }, 1);
}
