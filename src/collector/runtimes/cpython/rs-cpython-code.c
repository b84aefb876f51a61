#include "collector/runtimes/cpython/rs-cpython-code.h"

#define WORD 8
#define CODE_UNIT 2
#define STRING_COMPACT (1 << 3)
#define STRING_ASCII (1 << 4)

gboolean
rs_cpython_decode_string (const RsCpythonLayout *layout, RsSlice object, GString *text)
{
  guint32 state = rs_slice_get_field (object, layout->string.state, 4) >> layout->string.kind_shift;
  guint64 length = rs_slice_get_field (object, layout->string.length, WORD), width = state & 7;
  RsCursor cursor =
      rs_cursor_at (object, (state & STRING_ASCII) ? layout->string.ascii_data : layout->string.wide_data);

  g_string_truncate (text, 0);
  if (!(state & STRING_COMPACT) || (width != 1 && width != 2 && width != 4) || cursor.failed
      || length > (object.size - cursor.offset) / width)
    return FALSE;
  if (state & STRING_ASCII)
    g_string_append_len (text, (const char *) object.data + cursor.offset, length);
  else
    for (guint64 i = 0; i < length; i++)
      {
        gunichar character = rs_cursor_read (&cursor, width);

        g_string_append_unichar (text, g_unichar_validate (character) ? character : 0xfffd);
      }
  return TRUE;
}

/* ---- Line tables. Each is searched for the byte @offset of an instruction, and sums wrap. ---- */

/* 3.9: pairs of the bytes before the line changes, and by how much. */
static guint32
search_lnotab (RsCursor table, guint32 line, guint64 offset)
{
  for (guint64 start = 0; rs_cursor_has_more (&table);)
    {
      start += rs_cursor_read (&table, 1);
      if (start > offset)
        break;
      line += (gint8) rs_cursor_read (&table, 1);
    }
  return line;
}

/* 3.10: pairs of a range's bytes and the change of line, which is -128 for code that has none. */
static guint32
search_line_ranges (RsCursor table, guint32 line, guint64 offset)
{
  for (guint64 end = 0; rs_cursor_has_more (&table);)
    {
      guint8 change;

      end += rs_cursor_read (&table, 1);
      change = rs_cursor_read (&table, 1);
      if (change != 0x80)
        line += (gint8) change;
      if (end > offset)
        return change != 0x80 ? line : 0;
    }
  return 0;
}

/* Six bits to a byte, least first, and the sign in the lowest. */
static guint32
read_line_change (RsCursor table)
{
  guint32 value = 0, byte = 0x40;

  for (guint shift = 0; (byte & 0x40) && shift < 32; shift += 6)
    {
      byte = rs_cursor_read (&table, 1);
      value |= (byte & 0x3f) << shift;
    }
  return (value & 1) ? -(value >> 1) : value >> 1;
}

/* From 3.11 on: only an entry's first byte has the top bit. It holds a form, and the instructions less 1. */
static guint32
search_locations (RsCursor table, guint32 line, guint64 offset)
{
  enum
  {
    FORM_SAME_LINE = 10, /* The next two go on by one line and by two. */
    FORM_NO_COLUMNS = 13,
    FORM_LONG,
    FORM_NONE,
  };

  for (guint64 end = 0; rs_cursor_has_more (&table);)
    {
      guint8 byte = table.slice.data[table.offset++], form = (byte >> 3) & 15;

      if (byte < 0x80)
        continue;
      if (form == FORM_NO_COLUMNS || form == FORM_LONG)
        line += read_line_change (table);
      else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
        line += form - FORM_SAME_LINE;
      end += ((byte & 7) + 1) * CODE_UNIT;
      if (end > offset)
        return form != FORM_NONE ? line : 0;
    }
  return 0;
}

/* Negative before the first instruction. */
static gint64
get_instruction_offset (const RsCpythonLayout *layout, const RsCopiedCode *code, const RsChainFrame *frame)
{
  guint64 bytecode = code->address + layout->code.bytecode;

  if (layout->minor <= 10)
    return (gint64) (gint32) frame->position * (layout->minor == 10 ? CODE_UNIT : 1);
  /* Without the GIL each thread specialises a copy of its own. */
  if (frame->variant != 0)
    bytecode = rs_slice_get_field (code->parts[RS_CPYTHON_THREAD_BYTECODES],
                                   (frame->variant + G_GUINT64_CONSTANT (1)) * WORD, WORD);
  return (gint64) (frame->position - bytecode);
}

guint32
rs_cpython_get_first_line (const RsCpythonLayout *layout, const RsCopiedCode *code)
{
  return rs_slice_get_field (code->object, layout->code.first_line, 4);
}

guint32
rs_cpython_find_line (const RsCpythonLayout *layout, const RsCopiedCode *code, const RsChainFrame *frame)
{
  RsSlice object = code->parts[RS_CPYTHON_LINES];
  guint64 length = rs_slice_get_field (object, layout->bytes.length, WORD);
  RsCursor table = rs_cursor_at (rs_slice_cut (object, layout->bytes.data, length), 0);
  gint64 offset = get_instruction_offset (layout, code, frame);
  guint32 line = rs_cpython_get_first_line (layout, code);

  if (offset < 0)
    return offset >= -CODE_UNIT ? line : 0;
  if (layout->minor == 9)
    line = table.slice.size == length ? search_lnotab (table, line, offset) : 0;
  else if (layout->minor == 10)
    line = search_line_ranges (table, line, offset);
  else
    line = search_locations (table, line, offset);
  return line <= G_MAXINT32 ? line : 0;
}
