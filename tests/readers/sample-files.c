#include "sample-files.h"

#include <string.h>

const SampleFormat sample_formats[] = {
  { "callgrind", write_callgrind, "Ir" },
  { "pstats", write_pstats, "time" },
  { "jfr", write_jfr, "bytes", TRUE },
  { "perfetto", write_perfetto, "traced", TRUE },
  { "sysprof", write_sysprof, "bytes", TRUE },
  { "simpleperf", write_simpleperf, "cpu", TRUE },
  { NULL },
};

SampleRun
sample_run_make (guint32 seed, guint n_funcs, guint n_stacks, guint n_samples, gboolean recurses)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  SampleRun self = { n_funcs, g_array_new (FALSE, FALSE, sizeof (SampleStack)),
                     g_array_new (FALSE, FALSE, sizeof (guint32)) };

  for (guint i = 0; i < n_stacks; i++)
    {
      SampleStack stack = { .depth = 0 };
      guint shared = g_rand_int_range (random, 0, SAMPLE_MAX_DEPTH - 2);

      if (i > 0)
        stack = g_array_index (self.stacks, SampleStack, g_rand_int_range (random, 0, (gint32) i));
      stack.depth = MIN (stack.depth, shared);
      for (int n = g_rand_int_range (random, 1, 4); n > 0; n--)
        {
          guint32 least = recurses || stack.depth == 0 ? 0 : stack.funcs[stack.depth - 1] + 1;
          guint32 end = recurses ? n_funcs : MIN (least + 2 + n_funcs / 8, n_funcs);

          if (least < n_funcs)
            stack.funcs[stack.depth++] = g_rand_int_range (random, (gint32) least, (gint32) end);
        }
      stack.weight = g_rand_int_range (random, 1, 1000) * 1000;
      g_array_append_val (self.stacks, stack);
    }
  for (guint i = 0; i < n_samples; i++)
    g_array_append_vals (self.order, &(guint32){ g_rand_int_range (random, 0, (gint32) n_stacks) }, 1);
  return self;
}

void
sample_run_clear (SampleRun *self)
{
  g_array_unref (self->stacks);
  g_array_unref (self->order);
}

gboolean
sample_stack_is_nested (const SampleStack *self, guint depth)
{
  for (guint outer = 0; outer < depth; outer++)
    if (self->funcs[outer] == self->funcs[depth])
      return TRUE;
  return FALSE;
}

void
put_fixed (GString *out, guint64 value, guint size)
{
  for (guint i = 0; i < size; i++, value >>= 8)
    g_string_append_c (out, (char) value);
}

void
put_varint (GString *out, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (out, (char) (value | 0x80));
  g_string_append_c (out, (char) value);
}

void
put_proto_bytes (GString *out, guint number, const char *data, gsize size)
{
  put_varint (out, number << 3 | 2);
  put_varint (out, size);
  g_string_append_len (out, data, (gssize) size);
}

/* Returns where the message ends. */
static char *
put_message (GString *out, char *at)
{
  while (*(at += strspn (at, " ")) != '\0' && *at != '}')
    {
      guint number = g_ascii_strtoull (at, &at, 10);

      if (*at == '{')
        {
          g_autoptr (GString) inner = g_string_new (NULL);

          at = put_message (inner, at + 1) + 1;
          put_proto_bytes (out, number, inner->str, inner->len);
        }
      else if (at[1] == '\'')
        {
          put_proto_bytes (out, number, at + 2, strcspn (at + 2, "'"));
          at += strcspn (at + 2, "'") + 3;
        }
      else if (at[1] == '#')
        {
          put_varint (out, number << 3 | 1);
          put_fixed (out, g_ascii_strtoull (at + 2, &at, 0), 8);
        }
      else
        {
          g_assert_true (*at == ':');
          put_varint (out, number << 3);
          put_varint (out, g_ascii_strtoll (at + 1, &at, 0));
        }
    }
  return at;
}

void
put_proto (GString *out, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  g_assert_cmpstr (put_message (out, text), ==, "");
}

GBytes *
write_proto (const char *text)
{
  GString *out = g_string_new (NULL);

  put_proto (out, "%s", text);
  return g_string_free_to_bytes (out);
}
