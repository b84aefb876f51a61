/* A flight recording of one chunk. Its clock ticks twice a nanosecond. */
#include "sample-files.h"

#include <string.h>

/* "id name field:type ...", where * marks a constant, [ an array, and @ a span of ticks. */
static const char *const types[] = {
  "10 long",
  "11 int",
  "12 boolean",
  "13 java.lang.String",
  "14 float",
  "15 jdk.jfr.Timespan",
  "20 java.lang.Thread osThreadId:10 javaName:13 javaThreadId:10",
  "21 jdk.types.Symbol string:13",
  "22 java.lang.Class name:*21",
  "23 jdk.types.Method type:*22 name:*21",
  "24 jdk.types.StackFrame method:*23 lineNumber:11",
  "25 jdk.types.StackTrace truncated:12 frames:[24",
  "30 jdk.ExecutionSample startTime:10 sampledThread:*20 stackTrace:*25",
  "31 jdk.ObjectAllocationSample startTime:10 eventThread:*20 stackTrace:*25 weight:10",
  "32 jdk.ThreadPark startTime:10 duration:@10 eventThread:*20 stackTrace:*25 lock:*22 note:13 load:14",
  "33 jdk.InitialEnvironmentVariable startTime:10 value:13",
  "34 jdk.GCHeapSummary startTime:10 heapUsed:10",
};

static void
put_big_endian (GString *out, guint64 value, guint size)
{
  while (size-- > 0)
    g_string_append_c (out, (char) (value >> 8 * size));
}

static void
put_text (GString *out, const char *text)
{
  put_varint (g_string_append_c (out, 3), strlen (text));
  g_string_append (out, text);
}

#define put_numbers(out, ...)                                                                                \
  for (gsize n_ = 0; n_ < G_N_ELEMENTS (((guint64[]){ __VA_ARGS__ })); n_++)                                 \
  put_varint (out, ((guint64[]){ __VA_ARGS__ })[n_])

/* Empties @body. The size is padded to four bytes, as the JVM does it. */
static void
put_event (GString *out, GString *body)
{
  for (guint i = 0; i < 4; i++)
    g_string_append_c (out, (char) (((body->len + 4) >> 7 * i & 0x7f) | (i < 3 ? 0x80 : 0)));
  g_string_append_len (out, body->str, (gssize) body->len);
  g_string_truncate (body, 0);
}

typedef struct
{
  GString *strings, *tree;
  guint n_strings;
} Metadata;

/* @words has the tag, and then keys and values. */
static void
put_element (Metadata *self, const char *const *words, guint n_children)
{
  for (guint i = 0; words[i] != NULL; i++)
    {
      put_text (self->strings, words[i]);
      put_varint (self->tree, self->n_strings++);
      if (i == 0)
        put_varint (self->tree, g_strv_length ((char **) words) / 2);
    }
  put_varint (self->tree, n_children);
}

static void
put_metadata (GString *body)
{
  g_autoptr (GString) strings = g_string_new (NULL), tree = g_string_new (NULL);
  Metadata self = { strings, tree };

  put_element (&self, (const char *[]){ "root", NULL }, 1);
  put_element (&self, (const char *[]){ "metadata", NULL }, G_N_ELEMENTS (types));
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    {
      g_auto (GStrv) words = g_strsplit_set (types[i], " :", -1);

      put_element (&self, (const char *[]){ "class", "id", words[0], "name", words[1], NULL },
                   g_strv_length (words) / 2 - 1);
      for (char **field = words + 2; *field != NULL; field += 2)
        {
          char mark = field[1][0];

          put_element (&self,
                       (const char *[]){ "field", "name", field[0], "class",
                                         field[1] + !g_ascii_isdigit (mark), "constantPool",
                                         mark == '*' ? "true" : "false", "dimension", mark == '[' ? "1" : "0",
                                         NULL },
                       mark == '@');
          if (mark == '@')
            put_element (&self, (const char *[]){ "annotation", "class", "15", "value", "TICKS", NULL }, 0);
        }
    }
  put_numbers (body, 0, 0, 0, 1, self.n_strings);
  g_string_append_len (body, strings->str, (gssize) strings->len);
  g_string_append_len (body, tree->str, (gssize) tree->len);
}

/* The methods belong to no class. */
static void
put_constants (GString *body, const SampleRun *run)
{
  put_numbers (body, 1, 0, 0, 0, 0, 5, 25, run->stacks->len);
  for (guint i = 0; i < run->stacks->len; i++)
    {
      const SampleStack *stack = &g_array_index (run->stacks, SampleStack, i);

      put_numbers (body, i + 1, FALSE, stack->depth);
      for (guint depth = stack->depth; depth-- > 0;)
        put_numbers (body, stack->funcs[depth] + 1, 10);
    }
  put_numbers (body, 23, run->n_funcs);
  for (guint func = 0; func < run->n_funcs; func++)
    put_numbers (body, func + 1, 0, func + 2);
  put_numbers (body, 22, 1, 1, 1, 21, run->n_funcs + 1, 1);
  put_text (body, "java/util/Lock");
  for (guint func = 0; func < run->n_funcs; func++)
    {
      g_autofree char *name = g_strdup_printf ("f%u", func);

      put_varint (body, func + 2);
      put_text (body, name);
    }
  put_numbers (body, 20, 1, 1, 77);
  put_text (body, "main");
  put_varint (body, 1);
}

GBytes *
write_jfr (const SampleRun *run)
{
  GString *out = g_string_new_len ("FLR\0\0\2\0\1", 8);
  g_autoptr (GString) events = g_string_new (NULL), body = g_string_new (NULL);
  const guint64 start = 5000, ms = 2000000;
  gsize metadata_offset;

  for (guint i = 0; i < run->order->len; i++)
    {
      guint64 stack = g_array_index (run->order, guint32, i) + 1;

      put_numbers (body, 30, start + i * ms, 1, stack);
      put_event (events, body);
      put_numbers (body, 31, start + i * ms, 1, stack, sample_run_get (run, i)->weight);
      put_event (events, body);
    }
  /* Its note is in UTF-16, and its load is 0.5. */
  put_numbers (body, 32, start + ms, 3 * ms, 1, 1, 1, 4, 3, 0xe9, 0xd83d, 0xde00);
  put_big_endian (body, 0x3f000000, 4);
  put_event (events, body);
  put_numbers (body, 33, start);
  put_text (body, "secret");
  put_event (events, body);
  for (guint64 i = 2; i > 0; i--)
    {
      put_numbers (body, 34, start + i * ms, 100 * i * i);
      put_event (events, body);
    }
  put_constants (body, run);
  put_event (events, body);
  metadata_offset = 68 + events->len;
  put_metadata (body);
  put_event (events, body);

  put_big_endian (out, 68 + events->len, 8);
  put_big_endian (out, 0, 8);
  put_big_endian (out, metadata_offset, 8);
  put_big_endian (out, 1700000000000000000, 8);
  put_big_endian (out, (run->order->len + 4) * ms / 2, 8);
  put_big_endian (out, start, 8);
  put_big_endian (out, ms * 1000, 8);
  put_big_endian (out, 1, 4);
  return g_string_free_to_bytes (g_string_append_len (out, events->str, (gssize) events->len));
}
