/* Finds the place in a script that bytecode or generated code is at. The tables for that are too large to
 * come with a stack, so they are read from the process and kept. */
#pragma once

#include "collector/runtimes/v8/rs-v8-collections.h"
#include "collector/runtimes/v8/rs-v8-functions.h"

G_BEGIN_DECLS

typedef enum
{
  RS_V8_UNKNOWN_TIER,
  RS_V8_INTERPRETER,
  RS_V8_BASELINE,
  RS_V8_MAGLEV,
  RS_V8_TURBOFAN,
} RsV8Tier;

typedef struct
{
  RsV8Function *function;
  gint32 position; /* In its script, or -1. */
} RsV8Place;

/* From @offset in some code on. */
typedef struct
{
  gint32 offset;
  gint32 position; /* In a script; for baseline code, in its bytecode. */
  gint32 inlining; /* Or -1. */
} RsV8Position;

/* The last that starts at or before @offset, or NULL. */
const RsV8Position *rs_v8_search_positions (const GArray *positions, gint64 offset);

/* What was compiled for one function. */
typedef struct
{
  RsV8Tier tier;
  gboolean is_regexp;
  RsV8Function *function; /* Baseline code does not name it, so it is set when a frame does. */
  guint64 data;           /* The bytecode of baseline code. */

  guint64 start, size, table;
  guint64 epoch;
  gint64 checked_ns;
  GArray *positions;
  GArray *inlinings;
} RsV8Code;

typedef struct
{
  RsV8Functions *functions;
  RsV8Collections *collections;
  GTree *by_start;
  GHashTable *misses; /* When an address was last found to be in none. */

  /* Of the stack that is being listed. */
  gboolean has_epochs;
  RsV8Epoch epoch;
} RsV8Codes;

void rs_v8_codes_init (RsV8Codes *self, RsV8Functions *functions, RsV8Collections *collections);
void rs_v8_codes_clear (RsV8Codes *self);
/* The code that had @address at @time_ns, or NULL. It lasts until the next call. */
RsV8Code *rs_v8_codes_find (RsV8Codes *self, guint64 address, gint64 time_ns);

/* Of baseline code. -1 is the function's entry, and less is unknown. */
gint32 rs_v8_code_find_bytecode_offset (const RsV8Code *self, guint64 address);
/* Of optimized code: appends RsV8Places, from the innermost inlined function to the code's own. */
void rs_v8_code_list_places (const RsV8Code *self, guint64 address, GArray *places);
/* The position of an offset in the bytecode of @function, which was last seen at @shared; or -1. */
gint32 rs_v8_find_bytecode_position (RsV8Functions *functions, RsV8Function *function, guint64 shared,
                                     gint32 offset);

G_END_DECLS
