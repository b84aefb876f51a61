/* The metadata is a table of strings and a tree of elements with attributes, much as in XML:
 *
 *   root > metadata > class (id, name) > field (name, class, constantPool, dimension) > annotation (class,
 * value)
 *
 * A field may come before its class, so the tree is walked twice. */
#include "formats/jfr/rs-jfr-private.h"

static const char *const role_names[RS_JFR_N_ROLES] = {
  "startTime", "duration",     "eventThread", "sampledThread", "stackTrace", "truncated",
  "frames",    "method",       "lineNumber",  "type",          "name",       "descriptor",
  "javaName",  "javaThreadId", "osName",      "osThreadId",    "virtual",
};

/* In the order of RsJfrKind. */
static const char *const kind_names[] = { "",    "boolean", "byte",  "char",   "short",
                                          "int", "long",    "float", "double", "java.lang.String",
                                          NULL };

typedef struct
{
  RsJfr *jfr;
  RsJfrCursor cursor;
  GPtrArray *strings;
  gboolean knows_types;
} Walk;

typedef struct
{
  const char *tag;
  const char *name, *id, *class_id, *value;
  gboolean is_constant, is_array;
} Element;

void
rs_jfr_type_free (gpointer data)
{
  RsJfrType *type = data;

  g_free (type->fields);
  g_free (type->plan);
  g_free (type);
}

guint
rs_jfr_find_field (const RsJfrType *type, const char *name)
{
  guint field = 0;

  while (field < type->n_fields && !g_str_equal (type->fields[field].name, name))
    field++;
  return field;
}

static const char *
read_word (Walk *self)
{
  guint64 index = rs_jfr_read_number (self->jfr, &self->cursor);

  if (index < self->strings->len)
    return g_ptr_array_index (self->strings, index);
  rs_jfr_fail (self->jfr, &self->cursor);
  return "";
}

static Element
read_element (Walk *self)
{
  Element element = { read_word (self), "", "", "", "" };

  for (guint32 n = rs_jfr_read_count (self->jfr, &self->cursor); n > 0; n--)
    {
      const char *key = read_word (self), *value = read_word (self);

      if (g_str_equal (key, "name"))
        element.name = value;
      else if (g_str_equal (key, "id"))
        element.id = value;
      else if (g_str_equal (key, "class"))
        element.class_id = value;
      /* Of a list of categories, the second tells events apart best: "GC", not "Java Virtual Machine". */
      else if (g_str_equal (key, "value") || g_str_equal (key, "value-1")
               || (g_str_equal (key, "value-0") && *element.value == '\0'))
        element.value = value;
      else if (g_str_equal (key, "constantPool"))
        element.is_constant = g_str_equal (value, "true");
      else if (g_str_equal (key, "dimension"))
        element.is_array = !g_str_equal (value, "0");
    }
  return element;
}

static RsJfrType *
find_type (Walk *self, const char *id)
{
  return rs_jfr_find_type (self->jfr, g_ascii_strtoll (id, NULL, 10));
}

static void
add_type (RsJfr *jfr, const Element *element)
{
  RsJfrType *type = g_new (RsJfrType, 1);

  *type = (RsJfrType){ element->name, "", "", jfr->types->len,
                       rs_names_find (kind_names, element->name, RS_JFR_STRUCT) };
  if (type->kind == RS_JFR_STRING)
    jfr->string_type = type;
  rs_id_map_set (&jfr->type_ids, 0, g_ascii_strtoll (element->id, NULL, 10), type->index);
  g_ptr_array_add (jfr->types, type);
}

static RsJfrField *
add_field (Walk *self, RsJfrType *owner, const Element *element)
{
  const RsJfrType *type = find_type (self, element->class_id);
  RsJfrField field = { element->name, "", type, .scale = 1 };

  if (type == NULL || owner->n_fields == RS_JFR_MAX_FIELDS)
    {
      rs_jfr_fail (self->jfr, &self->cursor);
      return NULL;
    }
  field.item_kind = element->is_constant ? RS_JFR_CONSTANT : type->kind;
  field.kind = element->is_array ? RS_JFR_ARRAY : field.item_kind;
  field.format = field.kind == RS_JFR_FLOAT || field.kind == RS_JFR_DOUBLE ? RS_FIELD_FORMAT_DECIMAL
                 : field.kind >= RS_JFR_BYTE && field.kind <= RS_JFR_LONG  ? RS_FIELD_FORMAT_INTEGER
                                                                           : RS_FIELD_FORMAT_STRING;
  owner->fields = g_renew (RsJfrField, owner->fields, owner->n_fields + 1);
  owner->fields[owner->n_fields] = field;
  return &owner->fields[owner->n_fields++];
}

static void
annotate_field (const RsJfr *jfr, RsJfrField *field, const char *annotation, const char *value)
{
  const struct
  {
    const char *annotation, *value;
    RsFieldFormat format;
    double scale;
  } meanings[] = {
    { "jdk.jfr.Timespan", "TICKS", RS_FIELD_FORMAT_DURATION, jfr->ns_per_tick },
    { "jdk.jfr.Timespan", "NANOSECONDS", RS_FIELD_FORMAT_DURATION, 1 },
    { "jdk.jfr.Timespan", "MICROSECONDS", RS_FIELD_FORMAT_DURATION, RS_NS_PER_US },
    { "jdk.jfr.Timespan", "MILLISECONDS", RS_FIELD_FORMAT_DURATION, RS_NS_PER_MS },
    { "jdk.jfr.Timespan", "SECONDS", RS_FIELD_FORMAT_DURATION, RS_NS_PER_S },
    { "jdk.jfr.Timestamp", "TICKS", RS_FIELD_FORMAT_TIME, 1 },
    { "jdk.jfr.DataAmount", "BYTES", RS_FIELD_FORMAT_BYTES, 1 },
    { "jdk.jfr.Percentage", "", RS_FIELD_FORMAT_PERCENTAGE, 1 },
    { "jdk.jfr.MemoryAddress", "", RS_FIELD_FORMAT_HEXADECIMAL, 1 },
  };

  if (g_str_equal (annotation, "jdk.jfr.Label"))
    field->label = value;
  field->is_unsigned |= g_str_equal (annotation, "jdk.jfr.Unsigned");
  for (gsize i = 0; i < G_N_ELEMENTS (meanings) && field->format != RS_FIELD_FORMAT_STRING; i++)
    if (g_str_equal (annotation, meanings[i].annotation) && g_str_equal (value, meanings[i].value))
      {
        field->format = meanings[i].format;
        field->scale = meanings[i].scale;
      }
}

static void
annotate (Walk *self, RsJfrType *type, RsJfrField *field, const Element *element)
{
  const RsJfrType *annotation = find_type (self, element->class_id);

  if (annotation != NULL && field != NULL)
    annotate_field (self->jfr, field, annotation->name, element->value);
  else if (annotation != NULL && type != NULL && g_str_equal (annotation->name, "jdk.jfr.Label"))
    type->label = element->value;
  else if (annotation != NULL && type != NULL && g_str_equal (annotation->name, "jdk.jfr.Category"))
    type->category = element->value;
}

/* @type or @field is what the parent describes. */
static void
walk (Walk *self, RsJfrType *type, RsJfrField *field, guint depth)
{
  Element element = read_element (self);
  gboolean is_class = g_str_equal (element.tag, "class");
  RsJfrType *own_type = is_class && self->knows_types && depth == 2 ? find_type (self, element.id) : NULL;
  RsJfrField *own_field = NULL;

  if (depth > RS_JFR_MAX_DEPTH)
    rs_jfr_fail (self->jfr, &self->cursor);
  else if (is_class && !self->knows_types)
    add_type (self->jfr, &element);
  else if (type != NULL && g_str_equal (element.tag, "field"))
    own_field = add_field (self, type, &element);
  else if (g_str_equal (element.tag, "annotation"))
    annotate (self, type, field, &element);
  for (guint32 n = rs_jfr_read_count (self->jfr, &self->cursor); n > 0 && !self->jfr->is_damaged; n--)
    walk (self, own_type, own_field, depth + 1);
}

void
rs_jfr_read_metadata (RsJfr *jfr, RsJfrCursor *cursor)
{
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();

  for (guint i = 0; i < 3; i++) /* Its time, duration and id. */
    rs_jfr_read_number (jfr, cursor);
  for (guint32 n = rs_jfr_read_count (jfr, cursor); n > 0; n--)
    {
      rs_jfr_read_string (jfr, cursor);
      g_ptr_array_add (strings, g_string_chunk_insert (jfr->names, jfr->text->str));
    }
  walk (&(Walk){ jfr, *cursor, strings, FALSE }, NULL, NULL, 0);
  walk (&(Walk){ jfr, *cursor, strings, TRUE }, NULL, NULL, 0);
  for (guint i = 0; i < jfr->types->len; i++)
    {
      RsJfrType *type = g_ptr_array_index (jfr->types, i);

      for (guint role = 0; role < RS_JFR_N_ROLES; role++)
        type->roles[role] = rs_jfr_find_field (type, role_names[role]);
    }
}
