/* Where V8 keeps what: from its own v8dbg_* symbols, and by its version for the little that they lack. */
#pragma once

#include "recorder/protocol/rs-v8-copy.h"
#include "symbols/rs-elf.h"

G_BEGIN_DECLS

/* What is not called a type, a kind or an index is an offset. */
typedef struct
{
  RsV8Recipe recipe;

  guint32 shared_data, shared_literal_id;
  guint32 scope_start; /* 0 if it follows the names. */
  guint32 script_source, script_line_offset, script_id, script_functions;
  guint32 bytecode_type, bytecode_positions, bytecode_start;
  guint32 array_length, array_start;

  guint32 code_type, code_data, code_positions, code_start, code_flags, code_size;
  guint32 stream_code, stream_relocations, stream_start;
  guint32
      script_offset_mode;  /* Of the relocation that starts the description of a way out of Maglev; or 0. */
  guint32 safepoint_count; /* In Maglev's table of them. */
  guint32 kind_mask, baseline_kind;
  guint32 literals_index, shared_index, inlinings_index;
  guint32 wrapper_shared; /* 0 if optimized code points straight to its function. */

  guint32 page_metadata; /* 0 if a page's header points straight to its heap. */
  guint32 page_heap;
  guint32 event_size, event_start; /* Of the GCTracer's. The end follows the start. */
  guint32 tracer_full_cycle;
  gboolean has_times_in_ms; /* As doubles; else they are microseconds. */

  RsSlice bytecode_sizes; /* A row for each width of operands, or empty. It lies in the file. */
} RsV8Layout;

/* FALSE for a version or a build that is not known. */
gboolean rs_v8_layout_init (RsV8Layout *self, const RsElf *elf);

G_END_DECLS
