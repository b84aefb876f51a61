/* Seeded random markers, for comparing queries with naive versions. */
#pragma once

#include "model/markers/rs-marker-set.h"
#include "model/profile/rs-builder.h"

#define RS_TEST_THREADS 3

extern const RsThreadIndex rs_test_threads[RS_TEST_THREADS];

/* Markers of a few names that start within @span_ns, in no order, with many ties. Those of type "Job" have
 * the fields "what" (text), "size" (a number, sometimes text or absent) and "flow" or "last" (flow ids). */
RsProfile *rs_test_markers_generate (guint32 seed, guint n_markers, gint64 span_ns);
RsMarkerSet *rs_test_markers_filter (const RsProfile *profile, RsRange range, const char *search);
/* RsMarkerRef: every marker, by thread and row. */
GArray *rs_test_markers_list (const RsProfile *profile);

void rs_test_add_text (RsBuilder *builder, RsThread *thread, const char *key, const char *text);
void rs_test_add_real (RsBuilder *builder, RsThread *thread, const char *key, double real);
/* Adds an interval, or an instant if it takes no time, that owns the fields added since the last marker. */
guint32 rs_test_add_marker (RsBuilder *builder, RsThread *thread, const char *name, RsSchemaIndex schema,
                            RsRange range);
/* A type that nothing describes. */
RsSchemaIndex rs_test_add_type (RsBuilder *builder, const char *name);
