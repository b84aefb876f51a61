/* V8's CPU profile: a tree of nodes, and samples that name them. It is a .cpuprofile file by itself, and
 * comes whole or in chunks inside Chrome traces. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

/* Members that Ringside adds to a profile in a trace: the RsThreadFlags of the times that it lacks, and how
 * many samples each entry stands for. */
#define RS_V8_LACKS_KEY "ringsideLacks"
#define RS_V8_COUNTS_KEY "ringsideCounts"

gboolean rs_cpuprofile_read (RsInput *input, RsBuilder *builder, GError **error);

typedef struct RsV8Profile RsV8Profile;

/* @start_ns counts unless the data gives a start. */
RsV8Profile *rs_v8_profile_new (RsBuilder *builder, gint64 start_ns);
void rs_v8_profile_free (RsV8Profile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsV8Profile, rs_v8_profile_free)

/* Reads an object: a whole profile, or the args of a trace event that carries the next part of one. */
void rs_v8_profile_read (RsV8Profile *self, RsJson *json);
/* Adds the samples to @thread, once. A trace may have lost chunks, so if @out_n_orphans is not NULL, samples
 * of nodes that are missing are counted there and are no error. */
gboolean rs_v8_profile_finish (RsV8Profile *self, RsThread *thread, guint *out_n_orphans, GError **error);

G_END_DECLS
