#include "formats/perf/rs-perf-line.h"

#include "formats/io/rs-lines.h"

/* Thread names are short, so the time comes no later than this in a line. */
#define MAX_TIME_COLUMN 256
/* Within a header, perf prints an address as " %16x". */
#define ADDRESS_WIDTH 17

gboolean
rs_perf_parse_number (RsText word, gint64 *out)
{
  gint64 value = 0;

  if (word.length == 0 || word.length > 18)
    return FALSE;
  for (gsize i = 0; i < word.length; i++)
    {
      if (!g_ascii_isdigit (word.data[i]))
        return FALSE;
      value = value * 10 + (word.data[i] - '0');
    }
  *out = value;
  return TRUE;
}

static gboolean
is_id (RsText word)
{
  gint64 value;

  return rs_text_is (word, "-1") || rs_perf_parse_number (word, &value);
}

static gboolean
is_hex (RsText word)
{
  for (gsize i = 0; i < word.length; i++)
    if (!g_ascii_isxdigit (word.data[i]))
      return FALSE;
  return word.length > 0 && word.length <= 16;
}

static gboolean
is_cpu (RsText word)
{
  return word.length > 2 && word.data[0] == '[' && rs_text_end (word)[-1] == ']'
         && (is_id ((RsText){ word.data + 1, word.length - 2 }) || rs_text_is (word, "[-01]"));
}

/* The letters for the processor's mode and a record's flags. */
static gboolean
is_misc (RsText word)
{
  for (gsize i = 0; i < word.length; i++)
    if (word.data[i] == '\0' || strchr ("KUHGgMESp", word.data[i]) == NULL)
      return FALSE;
  return word.length > 0 && word.length <= 6;
}

static gboolean
parse_ids (RsText word, RsPerfHeader *out)
{
  const char *slash = memchr (word.data, '/', word.length);
  RsText pid = rs_text_between (word.data, slash != NULL ? slash : word.data);
  RsText tid = rs_text_between (slash != NULL ? slash + 1 : word.data, rs_text_end (word));

  if (!is_id (tid) || (slash != NULL && !is_id (pid)))
    return FALSE;
  out->pid = pid;
  out->tid = tid;
  return TRUE;
}

static RsText
peek_last_word (RsText text)
{
  return rs_text_take_last_word (&text);
}

/* "COMM PID/TID [CPU] MISC", from the right, since a name may hold spaces and digits. */
static void
parse_thread (RsText text, RsPerfHeader *out)
{
  RsText rest = text;

  if (is_misc (rs_text_take_last_word (&rest))
      && (is_cpu (peek_last_word (rest)) || parse_ids (peek_last_word (rest), out)))
    text = rest;
  rest = text;
  if (is_cpu (rs_text_take_last_word (&rest)))
    text = rest;
  rest = text;
  if (parse_ids (rs_text_take_last_word (&rest), out))
    text = rest;
  out->comm = rs_text_trim (text);
}

/* "SECONDS.FRACTION:" */
static gboolean
parse_time (RsText word, gint64 *out_ns)
{
  const char *point;
  RsText fraction;
  gint64 seconds, ns;

  if (word.length < 4 || rs_text_end (word)[-1] != ':' || !(point = memchr (word.data, '.', word.length)))
    return FALSE;
  fraction = rs_text_between (point + 1, rs_text_end (word) - 1);
  if (!rs_perf_parse_number (rs_text_between (word.data, point), &seconds) || fraction.length > 9
      || !rs_perf_parse_number (fraction, &ns) || seconds >= RS_MAX_TIME / RS_NS_PER_S)
    return FALSE;
  for (gsize i = fraction.length; i < 9; i++)
    ns *= 10;
  *out_ns = seconds * RS_NS_PER_S + ns;
  return TRUE;
}

/* Cuts the sample's own frame from the end of @text. Its address is the last word of full width: that of the
 * data comes earlier. */
static RsText
take_frame (RsText *text)
{
  static const char *const later_fields[] = { " ilen: ", " insn: ", " ABI:" };
  RsText frame = { text->data, 0 };
  RsText rest = *text;

  while (rest.length > 0)
    {
      const char *start = rest.data;
      RsText word = rs_text_take_word (&rest);

      if (rest.data - start >= ADDRESS_WIDTH && is_hex (word))
        frame = rs_text_between (word.data, rs_text_end (rest));
    }
  if (frame.length == 0)
    return frame;

  text->length = frame.data - text->data;
  if (rs_text_end (frame)[-1] != ')')
    for (gsize i = 0; i < G_N_ELEMENTS (later_fields); i++)
      {
        const char *field = memmem (frame.data, frame.length, later_fields[i], strlen (later_fields[i]));

        if (field != NULL)
          frame.length = field - frame.data;
      }
  return frame;
}

static gboolean
is_event (RsText word)
{
  return word.length > 1 && rs_text_end (word)[-1] == ':';
}

/* "PERIOD EVENT: DETAILS" */
static void
parse_event (RsText text, RsPerfHeader *out)
{
  RsText rest = text;
  RsText word;

  if (rs_perf_parse_number (rs_text_take_word (&rest), &out->period))
    text = rest;
  rest = text;
  word = rs_text_take_word (&rest);
  if (is_event (word) || rs_text_has_prefix (word, "PERF_RECORD_"))
    {
      out->event = (RsText){ word.data, word.length - is_event (word) };
      text = rest;
    }
  out->details = rs_text_trim (text);
}

gboolean
rs_perf_parse_timed_header (RsText line, RsPerfHeader *out)
{
  RsText rest = line;

  while (rest.length > 0 && rest.data - line.data < MAX_TIME_COLUMN)
    {
      RsText word = rs_text_take_word (&rest);
      gint64 time_ns;

      if (!parse_time (word, &time_ns))
        continue;
      *out = (RsPerfHeader){ .time_ns = time_ns };
      parse_thread (rs_text_between (line.data, word.data), out);
      out->frame = take_frame (&rest);
      parse_event (rest, out);
      return TRUE;
    }
  return FALSE;
}

/* Of "NAME 123 456", 456 is the period only if it has the width of one, "%10d" after a space. */
static gboolean
take_period (RsText *text, gint64 *out_period)
{
  RsText rest = *text;
  RsText word = rs_text_take_last_word (&rest);
  RsText before = rs_text_trim_end (rest);

  if (rs_text_end (word) - rs_text_end (before) < 10 || !rs_perf_parse_number (word, out_period))
    return FALSE;
  *text = rest;
  return TRUE;
}

gboolean
rs_perf_parse_untimed_header (RsText line, RsPerfHeader *out)
{
  RsText rest, thread;

  *out = (RsPerfHeader){ .time_ns = RS_NO_TIME };
  out->frame = take_frame (&line);
  for (rest = thread = line; rest.length > 0;)
    {
      RsText word = rs_text_take_word (&rest);

      if (is_event (word) || rs_text_has_prefix (word, "PERF_RECORD_"))
        {
          thread = rs_text_between (line.data, word.data);
          parse_event (rs_text_between (word.data, rs_text_end (line)), out);
          break;
        }
    }
  take_period (&thread, &out->period);
  parse_thread (thread, out);
  return out->tid.length > 0 || out->event.length > 0 || out->frame.length > 0;
}

static RsText
drop_offset (RsText text)
{
  gsize length = text.length;

  while (length > 0 && g_ascii_isxdigit (text.data[length - 1]))
    length--;
  if (length > 3 && length < text.length && rs_text_has_suffix ((RsText){ text.data, length }, "+0x"))
    text.length = length - 3;
  return text;
}

/* Cuts " (OBJECT)" from the end. Both a symbol and a path may hold brackets of their own. */
static RsText
take_object (RsText *text)
{
  const char *end = rs_text_end (*text);
  gsize depth = 0;

  if (!rs_text_has_suffix (*text, ")"))
    return (RsText){ end, 0 };
  for (const char *at = end - 1; at > text->data; at--)
    if (*at == ')')
      depth++;
    else if (*at == '(' && --depth == 0)
      {
        if (!rs_is_blank (at[-1]))
          break;
        text->length = at - text->data;
        return drop_offset (rs_text_between (at + 1, end - 1));
      }
  return (RsText){ end, 0 };
}

gboolean
rs_perf_parse_frame (RsText line, RsPerfFrame *out)
{
  RsText rest = line;

  out->address = rs_text_take_word (&rest);
  if (!is_hex (out->address))
    {
      /* Call chains printed without addresses are still indented by a tab. */
      if (!rs_text_has_prefix (line, "\t"))
        return FALSE;
      out->address.length = 0;
      rest = line;
    }
  rest = rs_text_trim_end (rest);
  out->object = take_object (&rest);
  out->symbol = drop_offset (rs_text_trim (rest));
  out->inlined = rs_text_is (out->object, "inlined");
  if (out->inlined)
    out->object.length = 0;
  return TRUE;
}

gboolean
rs_perf_parse_source (RsText line, RsPerfSource *out)
{
  RsText text = rs_text_trim (line);
  const char *colon;
  gint64 number;

  if (!rs_text_has_prefix (line, "  ") || line.length < 3 || rs_is_blank (line.data[2]))
    return FALSE;
  *out = (RsPerfSource){ .inlined = rs_text_has_suffix (text, " (inlined)") };
  if (out->inlined)
    text.length -= strlen (" (inlined)");
  colon = memrchr (text.data, ':', text.length);
  if (colon != NULL && rs_perf_parse_number (rs_text_between (colon + 1, rs_text_end (text)), &number))
    {
      if (number > 0 && number <= G_MAXINT32)
        *out = (RsPerfSource){ rs_text_between (text.data, colon), number, out->inlined };
      return TRUE;
    }
  /* Where perf finds no line, it prints "OBJECT[ADDRESS]". */
  return rs_text_has_suffix (text, "]") && !is_cpu (peek_last_word (text));
}
