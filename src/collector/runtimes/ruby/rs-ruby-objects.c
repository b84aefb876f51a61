#include "collector/runtimes/ruby/rs-ruby-objects.h"

#include "collector/host/rs-proc.h"

#define WORD sizeof (guint64)

/* The table is an array of arrays, which hold a name and a Symbol for each serial number. An operator's
 * symbol is its number, and any other has four bits below that. */
#define SYMBOLS_PER_ARRAY 512
#define LAST_OPERATOR 255
#define SYMBOL_SHIFT 4
/* It is the third word of a structure whose first counts the symbols. */
#define TABLE_FIELD 2
#define MAX_SYMBOLS (1 << 24)

static gboolean
read_memory (const RsRubyMemory *self, guint64 address, void *buffer, gsize size)
{
  return rs_proc_read_memory (address, buffer, size, GINT_TO_POINTER (self->tid)) == size;
}

static guint64
read_field (const RsRubyMemory *self, guint64 object, guint64 offset)
{
  guint64 word;

  return object != 0 && read_memory (self, object + offset, &word, sizeof word) ? word : 0;
}

static RsFetched
read_object (const RsRubyMemory *self, guint64 address, guint8 buffer[RS_RUBY_OBJECT_SIZE])
{
  return (RsFetched){ address, buffer,
                      read_memory (self, address, buffer, RS_RUBY_OBJECT_SIZE) ? RS_RUBY_OBJECT_SIZE : 0 };
}

static guint64
read_element (const RsRubyMemory *self, guint64 array, guint64 index)
{
  guint8 buffer[RS_RUBY_OBJECT_SIZE];
  guint64 elements, length;

  if (!rs_ruby_locate_elements (read_object (self, array, buffer), &elements, &length) || index >= length)
    return 0;
  return read_field (self, elements, index * WORD);
}

/* The object is read again, since the collector of garbage may have moved it meanwhile. */
static char *
dup_string (const RsRubyMemory *self, guint64 string)
{
  guint8 before[RS_RUBY_OBJECT_SIZE], after[RS_RUBY_OBJECT_SIZE];
  char text[RS_SITE_MAX_TEXT_SIZE];
  guint64 address, length;

  if (!rs_ruby_locate_text (&self->layout->recipe, read_object (self, string, before), &address, &length)
      || length > sizeof text || !read_memory (self, address, text, length)
      || read_object (self, string, after).size == 0 || memcmp (before, after, sizeof before) != 0)
    return NULL;
  return g_strndup (text, length);
}

/* ---- Symbols ---- */

static guint64
find_name (const RsRubyMemory *self, guint64 symbols, guint64 serial)
{
  return read_element (self, read_element (self, read_field (self, symbols, 0), serial / SYMBOLS_PER_ARRAY),
                       serial % SYMBOLS_PER_ARRAY * 2);
}

char *
rs_ruby_dup_symbol_name (const RsRubyMemory *self, guint64 symbols, guint64 symbol)
{
  guint64 serial = symbol <= LAST_OPERATOR ? symbol : symbol >> SYMBOL_SHIFT;
  guint64 string = find_name (self, symbols, serial);
  g_autofree char *name = dup_string (self, string);

  return name != NULL && find_name (self, symbols, serial) == string ? g_steal_pointer (&name) : NULL;
}

guint64
rs_ruby_find_symbols (const RsRubyMemory *self, const RsElf *elf, guint64 bias)
{
  const Elf64_Shdr *section = rs_elf_find_section (elf, ".data");
  gsize n_words = rs_elf_get_section (elf, section).size / WORD;
  g_autofree guint64 *words = g_new (guint64, n_words);

  if (n_words == 0 || !read_memory (self, bias + section->sh_addr, words, n_words * WORD))
    return 0;
  for (gsize i = TABLE_FIELD; i < n_words; i++)
    if (words[i - TABLE_FIELD] > SYMBOLS_PER_ARRAY && words[i - TABLE_FIELD] < MAX_SYMBOLS
        && words[i] > MAX_SYMBOLS)
      {
        guint64 symbols = bias + section->sh_addr + i * WORD;
        g_autofree char *name = rs_ruby_dup_symbol_name (self, symbols, '+');

        if (g_strcmp0 (name, "+") == 0)
          return symbols;
      }
  return 0;
}

/* ---- Threads ---- */

/* 0 unless the thread is running that fiber. */
static guint64
find_thread (const RsRubyMemory *self, guint64 context)
{
  guint64 thread = read_field (self, context, self->layout->recipe.context_thread);

  return read_field (self, thread, self->layout->recipe.thread_context) == context ? thread : 0;
}

char *
rs_ruby_dup_thread_name (const RsRubyMemory *self, guint64 context)
{
  return dup_string (self, read_field (self, find_thread (self, context), self->layout->thread_name));
}

pid_t
rs_ruby_find_lock_holder (const RsRubyMemory *self, guint64 context)
{
  const RsRubyLayout *layout = self->layout;
  guint64 ractor = read_field (self, find_thread (self, context), RS_RUBY_THREAD_RACTOR);
  guint64 holder = find_thread (self, read_field (self, ractor, layout->recipe.ractor_context));

  if (layout->recipe.thread_native != 0)
    holder = read_field (self, holder, layout->recipe.thread_native);
  return layout->native_id != 0 ? (pid_t) read_field (self, holder, layout->native_id) : 0;
}
