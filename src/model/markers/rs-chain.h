/* What a marker is linked to on other threads: its flows, its IPC message, or all the tasks that descend from
 * its source event. It derives flows and tasks, so make it off the main thread. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

/* A longer chain is cut to the part around its marker. */
#define RS_CHAIN_MAX_STEPS 400

typedef enum
{
  RS_CHAIN_FLOW,
  RS_CHAIN_MESSAGE,
  RS_CHAIN_TASKS,
} RsChainKind;

/* From the start of one marker to the start of another. */
typedef struct
{
  RsMarkerRef from;
  RsMarkerRef to;
} RsArrow;

typedef struct
{
  RsChainKind kind;
  GArray *steps;  /* RsMarkerRef, in time order. */
  GArray *arrows; /* RsArrow */
  gboolean is_cut;
  RsRange range;        /* That the steps cover. */
  RsMarkerRef previous; /* Either may be RS_NO_MARKER. */
  RsMarkerRef next;
} RsChain;

/* NULL if @marker is linked to nothing. */
RsChain *rs_chain_new (const RsProfile *profile, RsMarkerRef marker);
void rs_chain_free (RsChain *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsChain, rs_chain_free)

G_END_DECLS
