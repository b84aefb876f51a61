/* The stacks that one thread has told the collector, by their fingerprints. A site is a place in that table,
 * so an allocation from a known stack costs a number and no copy. */
#pragma once

#include "recorder/heap/rs-sent-stack.h"

typedef struct
{
  uint32_t mask;      /* The part of the table in use grows, */
  uint32_t n_defined; /* when this passes a part of it. */
  uint64_t fingerprints[RS_MAX_HEAP_SITES];
  RsSentStack sent;
} RsHeapSites;

typedef enum
{
  RS_SITE_KNOWN,
  RS_SITE_NEW,    /* Its frames can be listed. */
  RS_SITE_COSTLY, /* It is new, and the collector needs a copy of the stack. */
} RsHeapSiteState;

typedef struct
{
  uint64_t fingerprint; /* 0 if the stack could not be recognised again. */
  uint32_t number;
  RsHeapSiteState state;
} RsHeapSite;

/* For the stack of @frame's caller. */
RsHeapSite rs_heap_sites_find (RsHeapSites *self, const RsHeapView *view, const RsFrameRecord *frame);
/* Tells the collector a site that was just found. False if that failed. */
bool rs_heap_sites_define (RsHeapSites *self, const RsHeapView *view, const RsFrameRecord *frame,
                           RsHeapSite site);
