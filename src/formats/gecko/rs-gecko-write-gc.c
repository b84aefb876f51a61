/* The `timings` of Firefox's garbage collections differ between the two forms: the raw one has its phases in
 * milliseconds and its shares in percent, and the processed one has microseconds and fractions. A profile
 * holds them as its file did. */

#include "formats/gecko/rs-gecko-writer.h"

#include "model/base/rs-json-tree.h"

#define PROCESSED_PHASES "phase_times"

static void
scale_member (JsonObject *object, const char *key, double factor)
{
  JsonNode *node = json_object_get_member (object, key);
  GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_INVALID;
  double scaled = type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double (node) * factor : NAN;

  if (isfinite (scaled))
    json_node_set_double (node, scaled);
}

/* FALSE if they are in that form already. */
static gboolean
convert (JsonObject *timings, const char *raw_phases, gboolean to_processed)
{
  const char *from = to_processed ? raw_phases : PROCESSED_PHASES;
  JsonNode *phases = json_object_get_member (timings, from);
  g_autoptr (GList) names = NULL;

  if (phases == NULL || !JSON_NODE_HOLDS_OBJECT (phases))
    return FALSE;
  names = json_object_get_members (json_node_get_object (phases));
  for (GList *name = names; name != NULL; name = name->next)
    scale_member (json_node_get_object (phases), name->data, to_processed ? 1000 : 0.001);
  scale_member (timings, "mmu_20ms", to_processed ? 0.01 : 100);
  scale_member (timings, "mmu_50ms", to_processed ? 0.01 : 100);
  json_object_set_member (timings, to_processed ? PROCESSED_PHASES : raw_phases, json_node_copy (phases));
  json_object_remove_member (timings, from);
  return TRUE;
}

const char *
rs_gecko_find_gc_phases (const char *type)
{
  return g_str_equal (type, "GCMajor") ? "totals" : g_str_equal (type, "GCSlice") ? "times" : NULL;
}

void
rs_gecko_write_gc_timings (RsGeckoWriter *self, const RsGeckoType *type, const char *json)
{
  g_autoptr (JsonNode) root = rs_json_to_tree (json);
  g_autofree char *converted = NULL;

  if (root != NULL && JSON_NODE_HOLDS_OBJECT (root)
      && convert (json_node_get_object (root), type->gc_phases, self->processed))
    converted = json_to_string (root, FALSE);
  rs_json_write_raw (self->out, converted ?: json);
}
