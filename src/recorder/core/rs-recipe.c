#include "recorder/core/rs-recipe.h"

#include "recorder/core/rs-process.h"

/* A copy of the slot's, so that a forked child has it from its first sample on. Threads that race to fill it
 * write the same bytes. */
static RsChainRecipe recipe;
static _Atomic bool has_recipe;

const RsChainRecipe *
rs_recipe_get (void)
{
  const RsProcessSlot *slot = rs_process.local->slot;

  if (!has_recipe && slot != NULL && slot->has_recipe)
    {
      rs_copy_unchecked (&recipe, &slot->recipe, sizeof recipe);
      has_recipe = true;
    }
  return has_recipe ? &recipe : NULL;
}
