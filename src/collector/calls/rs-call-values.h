/* Turns the records of a values ring into fields. The bytes are untrusted. */
#pragma once

#include "collector/calls/rs-call-tracer.h"
#include "collector/options/rs-value-spec.h"

G_BEGIN_DECLS

/* Both append RsCallFields. */
void rs_decode_native_values (RsBuilder *builder, RsSlice bytes, const RsValueSpec *specs, guint n_specs,
                              GArray *fields);
void rs_decode_script_values (RsBuilder *builder, RsSlice bytes, GArray *fields);

G_END_DECLS
