/* Chains of markers across threads: those that share a flow id, and the stages of one IPC message. Derived
 * data: the first call takes time in proportion to the profile's markers, so make it off the main thread. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

typedef struct RsFlows RsFlows;

typedef struct
{
  const RsMarkerRef *steps; /* In time order. */
  guint32 n_steps;
  guint32 position;  /* Of the marker that was asked for. */
  RsStringIndex key; /* The field that names the flow; RS_EMPTY_STRING for an IPC message. */
} RsFlow;

const RsFlows *rs_profile_get_flows (const RsProfile *profile);

/* RsFlow: those that lead to or from @marker, in the order of its fields. */
GArray *rs_flows_find (const RsFlows *self, RsMarkerRef marker);
/* The marker before or after @marker in the first of its flows that has one; else RS_NO_MARKER. */
RsMarkerRef rs_flows_step (const RsFlows *self, RsMarkerRef marker, gboolean forward);

G_END_DECLS
