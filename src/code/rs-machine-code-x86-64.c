/* The lengths of x86-64 instructions, with VEX, EVEX, XOP and APX. */
#include "code/rs-machine-code.h"

#define MAX_SIZE 15

/* What follows each opcode. A capital has a ModRM byte first.
 *
 *   .  M  nothing            b  B  one byte            w  two bytes          e  three bytes
 *   z  Z  two or four bytes  v  two, four or eight     a  an address         D  four bytes
 *   j  an offset of a byte   k  an offset of four      S, T  as B and Z for a test, else as M
 *   p  it is a prefix        -  it is invalid, or leads to another map */
static const char legacy_map[] = "MMMMbz--MMMMbz--MMMMbz--MMMMbz--MMMMbzp-MMMMbzp-MMMMbzp-MMMMbzp-"
                                 "pppppppppppppppp................---MppppzZbB....jjjjjjjjjjjjjjjj"
                                 "BZ-BMMMMMMMMMMMM..........-.....aaaa....bz......bbbbbbbbvvvvvvvv"
                                 "BBw.--BZe.w..b-.MMMM---.MMMMMMMMjjjjbbbbkk-j....p.pp..ST......MM";
static const char map_0f[] = "MMMM-.....-.-M.BMMMMMMMMMMMMMMMMMMMM----MMMMMMMM......-.--------"
                             "MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMBBBBMMM.MMMMMMMM"
                             "kkkkkkkkkkkkkkkkMMMMMMMMMMMMMMMM...MBMMM...MBMMMMMMMMMMMMMBMMMMM"
                             "MMBMBBBM........MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM";

G_STATIC_ASSERT (sizeof legacy_map == 257 && sizeof map_0f == 257);

typedef struct
{
  RsCursor cursor;
  gboolean is_wide;   /* REX.W */
  gboolean is_narrow; /* 0x66 */
  gboolean has_short_addresses;
  gboolean is_legacy; /* The opcode is of the one-byte map. */
  guint opcode;
} Decoder;

static guint
next_byte (Decoder *self)
{
  return rs_cursor_read (&self->cursor, 1);
}

/* After a prefix of VEX, EVEX or XOP. */
static char
read_mapped_opcode (Decoder *self, guint map)
{
  static const char forms[] = "--MB-MMDBMD";

  self->opcode = next_byte (self);
  if (map == 1)
    return map_0f[self->opcode] == 'B' ? 'B' : self->opcode == 0x77 ? '.' : 'M';
  /* APX repeats legacy instructions here, and moves shld and shrd. */
  if (map == 4 && (self->opcode == 0x24 || self->opcode == 0x2c))
    return 'B';
  if (map == 4)
    return g_ascii_isupper (legacy_map[self->opcode]) ? legacy_map[self->opcode] : (char) 'M';
  return map < strlen (forms) ? forms[map] : (char) '-';
}

static char
read_0f_opcode (Decoder *self)
{
  self->opcode = next_byte (self);
  if (self->opcode == 0x38 || self->opcode == 0x3a)
    return read_mapped_opcode (self, self->opcode == 0x38 ? 2 : 3);
  return map_0f[self->opcode];
}

static char
read_legacy_opcode (Decoder *self, guint opcode)
{
  self->is_legacy = TRUE;
  self->opcode = opcode;
  return legacy_map[opcode];
}

/* Returns the form of what follows it. */
static char
read_opcode (Decoder *self)
{
  guint byte, payload;

  while (legacy_map[byte = next_byte (self)] == 'p')
    {
      self->is_narrow |= byte == 0x66;
      self->has_short_addresses |= byte == 0x67;
      self->is_wide = (byte & 0xf8) == 0x48;
    }
  payload = rs_slice_get_field (self->cursor.slice, self->cursor.offset, 1);
  if (byte == 0x0f)
    return read_0f_opcode (self);
  if (byte == 0xd5) /* REX2 */
    {
      self->is_wide = (next_byte (self) & 0x08) != 0;
      return payload & 0x80 ? read_0f_opcode (self) : read_legacy_opcode (self, next_byte (self));
    }
  if (byte == 0x62) /* EVEX */
    {
      guint64 all = rs_cursor_read (&self->cursor, 3);

      self->is_wide = (all & 0x8000) != 0;
      self->is_narrow = (all & 0x300) == 0x100;
      return read_mapped_opcode (self, payload & 7);
    }
  if (byte == 0xc5 || byte == 0xc4 || (byte == 0x8f && (payload & 0x1f) >= 8)) /* VEX, XOP */
    {
      rs_cursor_take (&self->cursor, byte == 0xc5 ? 1 : 2);
      return read_mapped_opcode (self, byte == 0xc5 ? 1 : payload & 0x1f);
    }
  return read_legacy_opcode (self, byte);
}

/* In two's complement. */
static guint64
read_offset (Decoder *self, guint size)
{
  guint64 sign = G_GUINT64_CONSTANT (1) << (size * 8 - 1);

  return (rs_cursor_read (&self->cursor, size) ^ sign) - sign;
}

/* What follows the ModRM byte. */
static guint64
read_displacement (Decoder *self, guint modrm)
{
  guint mode = modrm >> 6, base = (mode != 3 && (modrm & 7) == 4 ? next_byte (self) : modrm) & 7;

  if (mode == 1)
    return read_offset (self, 1);
  return mode == 2 || (mode == 0 && base == 5) ? read_offset (self, 4) : 0;
}

static guint
measure_immediate (const Decoder *self, char form, guint extension)
{
  guint word = self->is_narrow && !self->is_wide ? 2 : 4;

  switch (g_ascii_tolower (form))
    {
    case 'b':
      return 1;
    case 'w':
      return 2;
    case 'e':
      return 3;
    case 'd':
      return 4;
    case 'z':
      return word;
    case 'v':
      return self->is_wide ? 8 : word;
    case 'a':
      return self->has_short_addresses ? 4 : 8;
    case 's':
      return extension < 2;
    case 't':
      return extension < 2 ? word : 0;
    default:
      return 0;
    }
}

static RsControlFlow
get_flow (const Decoder *self, char form, guint extension)
{
  guint opcode = self->is_legacy ? self->opcode : 0;

  if (opcode == 0xe8 || (opcode == 0xff && extension / 2 == 1))
    return RS_FLOW_CALL;
  if (opcode == 0xe9 || opcode == 0xeb || (opcode == 0xff && extension / 2 == 2))
    return RS_FLOW_JUMP;
  if (opcode == 0xc2 || opcode == 0xc3 || opcode == 0xcc)
    return RS_FLOW_END;
  return form == 'j' || form == 'k' ? RS_FLOW_BRANCH : RS_FLOW_NEXT;
}

RsOperation
rs_x86_64_decode (RsSlice code, guint64 address)
{
  Decoder self = { rs_cursor_at (rs_slice_cut (code, 0, MAX_SIZE), 0) };
  char form = read_opcode (&self);
  gboolean has_modrm = g_ascii_isupper (form), has_target = form == 'j' || form == 'k';
  guint modrm = has_modrm ? next_byte (&self) : 0, extension = modrm >> 3 & 7;
  guint64 offset = has_modrm    ? read_displacement (&self, modrm)
                   : has_target ? read_offset (&self, form == 'j' ? 1 : 4)
                                : 0;

  rs_cursor_take (&self.cursor, measure_immediate (&self, form, extension));
  if (form == '-' || form == 'p' || self.cursor.failed)
    return (RsOperation){ address, .size = 1, .flow = RS_FLOW_DATA };
  return (RsOperation){
    .address = address,
    .target = has_target ? address + self.cursor.offset + offset : 0,
    .operand = (modrm & 0xc7) == 5 ? address + self.cursor.offset + offset : 0,
    .size = self.cursor.offset,
    .flow = get_flow (&self, form, extension),
  };
}
