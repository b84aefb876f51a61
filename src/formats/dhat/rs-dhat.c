/* A file has a table of frames as text, and "program points": stacks with their sums. */
#include "formats/dhat/rs-dhat.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "model/profile/rs-weight.h"

#define VERSION 2

typedef enum
{
  MODE_HEAP,
  MODE_COPY,
  MODE_AD_HOC,
  N_MODES,
} Mode;

/* A point's sums that can be added up, by mode. Its own peak, "mb", cannot. */
static const struct
{
  char key[4];
  const char *unit;
  guint blocks; /* The row that counts the blocks which this sum rests on. */
  const char *names[N_MODES];
} sums[] = {
  { "tb", RS_UNIT_NAME_BYTES, 1, { "bytes", "copied", "units" } },
  { "tbk", RS_UNIT_NAME_COUNT, 1, { "allocations", "copies", "events" } },
  { "gb", RS_UNIT_NAME_BYTES, 3, { "peak" } },
  { "gbk", RS_UNIT_NAME_COUNT, 3, { "peak-blocks" } },
  { "eb", RS_UNIT_NAME_BYTES, 5, { "retained" } },
  { "ebk", RS_UNIT_NAME_COUNT, 5, { "retained-blocks" } },
  { "rb", RS_UNIT_NAME_BYTES, 1, { "read" } },
  { "wb", RS_UNIT_NAME_BYTES, 1, { "written" } },
};

typedef struct
{
  RsFrameIndex frame;
  gboolean is_valgrinds; /* Its own malloc () or memcpy (). */
} Frame;

typedef struct
{
  RsJson json;
  RsBuilder *builder;
  RsThread *thread;
  Mode mode;
  GArray *frames;
  GArray *path;                         /* Frame, innermost first. */
  guint32 weights[G_N_ELEMENTS (sums)]; /* Rows of the named weights plus 1, or 0. */
} Reader;

/* Removes a final ":NUMBER" from @text. 0 if there is none. */
static guint32
take_position (RsText *text)
{
  const char *end = rs_text_end (*text), *at = end;
  guint32 position = 0;

  while (at > text->data && end - at < 9 && g_ascii_isdigit (at[-1]))
    at--;
  if (at == end || at == text->data || at[-1] != ':')
    return 0;
  text->length = at - 1 - text->data;
  for (; at < end; at++)
    position = position * 10 + (*at - '0');
  return position;
}

/* Removes a final " (PLACE)" from @text. A name and a path may both hold brackets of their own. */
static RsText
take_place (RsText *text)
{
  const char *end = rs_text_end (*text);
  gsize depth = 0;

  for (const char *at = end - 1; rs_text_has_suffix (*text, ")") && at > text->data; at--)
    if (*at == ')')
      depth++;
    else if (*at == '(' && --depth == 0)
      {
        if (at[-1] != ' ')
          break;
        text->length = at - 1 - text->data;
        return rs_text_between (at + 1, end - 1);
      }
  return (RsText){ end, 0 };
}

/* "ADDRESS: NAME (FILE:LINE)", with ":COLUMN" in Rust; or "ADDRESS: NAME (in LIBRARY)". */
static Frame
parse_frame (RsBuilder *builder, RsText text)
{
  const char *colon = rs_text_has_prefix (text, "0x") ? memmem (text.data, text.length, ": ", 2) : NULL;
  RsText name = colon != NULL ? rs_text_between (colon + 2, rs_text_end (text)) : text;
  RsText place = take_place (&name);
  RsFunc func = RS_FUNC_INIT (RS_EMPTY_STRING);
  RsFrame frame = RS_FRAME_INIT (0);

  if (colon != NULL && rs_text_is (name, "???"))
    name = rs_text_between (text.data, colon);
  func.name = rs_builder_intern_string (builder, name.data, name.length);
  if (rs_text_has_prefix (place, "in "))
    func.lib = rs_import_intern_lib (builder, rs_text_between (place.data + 3, rs_text_end (place)),
                                     RS_EMPTY_STRING);
  else
    {
      guint32 last = take_position (&place), before = take_position (&place);

      frame.line = before ?: last;
      frame.column = before != 0 ? last : 0;
      if (!rs_text_has_prefix (place, "???"))
        func.file = rs_builder_intern_string (builder, place.data, place.length);
    }
  frame.func = rs_builder_intern_func (builder, &func);
  return (Frame){ rs_builder_intern_frame (builder, &frame),
                  memmem (place.data, place.length, "vgpreload_", 10) != NULL
                      || memmem (place.data, place.length, "vg_replace_", 11) != NULL };
}

static void
read_frames (Reader *self)
{
  rs_json_enter_array (&self->json);
  while (rs_json_next_element (&self->json))
    {
      Frame frame = parse_frame (self->builder, rs_json_read_string (&self->json));

      g_array_append_val (self->frames, frame);
    }
}

/* Without Valgrind's stand-ins, the self weight is that of the function which allocated. */
static RsStackIndex
read_stack (Reader *self)
{
  RsJson *json = &self->json;
  RsStackIndex stack = RS_NONE;

  g_array_set_size (self->path, 0);
  rs_json_enter_array (json);
  while (rs_json_next_element (json))
    {
      guint64 index = rs_json_read_int (json);

      if (index >= self->frames->len)
        rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("The file names a frame that it does not have"));
      else if (self->path->len == RS_MAX_IMPORTED_DEPTH)
        rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("Calls are nested more than %d deep"),
                      RS_MAX_IMPORTED_DEPTH);
      else
        g_array_append_val (self->path, g_array_index (self->frames, Frame, index));
    }
  for (guint i = self->path->len; i-- > 0;)
    {
      const Frame *frame = &g_array_index (self->path, Frame, i);

      if (!frame->is_valgrinds || stack == RS_NONE)
        stack = rs_builder_intern_stack (self->builder, stack, frame->frame);
    }
  return stack;
}

static guint32
find_weight (Reader *self, guint sum)
{
  if (self->weights[sum] == 0)
    {
      const char *name = sums[sum].names[self->mode];
      RsNamedWeight weight = {
        .name = rs_builder_intern_string (self->builder, name, -1),
        .unit = rs_builder_intern_string (
            self->builder, self->mode == MODE_AD_HOC ? RS_UNIT_NAME_COUNT : sums[sum].unit, -1),
        .flags = sum == 0 ? RS_NAMED_WEIGHT_DEFAULT : 0,
      };

      if (g_strv_contains (rs_builtin_weight_names, name))
        weight.stands_for = weight.name;
      self->weights[sum] = rs_builder_add_named_weight (self->builder, &weight) + 1;
    }
  return self->weights[sum] - 1;
}

static guint
find_sum (RsText key)
{
  guint sum = 0;

  while (sum < G_N_ELEMENTS (sums) && !rs_text_is (key, sums[sum].key))
    sum++;
  return sum;
}

static void
read_point (Reader *self)
{
  RsJson *json = &self->json;
  guint64 values[G_N_ELEMENTS (sums)] = { 0 };
  gboolean given[G_N_ELEMENTS (sums)] = { FALSE };
  RsStackIndex stack = RS_NONE;
  RsText key;
  guint sum;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "fs"))
      stack = read_stack (self);
    else if ((sum = find_sum (key)) < G_N_ELEMENTS (sums) && sums[sum].names[self->mode] != NULL)
      {
        values[sum] = rs_json_read_int (json);
        given[sum] = TRUE;
      }
    else
      rs_json_skip (json);

  if (stack == RS_NONE)
    stack = rs_builder_intern_stack (
        self->builder, RS_NONE,
        rs_builder_intern_label (self->builder, rs_builder_intern_string (self->builder, "[unknown]", -1),
                                 RS_NONE));
  for (sum = 0; sum < G_N_ELEMENTS (sums); sum++)
    if (given[sum])
      {
        RsAmount amount = { 0, stack, find_weight (self, sum), (double) values[sum],
                            MIN (values[sums[sum].blocks], G_MAXUINT32) };

        if (values[sum] != 0)
          rs_thread_add_amount (self->thread, &amount);
      }
}

static void
read_mode (Reader *self)
{
  RsText mode = rs_json_read_string (&self->json);

  self->mode = rs_text_has_suffix (mode, "heap") ? MODE_HEAP
               : rs_text_is (mode, "copy")       ? MODE_COPY
                                                 : MODE_AD_HOC;
}

static void
read_file (Reader *self)
{
  RsJson *json = &self->json;
  RsProcess *process = rs_builder_peek (self->builder)->processes[0];
  const char *points = NULL, *after;
  gint64 version = 0;
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "dhatFileVersion"))
      version = rs_json_read_int (json);
    else if (rs_text_is (key, "mode"))
      read_mode (self);
    else if (rs_text_is (key, "cmd"))
      process->command_line = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "pid"))
      process->pid = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "ftbl"))
      read_frames (self);
    else if (rs_text_is (key, "pps"))
      points = rs_json_postpone (json);
    else
      rs_json_skip (json);
  if (version != VERSION || points == NULL)
    {
      rs_json_fail (json, RS_FORMAT_ERROR_VERSION,
                    _ ("This is not version %d of DHAT’s format, which Valgrind writes from 3.17 on"),
                    VERSION);
      return;
    }
  after = json->at;
  rs_json_seek (json, points);
  rs_json_enter_array (json);
  while (rs_json_next_element (json))
    read_point (self);
  rs_json_seek (json, after);
}

gboolean
rs_dhat_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (Frame));
  Reader self = {
    .builder = builder, .thread = rs_import_add_lone_thread (builder, "all"), .frames = frames, .path = path
  };
  gboolean ok;

  rs_import_set_source (builder, "DHAT");
  rs_builder_peek (builder)->meta.flags |= RS_PROFILE_UNTIMED;
  rs_json_init_input (&self.json, input);
  read_file (&self);
  ok = rs_json_finish (&self.json, error);
  rs_json_clear (&self.json);
  return ok;
}
