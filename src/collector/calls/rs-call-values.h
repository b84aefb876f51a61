/* Turns the records of a values ring into fields. The bytes are untrusted. */
#pragma once

#include "collector/calls/rs-call-tracer.h"
#include "collector/options/rs-value-spec.h"

G_BEGIN_DECLS

#define RS_RECENT_STRING_BITS 14

typedef struct
{
  guint64 source; /* 0 if it is free. */
  RsStringIndex string;
} RsRecentString;

/* Millions of calls have the same few keys and pointers, which need not be spelled and looked up again. It
 * starts as zeros, and is of one builder's names. */
typedef struct
{
  RsRecentString addresses[1 << RS_RECENT_STRING_BITS];
  RsRecentString names[1 << RS_RECENT_STRING_BITS]; /* By where a signature keeps them. */
} RsRecentStrings;

/* Both append RsCallFields. */
void rs_decode_native_values (RsBuilder *builder, RsRecentStrings *recent, RsSlice bytes,
                              const RsValueSpec *specs, guint n_specs, GArray *fields);
void rs_decode_script_values (RsBuilder *builder, RsSlice bytes, GArray *fields);

G_END_DECLS
