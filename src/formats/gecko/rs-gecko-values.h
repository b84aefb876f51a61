/* Prints the summaries of argument values that Firefox's execution tracing records. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

#define RS_TRACED_MAX_ARGUMENTS 4

typedef struct RsTracedValues RsTracedValues;

RsTracedValues *rs_traced_values_new (void);
void rs_traced_values_free (RsTracedValues *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsTracedValues, rs_traced_values_free)

/* A thread's buffer, in base64, and its list of the shapes of objects. */
void rs_traced_values_read_buffer (RsTracedValues *self, RsJson *json);
void rs_traced_values_read_shapes (RsTracedValues *self, RsJson *json);

/* Interns the arguments that the entry at @offset holds, as a script would write them, and returns how many.
 * It stops before the first that is damaged. */
guint rs_traced_values_print (RsTracedValues *self, guint64 offset, RsBuilder *builder,
                              RsStringIndex out_texts[RS_TRACED_MAX_ARGUMENTS]);

G_END_DECLS
