/* A Gecko profile's counters. */
#include "formats/gecko/rs-gecko-reader.h"

typedef struct
{
  RsCounter counter;
  RsCellTable samples;
  RsStringIndex pid;
  gint64 process;
  gboolean has_display;
  gboolean padded; /* The first row is a zero that Ringside added. */
} Draft;

/* `display`, or Ringside's own member, which has the same keys and more. */
static void
read_display (RsGeckoReader *self, Draft *draft)
{
  RsText key;

  draft->has_display = TRUE;
  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "graphType"))
      draft->counter.flags =
          g_str_equal (rs_gecko_read_word (self), "line-accumulated") ? RS_COUNTER_ACCUMULATED : 0;
    else if (rs_text_is (key, "unit"))
      draft->counter.unit = rs_gecko_read_text (self);
    else if (rs_text_is (key, "color"))
      draft->counter.color = rs_gecko_read_text (self);
    else if (rs_text_is (key, "process"))
      draft->process = rs_json_read_int (self->json);
    else if (rs_text_is (key, "padded"))
      draft->padded = rs_json_read_flag (self->json);
    else
      rs_json_skip (self->json);
}

static void
read_group (RsGeckoReader *self, Draft *draft)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "samples") && draft->samples.length == 0)
      rs_gecko_read_counter_samples (self, &draft->samples);
    else
      rs_json_skip (self->json);
}

/* Old files have one group, or a list of which Firefox only ever filled one. */
static void
read_groups (RsGeckoReader *self, Draft *draft)
{
  if (rs_json_peek (self->json) == RS_JSON_OBJECT)
    read_group (self, draft);
  else if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_group (self, draft);
}

static void
read_members (RsGeckoReader *self, Draft *draft)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "name"))
      draft->counter.name = rs_gecko_read_text (self);
    else if (rs_text_is (key, "category"))
      draft->counter.category = rs_gecko_read_text (self);
    else if (rs_text_is (key, "description"))
      draft->counter.description = rs_gecko_read_text (self);
    else if (rs_text_is (key, "color"))
      draft->counter.color = rs_gecko_read_text (self);
    else if (rs_text_is (key, "pid"))
      draft->pid = rs_gecko_read_text (self);
    else if (rs_text_is (key, "samples"))
      rs_gecko_read_counter_samples (self, &draft->samples);
    else if (rs_text_is (key, "sample_groups") || rs_text_is (key, "sampleGroups"))
      read_groups (self, draft);
    else if (rs_text_is (key, self->own ? "ringside" : "display")
             && rs_json_peek (self->json) == RS_JSON_OBJECT)
      read_display (self, draft);
    else
      rs_json_skip (self->json);
}

/* Returns what to multiply its counts by. */
static double
choose_unit (RsGeckoReader *self, Draft *draft)
{
  RsCounter *counter = &draft->counter;
  const char *category = rs_profile_get_string (self->profile, counter->category);
  gboolean is_memory = g_str_equal (category, "Memory");

  if (self->own)
    return 1;
  if (g_str_equal (category, "CPU")
      && g_str_equal (rs_profile_get_string (self->profile, counter->name), "processCPU"))
    {
      counter->unit = rs_builder_intern_string (self->builder, self->cpu_unit_ns > 0 ? "ns" : "cycles", -1);
      return MAX (self->cpu_unit_ns, 1);
    }
  if (!draft->has_display)
    {
      const char *unit = is_memory || g_str_equal (category, "Bandwidth") ? "bytes"
                         : g_str_equal (category, "power")                ? "pWh"
                                                                          : "";

      counter->unit = rs_builder_intern_string (self->builder, unit, -1);
      counter->flags = is_memory ? RS_COUNTER_ACCUMULATED : 0;
    }
  return 1;
}

static RsProcessIndex
find_process (RsGeckoReader *self, const Draft *draft)
{
  if (self->own && (guint64) draft->process < self->profile->n_processes)
    return draft->process;
  if (self->scope.first_process != RS_NONE && (!self->processed || draft->pid == RS_EMPTY_STRING))
    return self->scope.first_process;
  return rs_gecko_ensure_process (self, draft->pid, draft->pid);
}

static void
read_counter (RsGeckoReader *self)
{
  Draft draft = { .process = -1 };

  read_members (self, &draft);
  if (draft.samples.length > 0 && rs_gecko_check_count (self, self->profile->n_counters))
    {
      double scale = choose_unit (self, &draft);
      RsCounter *counter;

      draft.counter.process = find_process (self, &draft);
      counter = rs_builder_add_counter (self->builder, draft.counter.process, draft.counter.name);
      *counter = draft.counter;
      rs_gecko_add_counter_samples (self, &draft.samples, self->own && draft.padded, scale, counter);
    }
  rs_cell_table_clear (&draft.samples);
}

void
rs_gecko_read_counters (RsGeckoReader *self)
{
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_counter (self);
}
