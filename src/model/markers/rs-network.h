/* The phases of a request, from a marker of type Network. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

typedef enum
{
  RS_NETWORK_QUEUED,
  RS_NETWORK_DNS,
  RS_NETWORK_CONNECT,
  RS_NETWORK_TLS,
  RS_NETWORK_REQUEST, /* Until the first byte of the response. */
  RS_NETWORK_RESPONSE,
  RS_NETWORK_DELIVERY, /* Until the thread that asked took the response. */
  RS_NETWORK_UNKNOWN,  /* The marker gives no times. */
} RsNetworkPhaseKind;

typedef struct
{
  RsNetworkPhaseKind kind;
  RsRange range;
} RsNetworkPhase;

#define RS_NETWORK_MAX_PHASES 10

/* Returns how many phases there are. They follow each other and cover the marker exactly. */
guint rs_network_get_phases (const RsProfile *profile, RsMarkerRef marker,
                             RsNetworkPhase phases[RS_NETWORK_MAX_PHASES]);
/* Whether the field @key is one of the times that phases are made from. */
gboolean rs_network_is_milestone (const char *key);
const char *rs_network_phase_get_label (RsNetworkPhaseKind kind);

G_END_DECLS
