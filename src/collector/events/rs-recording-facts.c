/* Puts the recording's settings and the recorder's overhead into the profile, as Gecko's properties. */
#include <json-glib/json-glib.h>

#include "collector/events/rs-events-private.h"

static void
set_property (RsEvents *self, const char *key, JsonBuilder *json)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json);
  g_autofree char *text = json_to_string (root, FALSE);

  if (g_strcmp0 (text, rs_profile_get_property (rs_builder_peek (self->builder), key)) != 0)
    rs_builder_set_property (self->builder, key, text, -1);
}

static void
describe_settings (RsEvents *self)
{
  static const char *const feature_names[] = { "nostacksampling", "nomarkerstacks",     "noautomaticmarkers",
                                               "cpuallthreads",   "samplingallthreads", "markersallthreads" };
  const RsRecordOptions *options = self->options;
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());

  json_builder_begin_array (json_builder_set_member_name (json, "features"));
  for (guint i = 0; i < G_N_ELEMENTS (feature_names); i++)
    if (options->features & (1U << i))
      json_builder_add_string_value (json, feature_names[i]);
  if (options->allocations)
    json_builder_add_string_value (json, "nativeallocations");
  json_builder_begin_array (json_builder_set_member_name (json_builder_end_array (json), "threads"));
  for (GStrv pattern = options->thread_patterns; pattern != NULL && *pattern != NULL; pattern++)
    {
      g_autofree char *valid = g_utf8_make_valid (*pattern, -1);

      json_builder_add_string_value (json, valid);
    }
  json_builder_end_array (json);

  /* Gecko counts its buffer in entries of 8 bytes. */
  json_builder_add_int_value (json_builder_set_member_name (json, "capacity"), options->keep_bytes / 8);
  json_builder_add_double_value (json_builder_set_member_name (json, "interval"),
                                 (double) rs_builder_peek (self->builder)->meta.interval_ns / RS_NS_PER_MS);
  if (options->keep_ns > 0)
    json_builder_add_double_value (json_builder_set_member_name (json, "duration"),
                                   (double) options->keep_ns / RS_NS_PER_S);
  set_property (self, "meta.configuration", json_builder_end_object (json));
}

static void
add_figure (JsonBuilder *json, const char *label, const char *format, double value)
{
  json_builder_add_string_value (json_builder_set_member_name (json_builder_begin_object (json), "label"),
                                 label);
  json_builder_add_string_value (json_builder_set_member_name (json, "format"), format);
  json_builder_end_object (
      json_builder_add_double_value (json_builder_set_member_name (json, "value"), value));
}

static void
describe_overhead (RsEvents *self)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_begin_array (json_builder_new ()));
  struct timespec cpu;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &cpu);
  json_builder_add_string_value (json_builder_set_member_name (json, "label"), "Recorder overhead");
  json_builder_begin_array (json_builder_set_member_name (json, "entries"));
  add_figure (json, "Collector CPU time", "duration", (double) cpu.tv_sec * 1e3 + (double) cpu.tv_nsec / 1e6);
  add_figure (json, "Samples taken", "integer", (double) self->roster->n_samples);
  add_figure (json, "Events read", "bytes", (double) self->n_words * 8);
  add_figure (json, "Time that threads waited for the collector", "duration",
              (double) self->stalled_ns / RS_NS_PER_MS);
  set_property (self, "meta.extra",
                json_builder_end_array (json_builder_end_object (json_builder_end_array (json))));
}

void
rs_events_describe_recording (RsEvents *self)
{
  describe_settings (self);
  describe_overhead (self);
}
