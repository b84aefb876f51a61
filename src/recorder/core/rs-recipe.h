/* The recipe for this process's chains of script frames. Safe in a signal handler. */
#pragma once

#include "recorder/protocol/rs-chain-copy.h"

/* NULL until the collector has found a runtime here, or in the parent before a fork. */
const RsChainRecipe *rs_recipe_get (void);
