/* A make-believe language runtime. */
#include <ringside-runtime.h>
#include <stdio.h>
#include <string.h>

#define TEXT(literal) ((RingsideText){ literal, sizeof (literal) - 1 })

static size_t
describe_window (const void *host, char *buffer, size_t size)
{
  return snprintf (buffer, size, "Window %s", (const char *) host);
}

static void
give_values (RingsideFunction function)
{
  static const uint16_t smile[] = { 0xd83d, 0xde00, 'x' };
  static char long_text[RINGSIDE_MAX_TEXT + 1];
  const RingsideShape point = { TEXT ("Point"), (RingsideText[]){ TEXT ("x"), TEXT ("tags") }, 2 };
  const RingsideSummary items[] = {
    { RINGSIDE_SUMMARY_INTEGER, .integer = -1 },
    { RINGSIDE_SUMMARY_ARRAY, .length = 2, .items = items, .n_items = 2 },
    { RINGSIDE_SUMMARY_STRING, .text = { "\xe9", 1, RINGSIDE_LATIN1 } },
    { RINGSIDE_SUMMARY_UNDEFINED },
  };
  const RingsideArgument values[] = {
    { TEXT ("none"), { RINGSIDE_SUMMARY_NULL } },
    { TEXT ("flag"), { RINGSIDE_SUMMARY_BOOL, .integer = 1 } },
    { TEXT ("real"), { RINGSIDE_SUMMARY_DOUBLE, .real = 0.5 } },
    { TEXT ("wide"), { RINGSIDE_SUMMARY_STRING, .text = { smile, 3, RINGSIDE_UTF16 } } },
    { TEXT ("symbol"), { RINGSIDE_SUMMARY_SYMBOL, .text = TEXT ("id") } },
    { TEXT ("array"), { RINGSIDE_SUMMARY_ARRAY, .length = 100, .items = items, .n_items = 4 } },
    { TEXT ("map"), { RINGSIDE_SUMMARY_MAP, .length = 1, .items = items + 2, .n_items = 1 } },
    { TEXT ("object"), { RINGSIDE_SUMMARY_OBJECT, .shape = &point, .items = items, .n_items = 2 } },
    { TEXT ("host"), { RINGSIDE_SUMMARY_HOST, .host = "main", .describe = describe_window } },
    { TEXT ("long"),
      { RINGSIDE_SUMMARY_STRING, .text = { memset (long_text, 'a', sizeof long_text), sizeof long_text } } },
  };

  ringside_function_values (function, values, sizeof values / sizeof *values);
}

int
main (void)
{
  RingsideFunction outer = ringside_function ((RingsideText){ u"größe😀", 7, RINGSIDE_UTF16 },
                                              TEXT ("file:///a.js"), 3, 9, RINGSIDE_TIER_BASELINE);
  RingsideFunction inner = ringside_function ((RingsideText){ "caf\xe9", 4, RINGSIDE_LATIN1 },
                                              TEXT ("file:///a.js"), 8, 1, RINGSIDE_TIER_WASM);
  RingsideFunction label = ringside_function (TEXT ("GC"), TEXT (""), 0, 0, RINGSIDE_TIER_LABEL);

  ringside_function_enter (outer);
  give_values (outer);
  ringside_function_enter (inner);
  ringside_function_enter (label);
  ringside_function_leave (outer);
  ringside_function_leave (inner);
  ringside_function_enter (label);
  ringside_function_leave (label);

  ringside_stop_tracing ("the test asked");
  ringside_function_enter (inner);
  ringside_function_leave (inner);
  return 0;
}
