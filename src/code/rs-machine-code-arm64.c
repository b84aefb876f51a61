/* The A64 encodings that refer to an address. */
#include "code/rs-machine-code.h"

/* The signed field of @n_bits from bit @lowest on, in two's complement. */
static guint64
get_signed (guint32 word, guint lowest, guint n_bits)
{
  guint64 sign = G_GUINT64_CONSTANT (1) << (n_bits - 1);

  return ((word >> lowest & (2 * sign - 1)) ^ sign) - sign;
}

/* An address takes two instructions: adrp gives its page, and a load or an add the rest. */
static guint64
find_operand (guint32 word, guint32 before, guint64 address)
{
  guint64 page = ((address - 4) & ~G_GUINT64_CONSTANT (0xfff))
                 + ((get_signed (before, 5, 19) << 2 | (before >> 29 & 3)) << 12);
  guint64 offset = word >> 10 & 0xfff;

  if ((before & 0x9f000000) != 0x90000000 || (before & 31) != (word >> 5 & 31))
    return 0;
  if ((word & 0xffc00000) == 0x91000000)
    return page + offset;
  return (word & 0x3f800000) == 0x39000000 ? page + (offset << (word >> 30)) : 0;
}

RsOperation
rs_arm64_decode (RsSlice code, guint64 address, guint32 before)
{
  static const RsControlFlow register_flows[] = { RS_FLOW_JUMP, RS_FLOW_CALL, RS_FLOW_END, RS_FLOW_END };
  RsOperation self = { address, .size = MIN (code.size, 4) };
  guint32 word = rs_slice_get_field (code, 0, 4);

  if (self.size < 4)
    self.flow = RS_FLOW_DATA;
  else if ((word & 0x7c000000) == 0x14000000) /* b, bl */
    {
      self.flow = word >> 31 ? RS_FLOW_CALL : RS_FLOW_JUMP;
      self.target = address + get_signed (word, 0, 26) * 4;
    }
  else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) /* b.cond; cbz, tbz */
    {
      self.flow = RS_FLOW_BRANCH;
      self.target = address + get_signed (word, 5, (word & 0x7e000000) == 0x36000000 ? 14 : 19) * 4;
    }
  else if ((word & 0xfe000000) == 0xd6000000) /* br, blr, ret */
    self.flow = register_flows[word >> 21 & 3];
  else
    self.operand = find_operand (word, before, address);
  return self;
}
