/* Turns the records of a values ring into fields. The bytes are untrusted. */
#pragma once

#include "collector/calls/rs-call-tracer.h"
#include "collector/options/rs-value-spec.h"

G_BEGIN_DECLS

#define RS_RECENT_NAME_BITS 14

/* Millions of calls have the same few keys, which are found here by where a signature keeps them. It starts
 * as zeros, and is of one builder's strings. */
typedef struct
{
  const char *names[1 << RS_RECENT_NAME_BITS];
  RsStringIndex strings[1 << RS_RECENT_NAME_BITS];
} RsRecentNames;

void rs_decode_native_words (RsBuilder *builder, RsRecentNames *recent, const volatile guint64 *words,
                             const RsValueSpec *specs, guint n_words, RsCallField *out_fields);
/* Both return how many fields they filled in. */
guint rs_decode_native_values (RsBuilder *builder, RsRecentNames *recent, RsSlice bytes,
                               const RsValueSpec *specs, guint n_specs, RsCallField *out_fields);
guint rs_decode_script_values (RsBuilder *builder, RsSlice bytes, RsCallField *out_fields);

G_END_DECLS
