/* Turns the constants that events refer to into strings, threads and stacks, each once in a chunk. */
#include "formats/jfr/rs-jfr-private.h"

#include "formats/io/rs-import.h"
#include "model/profile/rs-placeholders.h"

/* What a constant may become. */
typedef enum
{
  AS_TEXT,
  AS_THREAD,
  AS_FUNC,
  AS_CATEGORY,
  AS_STACK,
  N_USES,
} Use;

/* In RsJfr.threads, which knows a Java thread by its id and any other by the system's. */
typedef enum
{
  JAVA_THREADS,
  SYSTEM_THREADS,
  SHARED_THREADS,
} ThreadSpace;

/* A class has a name, which is a symbol, which has a string. */
#define MAX_TEXT_DEPTH 4

typedef guint32 (*MakeFunc) (RsJfr *self, const RsJfrRecord *constant, guint depth);

static guint32
make (RsJfr *self, const RsJfrRecord *record, guint index, MakeFunc func, guint depth)
{
  RsJfrRecord constant;

  return rs_jfr_get_constant (self, record, index, &constant) ? func (self, &constant, depth) : RS_NONE;
}

/* Or RS_NONE. */
static inline guint32
resolve (RsJfr *self, const RsJfrRecord *record, guint index, Use use, MakeFunc func, guint depth)
{
  guint64 key = record->values[index].integer;
  guint32 space, row;

  if (index == record->type->n_fields)
    return RS_NONE;
  space = record->type->fields[index].type->index * N_USES + use;
  row = rs_id_map_get (&self->resolved, space, key);
  if (row == RS_NONE && (row = make (self, record, index, func, depth)) != RS_NONE)
    rs_id_map_set (&self->resolved, space, key, row);
  return row;
}

static const char *
peek (RsJfr *self, RsStringIndex string)
{
  return rs_profile_get_string (rs_builder_peek (self->builder), string);
}

static RsStringIndex
intern_text (RsJfr *self)
{
  self->steps_left -= (gint64) self->text->len / 8;
  return rs_builder_intern_string (self->builder, self->text->str, (gssize) self->text->len);
}

/* ---- Text ---- */

static guint32 make_text (RsJfr *self, const RsJfrRecord *constant, guint depth);

static RsStringIndex
read_text (RsJfr *self, guint32 offset)
{
  RsJfrCursor cursor = rs_jfr_cursor_at (self, offset);

  rs_jfr_read_string (self, &cursor);
  return intern_text (self);
}

static RsStringIndex
get_text (RsJfr *self, const RsJfrRecord *record, guint index, guint depth)
{
  const RsJfrField *field = index < record->type->n_fields ? &record->type->fields[index] : NULL;
  gint64 place = record->values[index].integer;
  guint32 offset, *known;
  RsStringIndex text;

  if (field == NULL || depth > MAX_TEXT_DEPTH || field->kind == RS_JFR_ARRAY || self->steps_left < 0)
    return RS_EMPTY_STRING;
  if (field->type->kind != RS_JFR_STRING)
    return (text = resolve (self, record, index, AS_TEXT, make_text, depth + 1)) != RS_NONE ? text
                                                                                            : RS_EMPTY_STRING;
  offset = field->kind == RS_JFR_CONSTANT ? rs_id_map_get (&self->constants, field->type->index, place)
                                          : rs_jfr_locate_string (self, place);
  if (offset == RS_NONE)
    return RS_EMPTY_STRING;
  if (offset == place)
    return read_text (self, offset);
  known = rs_id_map_ensure (&self->strings, 0, offset);
  return *known != RS_NONE ? *known : (*known = read_text (self, offset));
}

static RsStringIndex
get_role_text (RsJfr *self, const RsJfrRecord *record, RsJfrRole role, guint depth)
{
  return get_text (self, record, record->type->roles[role], depth);
}

static guint32
make_text (RsJfr *self, const RsJfrRecord *constant, guint depth)
{
  RsStringIndex name, owner;

  if (constant->type->n_fields == 1 && constant->type->roles[RS_JFR_NAME] != 0)
    return get_text (self, constant, 0, depth);
  name = get_role_text (self, constant, RS_JFR_NAME, depth)
             ?: get_role_text (self, constant, RS_JFR_JAVA_NAME, depth)
                    ?: get_role_text (self, constant, RS_JFR_OS_NAME, depth);
  owner = g_str_has_suffix (constant->type->name, ".Method")
              ? get_role_text (self, constant, RS_JFR_TYPE, depth)
              : RS_EMPTY_STRING;
  g_string_printf (self->text, "%s%s%s", peek (self, owner), owner != RS_EMPTY_STRING ? "." : "",
                   peek (self, name));
  if (g_str_equal (constant->type->name, "java.lang.Class"))
    g_strdelimit (self->text->str, "/", '.');
  return intern_text (self);
}

RsStringIndex
rs_jfr_get_text (RsJfr *self, const RsJfrRecord *record, guint field)
{
  return get_text (self, record, field, 0);
}

/* ---- Threads ---- */

static RsThreadIndex
find_thread (RsJfr *self, ThreadSpace space, guint64 id, RsStringIndex tid, RsStringIndex name)
{
  guint32 *thread = rs_id_map_ensure (&self->threads, space, id);

  if (*thread == RS_NONE)
    {
      *thread = rs_builder_add_thread (self->builder, 0, tid, name);
      rs_builder_get_thread (self->builder, *thread)->flags =
          RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL
          | (g_str_equal (peek (self, name), "main") ? RS_THREAD_MAIN : 0);
    }
  return *thread;
}

static RsThreadIndex
find_shared_thread (RsJfr *self, const char *name)
{
  RsStringIndex string = rs_builder_intern_string (self->builder, name, -1);

  return find_thread (self, SHARED_THREADS, string, RS_EMPTY_STRING, string);
}

/* A server may start a virtual thread for each request, so they share one track. */
static guint32
make_thread (RsJfr *self, const RsJfrRecord *constant, guint depth)
{
  const guint16 *roles = constant->type->roles;
  gint64 java_id = constant->values[roles[RS_JFR_JAVA_THREAD_ID]].integer;
  gint64 system_id = constant->values[roles[RS_JFR_OS_THREAD_ID]].integer;
  RsStringIndex tid;

  if (rs_jfr_get_number (constant, roles[RS_JFR_VIRTUAL]) != 0)
    return find_shared_thread (self, "Virtual threads");
  tid = rs_builder_intern_printf (self->builder, "%" G_GINT64_FORMAT, system_id ?: java_id);
  return find_thread (self, java_id > 0 ? JAVA_THREADS : SYSTEM_THREADS, (guint64) java_id << 32 ^ system_id,
                      tid, make_text (self, constant, 0) ?: tid);
}

RsThread *
rs_jfr_get_thread (RsJfr *self, const RsJfrRecord *event)
{
  const RsJfrType *type = event->type;
  guint field = type->roles[type->roles[RS_JFR_SAMPLED_THREAD] < type->n_fields ? RS_JFR_SAMPLED_THREAD
                                                                                : RS_JFR_EVENT_THREAD];
  RsThreadIndex thread = resolve (self, event, field, AS_THREAD, make_thread, 0);

  return rs_builder_get_thread (self->builder, thread != RS_NONE ? thread : find_shared_thread (self, "JVM"));
}

/* ---- Stacks ---- */

/* async-profiler writes a native function as a method of its library, whose descriptor returns no class. */
static guint32
make_func (RsJfr *self, const RsJfrRecord *method, guint depth)
{
  RsFunc func = { .lib = RS_NONE };

  if (g_str_has_suffix (peek (self, get_role_text (self, method, RS_JFR_DESCRIPTOR, 0)), ")L;"))
    {
      g_autofree char *lib = g_strdup (peek (self, get_role_text (self, method, RS_JFR_TYPE, 0)));

      func.name = get_role_text (self, method, RS_JFR_NAME, 0);
      if (*lib != '\0')
        func.lib = rs_import_intern_lib (self->builder, (RsText){ lib, strlen (lib) }, RS_EMPTY_STRING);
    }
  else
    {
      func.name = make_text (self, method, 0);
      func.flags = RS_FUNC_JS;
    }
  return rs_builder_intern_func (self->builder, &func);
}

/* From the type of a frame, such as "Interpreted" or "JIT compiled". */
static guint32
make_category (RsJfr *self, const RsJfrRecord *frame_type, guint depth)
{
  static const struct
  {
    const char *name;
    RsColor color;
  } known[] = {
    { "Interpreted", RS_COLOR_LIGHTBLUE }, { "C1 compiled", RS_COLOR_GREEN },
    { "JIT compiled", RS_COLOR_GREEN },    { "Inlined", RS_COLOR_GREEN },
    { "Native", RS_COLOR_YELLOW },         { "C++", RS_COLOR_YELLOW },
    { "Kernel", RS_COLOR_ORANGE },
  };
  const char *name = peek (self, make_text (self, frame_type, 0));

  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (name, known[i].name))
      return rs_builder_intern_category (self->builder, known[i].name, known[i].color);
  return RS_CATEGORY_OTHER;
}

static RsFrameIndex
intern_label (RsJfr *self, const char *label)
{
  return rs_builder_intern_label (self->builder, rs_builder_intern_string (self->builder, label, -1),
                                  RS_NONE);
}

static RsFrameIndex
make_frame (RsJfr *self, const RsJfrRecord *record)
{
  const guint16 *roles = record->type->roles;
  RsFrame frame = RS_FRAME_INIT (resolve (self, record, roles[RS_JFR_METHOD], AS_FUNC, make_func, 0));
  double line = rs_jfr_get_number (record, roles[RS_JFR_LINE_NUMBER]);

  if (frame.func == RS_NONE)
    return intern_label (self, "[unknown]");
  frame.line = line > 0 && line <= G_MAXINT32 ? (guint32) line : 0;
  frame.category = resolve (self, record, roles[RS_JFR_TYPE], AS_CATEGORY, make_category, 0);
  return rs_builder_intern_frame (self->builder, &frame);
}

static guint32
make_stack (RsJfr *self, const RsJfrRecord *trace, guint depth)
{
  guint index = trace->type->roles[RS_JFR_FRAMES];
  RsStackIndex stack = RS_NONE;
  RsJfrCursor cursor;
  RsJfrRecord record;

  if (index == trace->type->n_fields || trace->type->fields[index].kind != RS_JFR_ARRAY)
    return RS_NONE;
  cursor = rs_jfr_cursor_at (self, trace->values[index].integer);
  g_array_set_size (self->frames, rs_jfr_read_count (self, &cursor));
  for (guint i = 0; i < self->frames->len; i++)
    {
      rs_jfr_read_record (self, &cursor, trace->type->fields[index].type, &record);
      if (self->steps_left < 0 || self->is_damaged)
        return RS_NONE;
      g_array_index (self->frames, RsFrameIndex, i) = make_frame (self, &record);
    }
  if (rs_jfr_get_number (trace, trace->type->roles[RS_JFR_TRUNCATED]) != 0)
    stack = rs_builder_intern_stack (self->builder, stack, intern_label (self, RS_INCOMPLETE_LABEL));
  for (guint i = self->frames->len; i-- > 0;)
    stack = rs_builder_intern_stack (self->builder, stack, g_array_index (self->frames, RsFrameIndex, i));
  return stack;
}

RsStackIndex
rs_jfr_get_stack (RsJfr *self, const RsJfrRecord *event)
{
  return resolve (self, event, event->type->roles[RS_JFR_STACK_TRACE], AS_STACK, make_stack, 0);
}
