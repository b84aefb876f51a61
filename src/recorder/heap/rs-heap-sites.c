#include "recorder/heap/rs-heap-sites.h"

#include "recorder/heap/rs-python-frames.h"

enum
{
  FIRST_MASK = 511,
  GROWTH = 4,
};

/* False if one has a text, which may differ each time. */
static bool
add_scopes (const RingsideOpenScopes_ *scopes, uint64_t *fingerprint)
{
  if (scopes->depth > RINGSIDE_KEPT_SCOPES_)
    return false;
  for (const RingsideOpenScope_ *scope = scopes->outermost; scope < scopes->outermost + scopes->depth;
       scope++)
    {
      if (scope->text != NULL)
        return false;
      *fingerprint = rs_fingerprint_add (*fingerprint, (uint64_t) scope->name << 32 | scope->stack_pointer);
    }
  return true;
}

RsHeapSite
rs_heap_sites_find (RsHeapSites *self, const RsHeapView *view, const RsFrameRecord *frame)
{
  uint64_t fingerprint = rs_fingerprint_begin (view);
  uint32_t number;

  if ((view->recipe != NULL && !rs_python_frames_add (view->recipe, &fingerprint))
      || !rs_return_chain_add (view, frame, &fingerprint))
    return (RsHeapSite){ .state = RS_SITE_COSTLY };
  if (!add_scopes (view->scopes, &fingerprint))
    return (RsHeapSite){ .state = RS_SITE_NEW };

  /* Each has two places, so that two busy sites seldom keep pushing each other out. */
  number = (fingerprint >> 32) & (self->mask | FIRST_MASK);
  if (self->fingerprints[number] == fingerprint)
    return (RsHeapSite){ fingerprint, number, RS_SITE_KNOWN };
  if (self->fingerprints[number ^ 1] == fingerprint)
    return (RsHeapSite){ fingerprint, number ^ 1, RS_SITE_KNOWN };
  if (self->fingerprints[number] != 0)
    number ^= self->fingerprints[number ^ 1] == 0 || self->n_defined % 2 == 0;
  return (RsHeapSite){ fingerprint, number, RS_SITE_NEW };
}

bool
rs_heap_sites_define (RsHeapSites *self, const RsHeapView *view, const RsFrameRecord *frame, RsHeapSite site)
{
  if ((site.state == RS_SITE_COSTLY || !rs_sent_stack_define_site (&self->sent, view, frame, site.number))
      && !ringside_heap_send_ (RS_HEAP_COPIED_SITE, site.number, NULL, 0, false))
    return false;
  self->fingerprints[site.number] = site.fingerprint;
  if (site.fingerprint != 0 && ++self->n_defined > (self->mask | FIRST_MASK) / GROWTH)
    self->mask = ((self->mask | FIRST_MASK) * GROWTH + GROWTH - 1) % RS_MAX_HEAP_SITES;
  return true;
}
