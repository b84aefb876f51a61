/* For a processor that has no decoder. */
#include "collector/unwind/rs-effects.h"

RsEffectsDecoder *
rs_effects_decoder_new (void)
{
  return NULL;
}

void
rs_effects_decoder_free (RsEffectsDecoder *self)
{
}

RsEffects
rs_effects_decode (RsEffectsDecoder *self, RsSlice code, guint64 address)
{
  return (RsEffects){ 0 };
}
