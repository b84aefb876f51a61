/* A file is lines of three kinds: "key: value" describes a part of the profile, "key=value" says where the
 * costs that follow belong, and a cost line has a position and then a number for each event. */
#include "formats/callgraph/rs-callgrind.h"

#include <glib/gi18n-lib.h>

#include "formats/callgraph/rs-call-graph.h"
#include "formats/io/rs-id-map.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"

/* Writers count from 1. A function with a higher number is known by its name, file and object alone. */
#define MAX_FUNCTION_ID (1 << 22)

/* Each kind of name has numbers of its own. */
typedef enum
{
  OBJECT_NAMES,
  FILE_NAMES,
  FUNCTION_NAMES,
} IdSpace;

typedef struct
{
  RsBuilder *builder;
  RsCallGraph *graph; /* NULL before the events are known. */
  RsIdMap ids;
  GArray *funcs; /* By the number of its name: 1 + the function that it was first used for. */
  guint line_number;
  GError *error;

  RsText creator, command, events, system_time;
  guint n_events;
  double scales[RS_CALLGRIND_MAX_EVENTS];
  guint n_positions, line_position;
  gboolean has_calls;
  gboolean has_totals; /* Since the last costs. */
  gboolean nests_plain_names;

  RsLibIndex lib, callee_lib;
  gboolean has_callee_lib;
  RsStringIndex function_file, file, callee_file;
  RsFuncIndex func, callee;
  guint32 func_id; /* Or RS_NONE. */
  guint32 line;
  double n_calls; /* Negative unless the next costs are those of calls. */
  double *costs;  /* Of the function's line, or NULL. */
} Reader;

static gboolean
fail (Reader *self, RsFormatError code, const char *cause)
{
  if (self->error == NULL)
    self->error = g_error_new (RS_FORMAT_ERROR, code, _ ("Line %u: %s"), self->line_number, cause);
  return FALSE;
}

static RsStringIndex
intern (Reader *self, RsText text)
{
  return rs_builder_intern_string (self->builder, text.data, text.length);
}

/* Splits a line at the character after its first word, and returns that character. */
static char
split_key (RsText line, RsText *out_key, RsText *out_value)
{
  const char *at = line.data, *end = rs_text_end (line);

  while (at < end && g_ascii_isalnum (*at))
    at++;
  *out_key = rs_text_between (line.data, at);
  *out_value = rs_text_trim (rs_text_between (MIN (at + 1, end), end));
  return at < end && at > line.data ? *at : '\0';
}

gboolean
rs_callgrind_sniff (const char *data, gsize size)
{
  RsText rest = { data, size }, line, key, value;
  gboolean has_events = FALSE, is_announced = rs_text_has_prefix (rest, "# callgrind format");

  while (rs_text_take_line (&rest, &line))
    {
      char separator = split_key (line, &key, &value);

      if (separator == '=')
        return has_events && (rs_text_is (key, "fl") || rs_text_is (key, "fn") || rs_text_is (key, "ob"));
      if (separator != ':' && line.length > 0 && line.data[0] != '#' && line.data[0] != '=')
        return is_announced;
      has_events |= separator == ':' && rs_text_is (key, "events");
    }
  return is_announced;
}

/* ---- Numbers ---- */

/* Removes a number and the blanks after it from @text. */
G_ALWAYS_INLINE static inline gboolean
take_number (RsText *text, guint64 *out_number)
{
  const char *at = text->data, *end = rs_text_end (*text), *first;
  guint64 number = 0;

  if (G_UNLIKELY (end - at > 2 && at[1] == 'x' && at[0] == '0'))
    for (first = at += 2; at < end && g_ascii_isxdigit (*at); at++)
      number = number << 4 | g_ascii_xdigit_value (*at);
  else
    for (first = at; at < end && (guchar) (*at - '0') < 10; at++)
      number = number * 10 + (*at - '0');
  if (at == first || at - first > 20 || (at < end && !rs_is_blank (*at)))
    return FALSE;
  while (at < end && rs_is_blank (*at))
    at++;
  *text = rs_text_between (at, end);
  *out_number = number;
  return TRUE;
}

static inline char
take_sign (RsText *text)
{
  char sign = text->length > 0 ? text->data[0] : '\0';

  if (sign != '+' && sign != '-')
    return '\0';
  *text = (RsText){ text->data + 1, text->length - 1 };
  return sign;
}

/* A position may be relative to the last, or "*" for the same. */
static gboolean
take_positions (Reader *self, RsText *text, guint32 *line)
{
  for (guint i = 0; i < self->n_positions; i++)
    {
      char sign = take_sign (text);
      guint64 number;

      if (text->length > 0 && text->data[0] == '*')
        *text = rs_text_trim ((RsText){ text->data + 1, text->length - 1 });
      else if (!take_number (text, &number))
        return FALSE;
      else if (i == self->line_position)
        *line = sign == '+' ? *line + number : sign == '-' ? *line - number : number;
    }
  return TRUE;
}

/* Unless told not to, callgrind books a function that runs within itself as "name'2". */
static gboolean
is_nested_call (Reader *self, RsFuncIndex func)
{
  const char *mark = strchr (rs_profile_get_func_name (rs_builder_peek (self->builder), func), '\'');

  return mark != NULL && g_ascii_isdigit (mark[1]);
}

static double *
find_costs (Reader *self, guint32 line)
{
  const RsFuncTable *funcs = &rs_builder_peek (self->builder)->funcs;
  gboolean is_same = self->costs != NULL && line == self->line;
  double n_calls = self->n_calls;

  /* A frame has no file of its own, so the lines of code inlined from another are not kept. */
  self->line = line;
  line = self->file == funcs->file[self->func] && line <= G_MAXINT32 ? line : 0;
  if (n_calls < 0)
    return is_same ? self->costs
                   : (self->costs = rs_call_graph_get_own_costs (self->graph, self->func, line));
  self->n_calls = -1;
  self->costs = NULL;
  self->has_calls = TRUE;
  self->nests_plain_names |= self->callee == self->func && !is_nested_call (self, self->func);
  return rs_call_graph_add_calls (self->graph, self->func, line, self->callee, n_calls);
}

/* A file may list all names before it uses them, so a number is tied to a file and an object only in use. */
static inline void
bind_id (Reader *self, guint32 id, RsFuncIndex func)
{
  if (id != RS_NONE)
    *rs_import_get_cell (self->funcs, id) = func + 1;
}

static gboolean
read_costs (Reader *self, RsText text)
{
  guint32 line = self->line;
  double *costs;

  if (self->func == RS_NONE)
    return fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("There are costs before any function"));
  if (!take_positions (self, &text, &line))
    return fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("A position or a cost is not a number"));
  bind_id (self, self->func_id, self->func);
  costs = find_costs (self, line);
  for (guint i = 0; text.length > 0 && i < self->n_events; i++)
    {
      char sign = take_sign (&text);
      guint64 number = 0;

      if (text.length > 0 && text.data[0] == '.') /* An old way to write 0. */
        text = rs_text_trim ((RsText){ text.data + 1, text.length - 1 });
      else if (!take_number (&text, &number))
        return fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("A position or a cost is not a number"));
      /* Counters that went down are written as if they had no sign. */
      costs[i] += (sign == '-' ? -1 : 1) * (double) (gint64) number * self->scales[i];
    }
  self->has_totals = FALSE;
  return text.length == 0 || fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("There are more costs than events"));
}

/* ---- Names ---- */

/* "(7) name" also gives the name a number, and "(7)" stands for it from then on. */
static gboolean
take_id (RsText *text, guint64 *out_id)
{
  const char *close =
      text->length > 2 && text->data[0] == '(' ? memchr (text->data, ')', text->length) : NULL;
  RsText digits = close != NULL ? rs_text_between (text->data + 1, close) : (RsText){ "", 0 };

  if (!take_number (&digits, out_id) || digits.length > 0)
    return FALSE;
  *text = rs_text_trim (rs_text_between (close + 1, rs_text_end (*text)));
  return TRUE;
}

static RsStringIndex
read_name (Reader *self, IdSpace space, RsText text)
{
  RsStringIndex name;
  guint64 id;

  if (!take_id (&text, &id))
    return intern (self, text);
  name = text.length > 0 ? intern (self, text) : rs_id_map_get (&self->ids, space, id);
  if (text.length > 0)
    rs_id_map_set (&self->ids, space, id, name);
  if (text.length > 0 && space == FUNCTION_NAMES && id < self->funcs->len)
    *rs_import_get_cell (self->funcs, id) = 0;
  if (name != RS_NONE)
    return name;
  fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("A name is given by a number that stands for none"));
  return RS_EMPTY_STRING;
}

/* Valgrind's word for what it does not know. */
static RsStringIndex
drop_unknown (Reader *self, RsStringIndex name)
{
  return g_str_equal (rs_profile_get_string (rs_builder_peek (self->builder), name), "???") ? RS_EMPTY_STRING
                                                                                            : name;
}

static RsLibIndex
read_object (Reader *self, RsText text)
{
  RsStringIndex name = drop_unknown (self, read_name (self, OBJECT_NAMES, text));
  g_autofree char *path = g_strdup (rs_profile_get_string (rs_builder_peek (self->builder), name));

  return name != RS_EMPTY_STRING
             ? rs_import_intern_lib (self->builder, (RsText){ path, strlen (path) }, RS_EMPTY_STRING)
             : RS_NONE;
}

static RsFuncIndex
read_function (Reader *self, RsText text, RsLibIndex lib, RsStringIndex file, guint32 *out_id)
{
  RsText name = text;
  guint64 id;
  gboolean has_id = take_id (&name, &id) && id <= MAX_FUNCTION_ID;
  RsFuncIndex func = has_id && name.length == 0 ? *rs_import_get_cell (self->funcs, id) - 1 : RS_NONE;

  *out_id = has_id ? id : RS_NONE;
  if (func != RS_NONE)
    return func;
  return rs_builder_intern_func (self->builder,
                                 &(RsFunc){ read_name (self, FUNCTION_NAMES, text), lib, file });
}

static void
read_place (Reader *self, RsText key, RsText value)
{
  guint32 callee_id;
  guint64 n_calls;

  self->costs = NULL;
  if (rs_text_is (key, "fl"))
    self->file = self->function_file = drop_unknown (self, read_name (self, FILE_NAMES, value));
  else if (rs_text_is (key, "fn"))
    self->func = read_function (self, value, self->lib, self->file = self->function_file, &self->func_id);
  else if (rs_text_is (key, "cfl") || rs_text_is (key, "cfi"))
    self->callee_file = drop_unknown (self, read_name (self, FILE_NAMES, value));
  else if (rs_text_is (key, "cfn"))
    {
      self->callee =
          read_function (self, value, self->has_callee_lib ? self->callee_lib : self->lib,
                         self->callee_file != RS_NONE ? self->callee_file : self->file, &callee_id);
      bind_id (self, callee_id, self->callee);
      self->callee_file = RS_NONE;
      self->has_callee_lib = FALSE;
    }
  else if (rs_text_is (key, "calls") && self->callee != RS_NONE && take_number (&value, &n_calls))
    self->n_calls = (double) n_calls;
  else if (rs_text_is (key, "calls"))
    fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("A call lacks its function or its count"));
  else if (rs_text_is (key, "fi") || rs_text_is (key, "fe"))
    self->file = drop_unknown (self, read_name (self, FILE_NAMES, value));
  else if (rs_text_is (key, "ob"))
    self->lib = read_object (self, value);
  else if (rs_text_is (key, "cob"))
    {
      self->callee_lib = read_object (self, value);
      self->has_callee_lib = TRUE;
    }
  /* Jumps are not shown, but they may be the first to give a name its number. */
  else if (rs_text_is (key, "jfi"))
    read_name (self, FILE_NAMES, value);
  else if (rs_text_is (key, "jfn") || rs_text_is (key, "frfn"))
    read_name (self, FUNCTION_NAMES, value);
}

/* ---- Descriptions ---- */

/* The format has no place for units, so each writer has found its own. */
static RsText
take_unit (const Reader *self, RsText *name)
{
  const char *mark = memmem (name->data, name->length, "_(", 2);
  RsText unit = *name, description = self->system_time;

  if (mark != NULL && mark > name->data && rs_text_has_suffix (*name, ")"))
    {
      unit = rs_text_between (mark + 2, rs_text_end (*name) - 1);
      *name = rs_text_between (name->data, mark);
    }
  else if (rs_text_has_prefix (self->creator, "xdebug")
           && (rs_text_is (*name, "Time") || rs_text_is (*name, "Memory")))
    unit = rs_text_is (*name, "Time") ? (RsText){ "us", 2 } : (RsText){ "bytes", 5 };
  else if (rs_text_is (*name, "sysTime") || rs_text_is (*name, "sysCpuTime"))
    {
      unit = rs_text_take_last_word (&description);
      unit.length -= unit.length > 0; /* As in "(elapsed ns)". */
    }
  return unit;
}

static void
add_weight (Reader *self, RsText name)
{
  static const struct
  {
    const char *word, *unit;
    double scale;
  } units[] = {
    { "ns", RS_UNIT_NAME_NANOSECONDS, 1 },   { "10ns", RS_UNIT_NAME_NANOSECONDS, 10 },
    { "us", RS_UNIT_NAME_NANOSECONDS, 1e3 }, { "ms", RS_UNIT_NAME_NANOSECONDS, 1e6 },
    { "bytes", RS_UNIT_NAME_BYTES, 1 },      { "Ir", "instructions", 1 },
  };
  RsText word = take_unit (self, &name);
  g_autofree char *text = g_utf8_make_valid (name.data, (gssize) name.length);
  RsNamedWeight weight = { .name = rs_builder_choose_weight_name (self->builder, text) };
  const char *unit = RS_UNIT_NAME_COUNT;

  self->scales[self->n_events] = 1;
  for (gsize i = 0; i < G_N_ELEMENTS (units); i++)
    if (rs_text_is (word, units[i].word))
      {
        unit = units[i].unit;
        self->scales[self->n_events] = units[i].scale;
      }
  weight.unit = rs_builder_intern_string (self->builder, unit, -1);
  rs_builder_add_named_weight (self->builder, &weight);
  self->n_events++;
}

static void
read_events (Reader *self, RsText names)
{
  RsText name;

  if (self->graph != NULL)
    {
      if (!rs_text_equal (names, self->events))
        fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("This part counts other events than the first"));
      return;
    }
  self->events = names;
  while ((name = rs_text_take_word (&names)).length > 0 && self->n_events < RS_CALLGRIND_MAX_EVENTS)
    add_weight (self, name);
  if (name.length > 0)
    fail (self, RS_FORMAT_ERROR_LIMIT, _ ("There are more than 64 events"));
  else if (self->n_events > 0)
    self->graph = rs_call_graph_new (self->builder);
}

static void
read_positions (Reader *self, RsText names)
{
  self->line_position = G_MAXUINT;
  self->n_positions = 0;
  for (RsText name; (name = rs_text_take_word (&names)).length > 0; self->n_positions++)
    if (rs_text_is (name, "line"))
      self->line_position = self->n_positions;
}

static void
read_description (Reader *self, RsText key, RsText value)
{
  if (rs_text_is (key, "events"))
    read_events (self, value);
  else if (rs_text_is (key, "positions"))
    read_positions (self, value);
  else if (rs_text_is (key, "creator"))
    self->creator = value;
  else if (rs_text_is (key, "cmd"))
    self->command = value;
  else if (rs_text_is (key, "event") && rs_text_has_prefix (value, "sysTime "))
    self->system_time = value;
  else if (rs_text_is (key, "totals") || rs_text_is (key, "summary"))
    self->has_totals = TRUE;
  else if (rs_text_is (key, "version") && value.length > 0 && value.data[0] > '1')
    fail (self, RS_FORMAT_ERROR_VERSION, _ ("The format is newer than version 1, which Ringside reads"));
}

/* ---- The file ---- */

static void
read_line (Reader *self, RsText line)
{
  char first = line.length > 0 ? line.data[0] : '#', separator;
  gboolean is_cost = g_ascii_isdigit (first) || first == '+' || first == '-' || first == '*';
  RsText key, value;

  /* Xdebug puts a line of "=" between the runs that it appends to one file. */
  if (first == '#' || first == '=')
    return;
  separator = is_cost ? '=' : split_key (line, &key, &value);
  if (separator == ':')
    read_description (self, key, value);
  else if (separator != '=')
    fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("It is no line of a callgrind file"));
  else if (self->graph == NULL)
    fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("The file does not say which events it counts"));
  else if (is_cost)
    read_costs (self, line);
  else
    read_place (self, key, value);
}

static RsThread *
add_thread (Reader *self)
{
  RsText rest = self->command, program = rs_text_take_word (&rest);
  g_autofree char *path = g_strndup (program.data, program.length);
  g_autofree char *name = program.length > 0 ? g_path_get_basename (path) : g_strdup ("all");
  RsThread *thread = rs_import_add_lone_thread (self->builder, name);

  if (program.length > 0)
    rs_builder_peek (self->builder)->processes[0]->command_line = intern (self, self->command);
  return thread;
}

static gboolean
finish (Reader *self, gboolean ends_in_a_line, GCancellable *cancellable)
{
  gboolean is_callgrind = rs_text_has_prefix (self->creator, "callgrind");
  gboolean ends_with_totals =
      is_callgrind || rs_text_has_prefix (self->creator, "xdebug 3") || !self->has_calls;

  if (self->graph == NULL)
    return fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("The file does not say which events it counts"));
  if (ends_with_totals && self->command.length > 0 ? !self->has_totals : ends_in_a_line)
    rs_builder_add_warning (self->builder, N_ ("The file is cut short. Its whole records are shown."));
  rs_import_set_source (self->builder, self->has_calls || is_callgrind ? "callgrind" : "cachegrind");
  if (!self->has_calls)
    rs_call_graph_merge_namesakes (self->graph);
  for (RsFuncIndex func = 0; func < rs_builder_peek (self->builder)->funcs.rows.length; func++)
    if (is_callgrind && !self->nests_plain_names && !is_nested_call (self, func))
      rs_call_graph_set_not_recursive (self->graph, func);
  return rs_call_graph_finish (self->graph, add_thread (self), cancellable, &self->error);
}

gboolean
rs_callgrind_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) funcs = g_array_new (FALSE, TRUE, sizeof (guint32));
  Reader self = { .builder = builder,
                  .funcs = funcs,
                  .system_time = { "", 0 },
                  .command = { "", 0 },
                  .n_positions = 1,
                  .lib = RS_NONE,
                  .callee_file = RS_NONE,
                  .func = RS_NONE,
                  .callee = RS_NONE,
                  .n_calls = -1 };
  RsText rest = { input->data, input->size }, line;
  gboolean ends_in_a_line = FALSE;
  gsize next_poll = 0;

  while (self.error == NULL && (self.graph == NULL || !rs_call_graph_is_full (self.graph))
         && rs_text_take_line (&rest, &line) && rs_input_poll_at (input, line.data, &next_poll, &self.error))
    {
      self.line_number++;
      read_line (&self, line);
      ends_in_a_line = self.error != NULL && rest.length == 0 && input->data[input->size - 1] != '\n';
    }
  if (ends_in_a_line && self.graph != NULL)
    g_clear_error (&self.error);
  if (self.error == NULL)
    finish (&self, ends_in_a_line, input->options.cancellable);
  g_clear_pointer (&self.graph, rs_call_graph_free);
  rs_id_map_clear (&self.ids);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}
