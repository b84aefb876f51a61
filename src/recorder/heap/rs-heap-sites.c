#include "recorder/heap/rs-heap-sites.h"

#include "recorder/heap/rs-python-heap.h"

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
  uint64_t fingerprint = rs_fingerprint_add (rs_fingerprint_add (1, view->serial), view->generation);
  RsScriptFrames script = RS_SCRIPT_FRAMES_NONE;
  RsHeapSiteState state;
  uint32_t number;

  if (view->recipe != NULL)
    script = rs_python_heap_add_frames (view->recipe, &fingerprint);
  if (script == RS_SCRIPT_FRAMES_UNKNOWN || !rs_return_chain_add (view, frame, &fingerprint))
    return (RsHeapSite){ .state = RS_SITE_COSTLY };
  state = script == RS_SCRIPT_FRAMES_NONE ? RS_SITE_NEW : RS_SITE_COSTLY;
  if (!add_scopes (view->scopes, &fingerprint))
    return (RsHeapSite){ .state = state };

  /* Each has two places, so that two busy sites seldom keep pushing each other out. */
  number = (fingerprint >> 32) & (self->mask | FIRST_MASK);
  if (self->fingerprints[number] == fingerprint)
    return (RsHeapSite){ fingerprint, number, RS_SITE_KNOWN };
  if (self->fingerprints[number ^ 1] == fingerprint)
    return (RsHeapSite){ fingerprint, number ^ 1, RS_SITE_KNOWN };
  if (self->fingerprints[number] != 0)
    number ^= self->fingerprints[number ^ 1] == 0 || self->n_defined % 2 == 0;
  return (RsHeapSite){ fingerprint, number, state };
}

bool
rs_heap_sites_define (RsHeapSites *self, const RsHeapView *view, const RsFrameRecord *frame, RsHeapSite site)
{
  size_t n_frames = site.state == RS_SITE_NEW ? rs_return_chain_list (view, frame, self->frames) : 0;

  if (!ringside_heap_define_site_ (site.number, self->frames, n_frames))
    return false;
  self->fingerprints[site.number] = site.fingerprint;
  if (site.fingerprint != 0 && ++self->n_defined > (self->mask | FIRST_MASK) / GROWTH)
    self->mask = ((self->mask | FIRST_MASK) * GROWTH + GROWTH - 1) % RS_MAX_HEAP_SITES;
  return true;
}
