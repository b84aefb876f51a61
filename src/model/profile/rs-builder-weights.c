/* The builder's named weights, and the amounts of them that threads have. */
#include "model/profile/rs-builder.h"

#include "model/profile/rs-weight.h"

guint32
rs_builder_add_named_weight (RsBuilder *self, const RsNamedWeight *weight)
{
  RsNamedWeightTable *table = &rs_builder_peek (self)->named_weights;
  guint32 row = rs_table_append (&table->rows, &rs_named_weight_layout);

  table->name[row] = weight->name;
  table->unit[row] = weight->unit;
  table->stands_for[row] = weight->stands_for;
  table->flags[row] = weight->flags;
  return row;
}

RsStringIndex
rs_builder_choose_weight_name (RsBuilder *self, const char *name)
{
  g_autofree char *chosen = g_strdup (name);

  for (guint number = 2; rs_profile_find_weight (rs_builder_peek (self), chosen) != RS_NONE;
       number = MAX (number + 1, rs_builder_peek (self)->named_weights.rows.length))
    {
      g_free (chosen);
      chosen = g_strdup_printf ("%s-%u", name, number);
    }
  return rs_builder_intern_string (self, chosen, -1);
}

guint32
rs_builder_intern_named_weight (RsBuilder *self, const RsNamedWeight *weight)
{
  const RsProfile *profile = rs_builder_peek (self);
  const RsNamedWeightTable *table = &profile->named_weights;
  RsNamedWeight added = *weight;

  for (guint32 row = 0; row < table->rows.length; row++)
    if (table->name[row] == weight->name && table->unit[row] == weight->unit)
      return row;
    else if (table->name[row] == weight->name)
      added.name = rs_builder_choose_weight_name (self, rs_profile_get_string (profile, weight->name));
  return rs_builder_add_named_weight (self, &added);
}

void
rs_thread_add_amount (RsThread *thread, const RsAmount *amount)
{
  RsAmountTable *table = &thread->amounts;
  guint32 row = rs_table_append (&table->rows, &rs_amount_layout);

  table->time_ns[row] = amount->time_ns;
  table->stack[row] = amount->stack;
  table->weight[row] = amount->weight;
  table->value[row] = amount->value;
  table->count[row] = amount->count;
}
