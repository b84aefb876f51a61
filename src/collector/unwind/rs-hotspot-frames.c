#include "collector/unwind/rs-hotspot-frames.h"

#define WORD ((int) sizeof (guint64))
#define PAGE 4096
#define CACHE_BITS 12
/* The JVM reuses the room of methods that it has thrown away, though not this soon. */
#define CACHE_NS RS_NS_PER_S
#define MAX_METHOD_SIZE (64 << 10)
#define MAX_FRAME_SIZE (1 << 20)
/* The check of the receiver's class, which has no frame, lies within this much before a prologue. */
#define MAX_ENTRY_CHECK 48
#define MAX_PROLOGUE 16
#define STACK_PROBE_SIZE 7

#define POP_RBP "\x5d"

typedef struct
{
  gconstpointer process;
  guint64 pc;
  gint64 time_ns;
  int return_slot;
} Cached;

struct RsHotspotFrames
{
  Cached cache[1 << CACHE_BITS];
  guint8 code[PAGE + MAX_ENTRY_CHECK + MAX_PROLOGUE];
};

typedef struct
{
  guint size;
  guint pushed_at; /* From this offset until the end, only the frame pointer is on the stack. */
  int return_slot; /* Afterwards; -1 if the function keeps a frame pointer. */
} Prologue;

RsHotspotFrames *
rs_hotspot_frames_new (void)
{
  return g_new0 (RsHotspotFrames, 1);
}

void
rs_hotspot_frames_free (RsHotspotFrames *self)
{
  g_free (self);
}

/* sub $size, %rsp. Returns the size, or 0. */
static guint
read_reservation (RsCursor *code)
{
  guint opcode = rs_cursor_read (code, 3);
  guint size = opcode == 0xec8348   ? rs_cursor_read (code, 1)
               : opcode == 0xec8148 ? rs_cursor_read (code, 4)
                                    : 0;

  return size % WORD == 0 && size < MAX_FRAME_SIZE ? size : 0;
}

/* mov %rbp, offset(%rsp) */
static gboolean
read_saving (RsCursor *code, guint offset)
{
  guint opcode = rs_cursor_read (code, 4);

  if (opcode == 0x242c8948)
    return offset == 0;
  return (opcode == 0x246c8948 || opcode == 0x24ac8948)
         && rs_cursor_read (code, opcode == 0x246c8948 ? 1 : 4) == offset;
}

static gboolean
decode_prologue (RsSlice code, Prologue *out_prologue)
{
  RsCursor cursor = rs_cursor_at (code, 0);
  guint size;

  if (RS_SLICE_STARTS_WITH (code, "\x55\x48\x89\xe5") || RS_SLICE_STARTS_WITH (code, "\x55\x48\x8b\xec"))
    {
      *out_prologue = (Prologue){ 4, 1, -1 };
      return TRUE;
    }
  /* mov %eax, -far(%rsp); push %rbp; sub */
  if (RS_SLICE_STARTS_WITH (code, "\x89\x84\x24")
      && RS_SLICE_STARTS_WITH (rs_slice_cut (code, STACK_PROBE_SIZE - 1, 2), "\xff\x55"))
    {
      cursor = rs_cursor_at (code, STACK_PROBE_SIZE + 1);
      size = read_reservation (&cursor);
      *out_prologue = (Prologue){ cursor.offset, STACK_PROBE_SIZE + 1, (int) size + WORD };
      return size > 0;
    }
  /* A small frame needs no probe. */
  size = RS_SLICE_STARTS_WITH (code, "\x48\x81\xec") ? read_reservation (&cursor) : 0;
  *out_prologue = (Prologue){ cursor.offset, cursor.offset, (int) size };
  return size > 0 && read_saving (&cursor, size - WORD);
}

/* An epilogue is: add to %rsp; pop %rbp; cmp offset(%r15), %rsp; ja; ret. -1 unless @code is past the first.
 */
static int
decode_epilogue (RsSlice code)
{
  gsize jump = RS_SLICE_STARTS_WITH (code, "\x49\x3b\xa7")   ? 7
               : RS_SLICE_STARTS_WITH (code, "\x49\x3b\x67") ? 4
                                                             : 0;

  if (RS_SLICE_STARTS_WITH (code, POP_RBP))
    return WORD;
  if (RS_SLICE_STARTS_WITH (rs_slice_cut (code, jump, 2), "\x0f\x87"))
    code = rs_slice_cut (code, jump + 6, 1);
  return RS_SLICE_STARTS_WITH (code, "\xc3") ? 0 : -1;
}

static int
place_in_method (Prologue prologue, gint64 offset, RsSlice code_at_pc, gboolean after_call)
{
  int in_epilogue = after_call ? -1 : decode_epilogue (code_at_pc);

  if (offset < prologue.size)
    return offset < prologue.pushed_at ? 0 : WORD;
  return in_epilogue >= 0 ? in_epilogue : prologue.return_slot;
}

static RsSlice
read_code (RsHotspotFrames *self, const RsUnwindInput *input, guint64 address, gsize size)
{
  return (RsSlice){ self->code, input->read_code (address, self->code, size, input->code_data) };
}

/* By the nearest prologue before @pc. */
static int
search (RsHotspotFrames *self, const RsUnwindInput *input, guint64 pc, gboolean after_call)
{
  guint64 end = after_call ? pc : pc + MAX_ENTRY_CHECK;
  guint8 bytes_at_pc[MAX_PROLOGUE];
  RsSlice at_pc = { bytes_at_pc, input->read_code (pc, bytes_at_pc, sizeof bytes_at_pc, input->code_data) };
  Prologue prologue;

  for (guint64 page = pc - pc % PAGE; at_pc.size > 0 && pc - page < MAX_METHOD_SIZE; end = page, page -= PAGE)
    {
      RsSlice code = read_code (self, input, page, end - page + MAX_PROLOGUE);

      if (code.size == 0)
        break;
      for (gsize at = MIN (end - page, code.size); at-- > 0;)
        /* Small stubs that keep a frame pointer lie too close together to have a check before them. */
        if (decode_prologue (rs_slice_cut (code, at, MAX_PROLOGUE), &prologue)
            && (page + at <= pc || prologue.return_slot >= 0))
          return place_in_method (prologue, (gint64) (pc - page - at), at_pc, after_call);
    }
  return -1;
}

int
rs_hotspot_frames_find_return_slot (RsHotspotFrames *self, const RsUnwindInput *input, guint64 pc,
                                    gboolean after_call)
{
  Cached *cached = &self->cache[rs_location_hash ((RsLocation){ NULL, pc }) >> (64 - CACHE_BITS)];

  if (cached->process != input->code_data || cached->pc != pc - after_call
      || ABS (input->time_ns - cached->time_ns) > CACHE_NS)
    *cached =
        (Cached){ input->code_data, pc - after_call, input->time_ns, search (self, input, pc, after_call) };
  return cached->return_slot;
}
