/* The pull reader and the writer, against json-glib and the C library. */
#include <json-glib/json-glib.h>
#include <math.h>

#include "formats/io/rs-json-writer.h"
#include "formats/io/rs-json.h"

static char *
make_text (GRand *random)
{
  static const gunichar characters[] = { 'a', 'Z', ' ', '"', '\\', '/',  '\n',   '\t',
                                         1,   '[', ']', '{', '}',  0xe9, 0x20ac, 0x1f600 };
  GString *text = g_string_new (NULL);

  for (int n = g_rand_int_range (random, 0, 40); n > 0; n--)
    g_string_append_unichar (text, g_rand_boolean (random)
                                       ? 'x'
                                       : characters[g_rand_int_range (random, 0, G_N_ELEMENTS (characters))]);
  return g_string_free (text, FALSE);
}

static JsonNode *
make_node (GRand *random, guint depth)
{
  JsonNode *node = json_node_alloc ();
  g_autofree char *text = make_text (random);
  int n_items = g_rand_int_range (random, 0, 6);
  g_autoptr (JsonArray) array = json_array_new ();
  g_autoptr (JsonObject) object = json_object_new ();

  switch (g_rand_int_range (random, depth == 0 ? 5 : 0, depth < 4 ? 7 : 5))
    {
    case 0:
      return json_node_init_null (node);
    case 1:
      return json_node_init_boolean (node, g_rand_boolean (random));
    case 2:
      return json_node_init_int (node, (gint64) ((guint64) g_rand_int (random) << 32 | g_rand_int (random))
                                           >> g_rand_int_range (random, 1, 64));
    case 3:
      return json_node_init_double (node, g_rand_int_range (random, -1000000, 1000000)
                                              + g_rand_double_range (random, 0.1, 0.9));
    case 4:
      return json_node_init_string (node, text);
    case 5:
      while (n_items-- > 0)
        json_array_add_element (array, make_node (random, depth + 1));
      return json_node_init_array (node, array);
    default:
      while (n_items-- > 0)
        {
          g_autofree char *key = make_text (random);

          json_object_set_member (object, key, make_node (random, depth + 1));
        }
      return json_node_init_object (node, object);
    }
}

static void
copy_value (RsJson *json, RsJsonWriter *out)
{
  g_autofree char *copy = NULL;
  RsValue number;
  RsText text;

  switch (rs_json_peek (json))
    {
    case RS_JSON_ARRAY:
      rs_json_open (out, '[');
      for (rs_json_enter_array (json); rs_json_next_element (json);)
        copy_value (json, out);
      rs_json_close (out, ']');
      break;
    case RS_JSON_OBJECT:
      rs_json_open (out, '{');
      for (rs_json_enter_object (json); rs_json_next_member (json, &text); g_free (g_steal_pointer (&copy)))
        copy_value (json, rs_json_key (out, copy = g_strndup (text.data, text.length)));
      rs_json_close (out, '}');
      break;
    case RS_JSON_STRING:
      text = rs_json_read_string (json);
      rs_json_write_string (out, copy = g_strndup (text.data, text.length));
      break;
    case RS_JSON_NUMBER:
      {
        RsValueKind kind = rs_json_read_number (json, &number);

        rs_json_write_value (out, NULL, kind, number);
      }
      break;
    default:
      if (rs_json_read_null (json))
        rs_json_write_null (out);
      else
        rs_json_write_bool (out, rs_json_read_bool (json));
    }
}

static char *
finish_writing (RsJsonWriter *out)
{
  GMemoryOutputStream *stream = G_MEMORY_OUTPUT_STREAM (out->stream);
  char *text;

  rs_json_writer_append (out, "", 1);
  g_assert_true (rs_json_writer_finish (out, NULL));
  text = g_strdup (g_memory_output_stream_get_data (stream));
  g_object_unref (stream);
  rs_json_writer_clear (out);
  return text;
}

/* NULL after an error. */
static char *
copy_text (const char *text, GError **error)
{
  g_autofree char *copy = NULL;
  g_auto (RsJson) json;
  RsJsonWriter out;

  rs_json_init (&json, text, strlen (text));
  rs_json_writer_init (&out, g_memory_output_stream_new_resizable (), NULL);
  copy_value (&json, &out);
  copy = finish_writing (&out);
  return rs_json_finish (&json, error) ? g_steal_pointer (&copy) : NULL;
}

static gboolean
skip_text (const char *text, gboolean postpone, GError **error)
{
  g_auto (RsJson) json;

  rs_json_init (&json, text, strlen (text));
  if (postpone)
    rs_json_postpone (&json);
  else
    rs_json_skip (&json);
  return rs_json_finish (&json, error);
}

static void
assert_same_json (const char *text, JsonNode *expected)
{
  g_autoptr (JsonNode) actual = json_from_string (text, NULL);
  g_autofree char *ours = json_to_string (actual, FALSE), *theirs = json_to_string (expected, FALSE);

  g_assert_cmpstr (ours, ==, theirs);
}

static void
test_documents (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 400; i++)
    {
      g_autoptr (JsonNode) node = make_node (random, 0);
      g_autofree char *text = json_to_string (node, i % 2);
      g_autofree char *copy = copy_text (text, NULL), *compact = NULL;
      g_auto (RsJson) json;
      RsText skipped;

      assert_same_json (copy, node);
      g_assert_true (skip_text (text, FALSE, NULL));
      g_assert_true (skip_text (text, TRUE, NULL));
      rs_json_init (&json, text, strlen (text));
      skipped = rs_json_skip_compactly (&json);
      assert_same_json (compact = g_strndup (skipped.data, skipped.length), node);
      g_assert_null (strchr (compact, '\n'));
    }
}

static void
assert_fails (const char *text, RsFormatError code)
{
  g_autoptr (GError) reading = NULL, skipping = NULL;

  g_assert_null (copy_text (text, &reading));
  g_assert_false (skip_text (text, FALSE, &skipping));
  if (reading->code != (int) code || skipping->code != (int) code)
    g_error ("%s gives “%s” and “%s”", text, reading->message, skipping->message);
}

static void
test_truncated (void)
{
  const char *whole = "{\"a\": [1.5e-3, -20, true, false, null, \"x\\n\\u00e9\\ud83d\\ude00\"], \"b\": {}}";

  for (gsize length = 0; length < strlen (whole); length++)
    {
      g_autofree char *text = g_strndup (whole, length);

      assert_fails (text, RS_FORMAT_ERROR_TRUNCATED);
      g_assert_false (skip_text (text, TRUE, NULL));
    }
}

static void
test_malformed (void)
{
  static const char *const texts[] = {
    "[1,]",   "[,1]",  "[1 2]",     "[1}",           "{\"a\":1,}", "{\"a\" 1}", "{a:1}", "{\"a\":1]",
    "[01]",   "[1.]",  "[.5]",      "[+1]",          "[-]",        "[1e]",      "[NaN]", "[nul]",
    "[True]", "['a']", "[\"\\x\"]", "[\"\\u12g4\"]", "[\"a\tb\"]", "[1] 2",     "[1]]",  "[/**/1]",
  };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    assert_fails (texts[i], RS_FORMAT_ERROR_CORRUPT);
  g_assert_null (copy_text ("{\r\n  \"a\": [1,\r\n    x]}", &error));
  g_assert_true (g_str_has_prefix (error->message, "Line 3, column 5: "));
}

static void
test_depth (void)
{
  g_autofree char *opening = g_strnfill (RS_JSON_MAX_DEPTH, '['),
                  *closing = g_strnfill (RS_JSON_MAX_DEPTH, ']');
  g_autofree char *deep = g_strconcat (opening, closing, NULL), *deeper = g_strconcat ("[", deep, "]", NULL);
  g_autoptr (GError) error = NULL;

  g_assert_true (skip_text (deep, FALSE, NULL));
  g_assert_false (skip_text (deeper, FALSE, &error));
  g_assert_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT);
}

static void
test_surrogates (void)
{
  g_autofree char *copy = copy_text ("[\"\\ud83d\\ude00\",\"\\ud83dx\",\"\\ude00\\u0041\"]", NULL);

  g_assert_cmpstr (copy, ==, "[\"\U0001f600\",\"\ufffdx\",\"\ufffdA\"]");
}

static double
make_double (GRand *random)
{
  double value = g_rand_double_range (random, -1, 1) * pow (10, g_rand_int_range (random, -25, 25));

  return g_rand_boolean (random) ? value : round (value * 1000) / 1000;
}

static void
test_doubles (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (guint i = 0; i < 30000; i++)
    {
      double value = make_double (random);
      g_autofree char *text =
          g_strdup_printf (i % 3 ? "%.*f" : "%.*e", g_rand_int_range (random, 0, 24), value);
      g_autofree char *written = NULL;
      g_auto (RsJson) json;
      RsJsonWriter out;

      rs_json_init (&json, text, strlen (text));
      g_assert_cmpfloat (rs_json_read_double (&json), ==, g_ascii_strtod (text, NULL));
      if (i % 4 != 0)
        continue;
      rs_json_writer_init (&out, g_memory_output_stream_new_resizable (), NULL);
      rs_json_write_double (&out, value);
      g_assert_cmpfloat (g_ascii_strtod (written = finish_writing (&out), NULL), ==, value);
    }
}

/* With and without room after it, since only a number that has some takes the fast way. */
static void
assert_scaled (const char *number, int decimals, gboolean valid, gint64 expected)
{
  for (int room = 0; room <= 40; room += 40)
    {
      g_autofree char *text = g_strdup_printf ("%s%*s", number, room, "");
      g_auto (RsJson) json;
      gint64 value;

      rs_json_init (&json, text, strlen (text));
      value = decimals < 0 ? rs_json_read_int (&json) : rs_json_read_scaled (&json, decimals);
      g_assert_cmpint (rs_json_finish (&json, NULL), ==, valid);
      if (valid)
        g_assert_cmpint (value, ==, expected);
    }
}

static void
test_integers (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  assert_scaled ("1700000000123456.789", 3, TRUE, 1700000000123456789);
  assert_scaled ("0.0000005", 6, TRUE, 1);
  assert_scaled ("10.337905999999998", 6, TRUE, 10337906);
  assert_scaled ("0.10000000000000000000000009", 6, TRUE, 100000);
  assert_scaled ("-1.5e-3", 6, TRUE, -1500);
  assert_scaled ("2E2", 6, TRUE, 200000000);
  assert_scaled ("1e-400", 6, TRUE, 0);
  assert_scaled ("1e13", 6, FALSE, 0);
  assert_scaled ("01.5", 6, FALSE, 0);
  assert_scaled ("1.", 6, FALSE, 0);
  assert_scaled ("2.5", -1, TRUE, 3);
  assert_scaled ("007", -1, FALSE, 0);
  assert_scaled ("-9223372036854775808", -1, TRUE, G_MININT64);
  assert_scaled ("18446744073709551614", -1, TRUE, -2);
  assert_scaled ("18446744073709552000", -1, TRUE, -1);
  assert_scaled ("28446744073709551615", -1, FALSE, 0);
  for (guint i = 0; i < 3000; i++)
    {
      gint64 value = (gint64) ((guint64) g_rand_int (random) << 32 | g_rand_int (random))
                     >> g_rand_int_range (random, 3, 64);
      g_autofree char *text = NULL;
      RsJsonWriter out;

      rs_json_writer_init (&out, g_memory_output_stream_new_resizable (), NULL);
      rs_json_write_scaled (&out, value, i % 10);
      assert_scaled (text = finish_writing (&out), i % 10, TRUE, value);
    }
}

static void
test_ids (void)
{
  const char *text = "[12, 12.0, \"12\"]";
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_auto (RsJson) json;

  rs_json_init (&json, text, strlen (text));
  for (rs_json_enter_array (&json); rs_json_next_element (&json);)
    g_assert_cmpuint (rs_json_read_interned (&json, builder), ==,
                      rs_builder_intern_string (builder, "12", -1));
  g_assert_true (rs_json_finish (&json, NULL));
}

static void
test_long_string (void)
{
  g_autoptr (GString) text = g_string_new ("\"");
  g_autofree char *copy = NULL;

  while (text->len < 1000000)
    g_string_append (text, "some text\\n\\u0001");
  copy = copy_text (g_string_append_c (text, '"')->str, NULL);
  g_assert_true (g_str_equal (copy, text->str));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/json/documents", test_documents);
  g_test_add_func ("/json/truncated", test_truncated);
  g_test_add_func ("/json/malformed", test_malformed);
  g_test_add_func ("/json/depth", test_depth);
  g_test_add_func ("/json/surrogates", test_surrogates);
  g_test_add_func ("/json/doubles", test_doubles);
  g_test_add_func ("/json/integers", test_integers);
  g_test_add_func ("/json/long-string", test_long_string);
  g_test_add_func ("/json/ids", test_ids);
  return g_test_run ();
}
