#include "model/markers/rs-flows.h"

#include <math.h>
#include <string.h>

/* A chain is all the markers with one id; terminating steps cut it into flows. The chain of a flow id is the
 * id's string index, and those of IPC messages follow. */
struct RsFlows
{
  const RsProfile *profile;
  RsSchemaIndex ipc;
  guint8 *schema_has_flows;
  GHashTable *chain_of_message;
  guint32 *chain_start; /* With one more for the end of the last. */
  RsMarkerRef *steps;
  guint8 *terminates; /* Per step. */
};

typedef struct
{
  RsMarkerRef marker;
  guint32 chain;
  RsStringIndex key;
  gboolean terminates;
} Link;

static char *
dup_message_id (const RsProfile *profile, RsMarkerRef marker)
{
  const RsProcess *process = profile->processes[profile->threads[marker.thread]->process];
  const char *type = rs_marker_get_string (profile, marker, "messageType");
  const char *other_text = rs_marker_get_string (profile, marker, "otherPid");
  double own = g_ascii_strtod (rs_profile_get_string (profile, process->pid), NULL);
  double other = other_text != NULL ? g_ascii_strtod (other_text, NULL)
                                    : rs_marker_get_number (profile, marker, "otherPid");
  double number = rs_marker_get_number (profile, marker, "messageSeqno");
  gboolean sending = g_strcmp0 (rs_marker_get_string (profile, marker, "direction"), "sending") == 0;

  if (type == NULL || isnan (other) || isnan (number))
    return NULL;
  return g_strdup_printf ("%.0f %.0f %.0f %s", sending ? own : other, sending ? other : own, number, type);
}

/* An id that a marker gives twice is one step. */
static void
add_link (GArray *links, guint first_of_marker, const Link *link)
{
  for (guint i = first_of_marker; i < links->len; i++)
    if (g_array_index (links, Link, i).chain == link->chain)
      {
        g_array_index (links, Link, i).terminates |= link->terminates;
        return;
      }
  g_array_append_vals (links, link, 1);
}

/* Appends the chains that @marker is in. @add_messages numbers a message that is new. */
static void
collect_links (const RsFlows *self, RsMarkerRef marker, GArray *links, gboolean add_messages)
{
  const RsProfile *profile = self->profile;
  const RsThread *thread = profile->threads[marker.thread];
  RsSchemaIndex schema = thread->markers.schema[marker.row];
  guint32 first = thread->markers.first_field[marker.row];
  guint first_link = links->len;
  g_autofree char *message = NULL;

  if (schema == RS_NONE)
    return;
  if (schema == self->ipc && (message = dup_message_id (profile, marker)) != NULL)
    {
      guint32 chain = GPOINTER_TO_UINT (g_hash_table_lookup (self->chain_of_message, message));

      if (chain == 0 && add_messages)
        {
          chain = profile->strings.rows.length + g_hash_table_size (self->chain_of_message);
          g_hash_table_insert (self->chain_of_message, g_steal_pointer (&message), GUINT_TO_POINTER (chain));
        }
      add_link (links, first_link, &(Link){ marker, chain });
    }
  for (guint32 field = first;
       self->schema_has_flows[schema] && field < first + thread->markers.n_fields[marker.row]; field++)
    if (thread->fields.kind[field] == RS_VALUE_STRING
        && thread->fields.value[field].string != RS_EMPTY_STRING)
      {
        guint32 described = rs_profile_find_schema_field (profile, schema, thread->fields.key[field]);
        RsFieldFormat format =
            described != RS_NONE ? profile->schema_fields.format[described] : RS_FIELD_FORMAT_STRING;

        if (format == RS_FIELD_FORMAT_FLOW_ID || format == RS_FIELD_FORMAT_TERMINATING_FLOW_ID)
          add_link (links, first_link,
                    &(Link){ marker, thread->fields.value[field].string, thread->fields.key[field],
                             format == RS_FIELD_FORMAT_TERMINATING_FLOW_ID });
      }
}

static int
compare_links (gconstpointer a_data, gconstpointer b_data, gpointer profile)
{
  const Link *a = *(const Link *const *) a_data, *b = *(const Link *const *) b_data;

  return rs_marker_compare (profile, a->marker, b->marker);
}

static void
arrange_chains (RsFlows *self, const GArray *links)
{
  guint32 n_chains = self->profile->strings.rows.length + g_hash_table_size (self->chain_of_message);
  g_autofree const Link **sorted = g_new (const Link *, links->len + 1);

  self->chain_start = g_new0 (guint32, (gsize) n_chains + 1);
  self->steps = g_new (RsMarkerRef, links->len);
  self->terminates = g_new (guint8, links->len);
  if (links->len == 0)
    return;
  for (guint i = 0; i < links->len; i++)
    self->chain_start[g_array_index (links, Link, i).chain]++;
  for (guint32 chain = 0; chain < n_chains; chain++)
    self->chain_start[chain + 1] += self->chain_start[chain];
  for (guint i = links->len; i-- > 0;)
    sorted[--self->chain_start[g_array_index (links, Link, i).chain]] = &g_array_index (links, Link, i);
  for (guint32 chain = 0; chain < n_chains; chain++)
    if (self->chain_start[chain + 1] - self->chain_start[chain] > 1)
      g_qsort_with_data (sorted + self->chain_start[chain],
                         (int) (self->chain_start[chain + 1] - self->chain_start[chain]), sizeof *sorted,
                         compare_links, (gpointer) self->profile);
  for (guint i = 0; i < links->len; i++)
    {
      self->steps[i] = sorted[i]->marker;
      self->terminates[i] = sorted[i]->terminates;
    }
}

static gpointer
derive_flows (const RsProfile *profile, guint32 unused)
{
  const RsSchemaFieldTable *described = &profile->schema_fields;
  g_autoptr (GArray) links = g_array_new (FALSE, FALSE, sizeof (Link));
  RsFlows *self = g_new0 (RsFlows, 1);
  gboolean has_links;

  self->profile = profile;
  self->ipc = rs_profile_find_schema (profile, RS_IPC_TYPE);
  self->schema_has_flows = g_new0 (guint8, profile->schemas.rows.length);
  self->chain_of_message = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  has_links = self->ipc != RS_NONE;
  for (guint32 row = 0; row < described->rows.length; row++)
    if (described->format[row] == RS_FIELD_FORMAT_FLOW_ID
        || described->format[row] == RS_FIELD_FORMAT_TERMINATING_FLOW_ID)
      has_links = self->schema_has_flows[described->schema[row]] = TRUE;
  for (RsThreadIndex thread = 0; has_links && thread < profile->n_threads; thread++)
    for (guint32 row = 0; row < profile->threads[thread]->markers.rows.length; row++)
      collect_links (self, (RsMarkerRef){ thread, row }, links, TRUE);
  arrange_chains (self, links);
  return self;
}

static void
free_flows (gpointer data)
{
  RsFlows *self = data;

  g_hash_table_unref (self->chain_of_message);
  g_free (self->schema_has_flows);
  g_free (self->chain_start);
  g_free (self->steps);
  g_free (self->terminates);
  g_free (self);
}

const RsFlows *
rs_profile_get_flows (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_flows, 0, free_flows);
}

static RsFlow
find_flow (const RsFlows *self, const Link *link)
{
  guint32 first = self->chain_start[link->chain], end = self->chain_start[link->chain + 1];
  guint32 step = first, high = end;
  const guint8 *cut;

  while (step < high)
    {
      guint32 middle = step + (high - step) / 2;

      if (rs_marker_compare (self->profile, self->steps[middle], link->marker) < 0)
        step = middle + 1;
      else
        high = middle;
    }
  if ((cut = memrchr (self->terminates + first, TRUE, step - first)) != NULL)
    first = cut - self->terminates + 1;
  if ((cut = memchr (self->terminates + step, TRUE, end - step)) != NULL)
    end = cut - self->terminates + 1;
  return (RsFlow){ self->steps + first, end - first, step - first, link->key };
}

GArray *
rs_flows_find (const RsFlows *self, RsMarkerRef marker)
{
  g_autoptr (GArray) links = g_array_new (FALSE, FALSE, sizeof (Link));
  GArray *flows = g_array_new (FALSE, FALSE, sizeof (RsFlow));

  if (rs_marker_exists (self->profile, marker))
    collect_links (self, marker, links, FALSE);
  for (guint i = 0; i < links->len; i++)
    {
      RsFlow flow = find_flow (self, &g_array_index (links, Link, i));

      if (flow.n_steps > 1)
        g_array_append_val (flows, flow);
    }
  return flows;
}

RsMarkerRef
rs_flows_step (const RsFlows *self, RsMarkerRef marker, gboolean forward)
{
  g_autoptr (GArray) flows = rs_flows_find (self, marker);

  for (guint i = 0; i < flows->len; i++)
    {
      const RsFlow *flow = &g_array_index (flows, RsFlow, i);
      guint32 position = forward ? flow->position + 1 : flow->position - 1;

      if (position < flow->n_steps)
        return flow->steps[position];
    }
  return RS_NO_MARKER;
}
