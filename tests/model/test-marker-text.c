/* Field formats, label templates and the phases of requests. */
#include <string.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-network.h"
#include "rs-test-markers.h"

#define FIRST ((RsMarkerRef){ 0, 0 })

static RsBuilder *
new_builder (void)
{
  RsBuilder *builder = rs_builder_new ();
  RsStringIndex id = rs_builder_intern_string (builder, "7", -1);

  rs_builder_add_thread (builder, rs_builder_add_process (builder, id, id), id, id);
  rs_builder_peek (builder)->meta.start_ns = 1000 * RS_NS_PER_MS;
  rs_builder_peek (builder)->meta.end_ns = 9000 * RS_NS_PER_MS;
  return builder;
}

typedef struct
{
  RsFieldFormat format;
  RsValueKind kind;
  double number;
  const char *text;
} Field;

/* The table label of a marker whose one field is called "a key". */
static char *
dup_label (const char *template, Field field)
{
  g_autoptr (RsBuilder) builder = new_builder ();
  g_autoptr (RsProfile) profile = NULL;
  RsSchemaField described = {
    .key = rs_builder_intern_string (builder, "a key", -1),
    .text = rs_builder_intern_string (builder, "[{\"type\":\"bytes\",\"label\":\"Size\"},7]", -1),
    .format = field.format,
  };
  RsSchema schema = { .name = described.key,
                      .table_label = rs_builder_intern_string (builder, template, -1) };
  RsValue value = { .integer = (gint64) field.number };

  if (field.kind == RS_VALUE_REAL)
    value.real = field.number;
  else if (field.text != NULL)
    value.string = rs_builder_intern_string (builder, field.text, -1);
  rs_thread_add_field (rs_builder_get_thread (builder, 0), described.key, field.kind, value);
  rs_test_add_marker (builder, rs_builder_get_thread (builder, 0), "Paint",
                      rs_builder_intern_schema (builder, &schema, &described, 1),
                      (RsRange){ 1500 * RS_NS_PER_MS, 1899 * RS_NS_PER_MS });
  profile = rs_builder_finish (builder, NULL);
  return rs_marker_dup_label (profile, FIRST, RS_MARKER_LABEL_TABLE);
}

static void
check_label (const char *template, Field field, const char *expected)
{
  g_autofree char *label = dup_label (template, field);

  g_assert_cmpstr (label, ==, expected);
}

static void
check_number (RsFieldFormat format, double number, const char *expected)
{
  check_label ("{marker.data.a key}", (Field){ format, RS_VALUE_REAL, number }, expected);
  if (number == (double) (gint64) number)
    check_label ("{marker.data.a key}", (Field){ format, RS_VALUE_INTEGER, number }, expected);
}

static void
test_numbers (void)
{
  check_number (RS_FIELD_FORMAT_DURATION, 399, rs_format_duration (399e6).text);
  check_number (RS_FIELD_FORMAT_SECONDS, 1300, rs_format_duration (1.3e9).text);
  check_number (RS_FIELD_FORMAT_MILLISECONDS, 0.5, rs_format_duration (5e5).text);
  check_number (RS_FIELD_FORMAT_MICROSECONDS, 12, rs_format_duration (12e3).text);
  check_number (RS_FIELD_FORMAT_NANOSECONDS, 12, rs_format_duration (12).text);
  check_number (RS_FIELD_FORMAT_BYTES, 4096, rs_format_bytes (4096).text);
  check_number (RS_FIELD_FORMAT_TIME, 3250.5, "2.250500 s");
  check_number (RS_FIELD_FORMAT_PERCENTAGE, 0.123, "12.3%");
  check_number (RS_FIELD_FORMAT_INTEGER, 41.7, "42");
  check_number (RS_FIELD_FORMAT_DECIMAL, 3.14159, "3.142");
  check_number (RS_FIELD_FORMAT_HEXADECIMAL, 0x7fff0000abcd, "0x7fff0000abcd");
  check_number (RS_FIELD_FORMAT_PID, 123456, "123456");
  check_number (RS_FIELD_FORMAT_TID, 123457, "123457");
  check_number (RS_FIELD_FORMAT_STRING, 2.5, "2.5");
}

static void
test_texts (void)
{
  const char *template = "{marker.data.a key}";
  g_autoptr (GString) wide = g_string_new ("x");
  g_autofree char *cut = NULL;

  /* Whatever the format expects, text stays as it is. */
  for (RsFieldFormat format = 0; format < RS_FIELD_FORMAT_FIXED; format++)
    check_label (template, (Field){ format, RS_VALUE_STRING, .text = "<b>{marker.name}\n%s" },
                 "<b>{marker.name} %s");
  check_label (template, (Field){ RS_FIELD_FORMAT_STRING, RS_VALUE_BOOL, 1 }, "true");
  check_label (template, (Field){ RS_FIELD_FORMAT_BYTES, RS_VALUE_NULL }, "");
  check_label (template, (Field){ RS_FIELD_FORMAT_LIST, RS_VALUE_JSON, .text = "[\"a\",2,[true]]" },
               "a 2 [true]");
  check_label (template, (Field){ RS_FIELD_FORMAT_LIST, RS_VALUE_JSON, .text = "{\"a\":1}" }, "{\"a\":1}");
  check_label (
      template,
      (Field){ RS_FIELD_FORMAT_LIST, RS_VALUE_JSON, .text = "[\"\\ud800\\u0041\\ud83d\\ude00\\\\ud800\"]" },
      "�A😀\\ud800");
  check_label (template, (Field){ RS_FIELD_FORMAT_TABLE, RS_VALUE_JSON, .text = "[[\"big\",1,2],3]" },
               "Size: big, 1, 2 3");

  while (wide->len < 20000)
    g_string_append (wide, "€");
  cut = dup_label (template, (Field){ RS_FIELD_FORMAT_STRING, RS_VALUE_STRING, .text = wide->str });
  g_assert_true (g_utf8_validate (cut, -1, NULL));
  g_assert_true (g_str_has_suffix (cut, "€…"));
  g_assert_cmpuint (strlen (cut), <, 2000);
}

static void
test_templates (void)
{
  Field yes = { RS_FIELD_FORMAT_STRING, RS_VALUE_STRING, .text = "y" };
  Field no = { RS_FIELD_FORMAT_STRING, RS_VALUE_REAL, 0 };

  check_label ("{marker.name}/{ marker.category }", yes, "Paint/Other");
  check_label ("{marker.start} to {marker.end}", yes, "0.500000 s to 0.899000 s");
  check_label ("{marker.duration}", yes, rs_format_duration (399e6).text);
  check_label ("{marker.data.a key ? 'on?' : 'off'}", yes, "on?");
  check_label ("{marker.data.a key ? 'on' : 'off'}", no, "off");
  check_label ("{marker.data.absent ? 'on' : ''}!", yes, "!");
  check_label ("a{marker.data.absent}{nonsense}{marker.data.a key ? 'b}c{open", yes, "ac{open");
  check_label ("{marker.name} - {marker.data.a key}", yes, "y");
  check_label ("", yes, "a key: y");
}

static void
test_network (void)
{
  g_autoptr (RsBuilder) builder = new_builder ();
  g_autoptr (RsProfile) profile = NULL;
  RsThread *thread = rs_builder_get_thread (builder, 0);
  RsSchemaIndex network = rs_test_add_type (builder, RS_NETWORK_TYPE);
  RsNetworkPhase phases[RS_NETWORK_MAX_PHASES];
  const RsNetworkPhaseKind kinds[] = { RS_NETWORK_CONNECT, RS_NETWORK_QUEUED, RS_NETWORK_REQUEST,
                                       RS_NETWORK_RESPONSE };
  const gint64 times_ms[] = { 10, 12, 13, 18, 20 };

  rs_test_add_real (builder, thread, "connectStart", 2);
  rs_test_add_real (builder, thread, "connectEnd", 12);
  rs_test_add_real (builder, thread, "requestStart", 13);
  rs_test_add_real (builder, thread, "responseStart", 18);
  rs_test_add_real (builder, thread, "responseEnd", 25);
  rs_test_add_real (builder, thread, "domainLookupStart", 1e300);
  for (guint i = 0; i < 2; i++)
    rs_test_add_marker (builder, thread, "Load", network, (RsRange){ 10 * RS_NS_PER_MS, 20 * RS_NS_PER_MS });
  profile = rs_builder_finish (builder, NULL);

  g_assert_cmpuint (rs_network_get_phases (profile, FIRST, phases), ==, G_N_ELEMENTS (kinds));
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      g_assert_cmpint (phases[i].kind, ==, kinds[i]);
      g_assert_cmpint (phases[i].range.start_ns, ==, times_ms[i] * RS_NS_PER_MS);
      g_assert_cmpint (phases[i].range.end_ns, ==, times_ms[i + 1] * RS_NS_PER_MS);
    }
  g_assert_cmpuint (rs_network_get_phases (profile, (RsMarkerRef){ 0, 1 }, phases), ==, 1);
  g_assert_cmpint (phases[0].kind, ==, RS_NETWORK_UNKNOWN);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/marker-text/numbers", test_numbers);
  g_test_add_func ("/marker-text/texts", test_texts);
  g_test_add_func ("/marker-text/templates", test_templates);
  g_test_add_func ("/marker-text/network", test_network);
  return g_test_run ();
}
