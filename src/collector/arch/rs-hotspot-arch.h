/* The code that HotSpot generates. A port adds its constants, and a sibling of rs-hotspot-x86-64.c. */
#pragma once

#include "collector/arch/rs-unwind-arch.h"

G_BEGIN_DECLS

#ifdef __x86_64__
#define RS_HOTSPOT_MAX_PROLOGUE 32
#define RS_HOTSPOT_MAX_CALL_SIZE 7
#define RS_HOTSPOT_MAX_INTERPRETER_EDGE 32
#define RS_HOTSPOT_SLOT_BYTECODE (-8)
#define RS_HOTSPOT_REGISTER_BYTECODE RS_REGISTER_R13
#define RS_HOTSPOT_REGISTER_ENTRY_RETURN RS_REGISTER_RAX
#else
#define RS_HOTSPOT_MAX_PROLOGUE 48
#define RS_HOTSPOT_MAX_CALL_SIZE 16
#define RS_HOTSPOT_MAX_INTERPRETER_EDGE 512
#define RS_HOTSPOT_SLOT_BYTECODE (-9)
#define RS_HOTSPOT_REGISTER_BYTECODE (RS_REGISTER_X0 + 22)
#define RS_HOTSPOT_REGISTER_ENTRY_RETURN RS_REGISTER_RA
#endif

/* ---- Compiled methods. The code cache has the size of a frame, but not when it is there. ---- */

typedef enum
{
  RS_HOTSPOT_FRAME_NONE,      /* The return address is where the call left it. */
  RS_HOTSPOT_FRAME_RECORD,    /* Only a frame record. */
  RS_HOTSPOT_FRAME_ALLOCATED, /* All of its size, but nothing is saved yet. */
  RS_HOTSPOT_FRAME_WHOLE,
} RsHotspotFrameState;

/* @done is the code from the method's entry up to an instruction, and @next is the code from there on. */
RsHotspotFrameState rs_hotspot_decode_prologue (RsSlice done, RsSlice next);
/* For any instruction after the prologue. Here and below, @before is the last RS_HOTSPOT_MAX_CALL_SIZE bytes.
 */
RsHotspotFrameState rs_hotspot_decode_epilogue (RsSlice before, RsSlice next);
gboolean rs_hotspot_is_safepoint_poll (RsSlice code);
gboolean rs_hotspot_decode_direct_call (RsSlice before, guint64 return_address, guint64 *out_target);

/* ---- The interpreter ---- */

/* In words from the frame pointer, like RS_HOTSPOT_SLOT_BYTECODE. The JVM publishes only the first. */
#define RS_HOTSPOT_SLOT_CALLER_SP (-1)
#define RS_HOTSPOT_SLOT_METHOD (-3)

/* While a method is being entered. Its return address may then be in RS_HOTSPOT_REGISTER_ENTRY_RETURN. */
RsRegister rs_hotspot_get_caller_sp_register (guint version);

/* The way to the caller from a frame that is not there yet, or not any more. */
typedef struct
{
  RsRegister sp_register;
  guint sp_words; /* Added to that. */
  gboolean returns_by_register;
  RsRegister return_register;
  int return_slot;           /* Otherwise, in words above the stack pointer. */
  gboolean has_frame_record; /* The frame pointer is not the caller's. */
  gboolean needs_call;       /* This holds only while the instruction before runs. */
} RsHotspotEdge;

/* Whether the RS_HOTSPOT_MAX_INTERPRETER_EDGE bytes of @next show such a place. */
gboolean rs_hotspot_decode_interpreter_edge (RsSlice next, gboolean after_call, RsHotspotEdge *out_edge);

G_END_DECLS
