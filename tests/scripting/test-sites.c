/* The copier of sites, on a made-up PHP and on garbage in this process. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/host/rs-proc.h"
#include "collector/runtimes/core/rs-site-lister.h"
#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-glibc.h"

#define GUARD 0x5a
#define GUARD_SIZE 64

typedef struct
{
  guint32 references, type;
  guint64 hash, length;
  char text[400];
} String;

typedef struct
{
  guint64 words[3];
  guint32 line, padding;
} Instruction;

typedef struct
{
  guint64 type;
  const String *name;
  gpointer class;
  guint64 n_instructions;
  const Instruction *instructions;
  const String *file;
  guint32 first_line, last_line;
} Function;

typedef struct Frame
{
  const Instruction *position;
  guint64 before[2];
  const Function *function;
  guint64 after[2];
  struct Frame *caller;
} Frame;

/* A frame with all that only it points to. */
typedef struct
{
  Frame frame;
  Function function;
  Instruction instructions[2];
  String name;
} Call;

typedef struct
{
  Call *calls; /* Innermost first. */
  Frame *top;
  String file;
  RsChainRecipe recipe;
  RsChainThread thread;
  GByteArray *copy;
} Fixture;

static void
set_text (String *string, guint number, guint width)
{
  string->type = 6;
  string->length = g_snprintf (string->text, sizeof string->text, "%0*u", width, number);
}

static guint
get_name_width (guint index)
{
  return index % 16 == 0 ? 300 : 8;
}

static void
set_up (Fixture *self, gconstpointer data)
{
  guint n_calls = GPOINTER_TO_UINT (data);

  self->calls = g_new0 (Call, n_calls + 1);
  self->top = &self->calls[0].frame;
  set_text (&self->file, 7, 1);
  for (guint i = 0; i < n_calls; i++)
    {
      Call *call = &self->calls[i];

      call->frame = (Frame){ call->instructions, .function = &call->function,
                             .caller = i + 1 < n_calls ? &call[1].frame : NULL };
      call->function = (Function){ 2, &call->name, NULL, 2, call->instructions, &self->file, i };
      call->instructions[0].line = i + 1;
      call->instructions[1].line = i + 2;
      set_text (&call->name, i, get_name_width (i));
    }
  self->recipe = (RsChainRecipe){ .site_language = RS_SITES_PHP,
                                  .php = { .globals_address = (guint64) &self->top,
                                           .n_instructions = offsetof (Function, n_instructions),
                                           .instructions = offsetof (Function, instructions),
                                           .file = offsetof (Function, file) } };
  self->thread = (RsChainThread){ getpid (), pthread_self (), pthread_self (), .is_own = TRUE };
  self->copy = g_byte_array_new ();
}

static void
tear_down (Fixture *self, gconstpointer data)
{
  g_free (self->calls);
  g_byte_array_unref (self->copy);
}

/* Asserts that the copier stays in its room. */
static const RsSiteHeader *
copy (Fixture *self)
{
  gsize room, size;

  do
    {
      room = rs_chain_get_room (&self->thread);
      memset (g_byte_array_set_size (self->copy, room + GUARD_SIZE)->data, GUARD, room + GUARD_SIZE);
      size = rs_chain_copy (&self->recipe, &self->thread, self->copy->data);
      g_assert_cmpuint (size, <=, room);
      g_assert_cmpuint (size % 8, ==, 0);
      for (gsize i = room; i < room + GUARD_SIZE; i++)
        g_assert_cmpuint (self->copy->data[i], ==, GUARD);
    }
  while (rs_chain_get_room (&self->thread) > room);
  g_byte_array_set_size (self->copy, size);
  return size > 0 ? (const RsSiteHeader *) self->copy->data : NULL;
}

static const RsSite *
get_site (const RsSiteHeader *header, guint frame)
{
  const RsSite *sites = (const RsSite *) (header + 1);

  return &sites[((const RsSiteFrame *) (sites + header->n_sites))[frame].site];
}

static void
assert_text (const Fixture *self, RsChainSpan span, const String *string)
{
  g_assert_cmpuint (span.offset + span.size, <=, self->copy->len);
  g_assert_cmpmem (self->copy->data + span.offset, span.size, string->text, string->length);
}

static void
assert_described (const Fixture *self, const RsSiteHeader *header, guint frame)
{
  const RsSite *site = get_site (header, frame);

  g_assert_cmpint (site->kind, ==, RS_SITE_FUNCTION);
  assert_text (self, site->name, &self->calls[frame].name);
  assert_text (self, site->file, &self->file);
  g_assert_cmpuint (site->first_line, ==, frame);
  g_assert_cmpuint (site->line, ==, frame + 1);
}

static void
test_whole (Fixture *self, gconstpointer data)
{
  const RsSiteHeader *header = copy (self);

  g_assert_cmpuint (header->n_frames, ==, GPOINTER_TO_UINT (data));
  g_assert_false (header->chain.is_cut);
  for (guint i = 0; i < header->n_frames; i++)
    assert_described (self, header, i);

  self->calls[0].frame.caller = NULL;
  for (guint i = 0; i < 8; i++)
    copy (self);
  g_assert_cmpuint (rs_chain_get_room (&self->thread), ==, RS_CHAIN_MIN_ROOM);
}

static void
test_too_deep (Fixture *self, gconstpointer data)
{
  const RsSiteHeader *header = copy (self);

  g_assert_true (header->chain.is_cut);
  g_assert_cmpuint (header->n_frames, >=, 2000);
  for (guint i = 0; i < header->n_frames; i++)
    assert_described (self, header, i);
}

static void
test_circle (Fixture *self, gconstpointer data)
{
  const RsSiteHeader *header;

  self->calls[5].frame.caller = &self->calls[2].frame;
  header = copy (self);
  g_assert_true (header->chain.is_cut);
  g_assert_cmpuint (header->n_sites, ==, 6);
}

static void
test_unreadable (Fixture *self, gconstpointer data)
{
  gpointer page = mmap (NULL, RS_PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  self->calls[3].function.name = page;
  self->calls[6].frame.function = page;
  for (int is_own = 0; is_own < 2; is_own++)
    {
      const RsSiteHeader *header;

      self->thread.is_own = is_own;
      header = copy (self);
      for (guint i = 0; i < GPOINTER_TO_UINT (data); i++)
        if (i == 3 || i == 6)
          g_assert_cmpint (get_site (header, i)->kind, ==, RS_SITE_UNREADABLE);
        else
          assert_described (self, header, i);
    }
  munmap (page, RS_PAGE_SIZE);
}

static void
test_registers (Fixture *self, gconstpointer data)
{
  guint64 registers[RS_SAMPLE_N_REGISTERS] = { [14] = (guint64) self->top,
                                               (guint64) &self->calls[0].instructions[1] };

  self->thread.registers = registers;
  g_assert_cmpuint (get_site (copy (self), 0)->line, ==, 2);
  registers[15] = (guint64) &self->calls[1].instructions[1];
  g_assert_cmpuint (get_site (copy (self), 0)->line, ==, 1);
}

/* ---- Garbage ---- */

static RsNativeRole
get_random_role (RsRuntime *runtime, const RsWalk *walk, guint index)
{
  return g_test_rand_int_range (0, 16);
}

static void
write_name (RsRuntime *runtime, const RsWalk *walk, const RsSiteName *site, GString *text)
{
  rs_string_append_slice (text, site->scope);
  rs_string_append_slice (text, site->name);
}

/* The program can write to its ring, and a walk may fit a copy in any way. */
static void
test_damaged_copies (Fixture *self, gconstpointer data)
{
  static const RsSiteLanguageClass language = { "", "?", .get_role = get_random_role,
                                                .write_name = write_name };
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsAddressSpace) space = rs_address_space_new (modules, getpid ());
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (RsScriptFrame));
  RsSiteLister *lister = rs_site_lister_new (&(RsRuntime){ 0 }, &language);
  RsWalkFrame natives[8] = { 0 };

  copy (self);
  for (guint round = 0; round < 3000; round++)
    {
      RsWalk walk = { natives, g_test_rand_int_range (1, 9),
                      g_test_rand_bit () ? RS_WALK_ROOT : RS_WALK_NO_RULE, space };
      gsize size = self->copy->len - (round % 8 == 0 ? g_test_rand_int_range (0, self->copy->len) : 0);
      g_autofree guint8 *bytes = g_memdup2 (self->copy->data, size);

      for (guint i = 0; i < round % 100; i++)
        bytes[g_test_rand_int_range (0, size)] = g_test_rand_int_range (0, round % 2 ? 6 : 256);
      rs_site_lister_list (lister, &walk, (RsSlice){ bytes, size }, builder, g_array_set_size (frames, 0));
      for (guint i = 0, host = 0; i < frames->len; i++)
        {
          g_assert_cmpuint (g_array_index (frames, RsScriptFrame, i).host, >=, host);
          host = g_array_index (frames, RsScriptFrame, i).host;
          g_assert_cmpuint (host, <=, walk.n_frames);
        }
    }
  rs_site_lister_free (lister);
}

/* Memory in which half of the words point to others, read as each language with any offsets. */
static void
test_garbage (Fixture *self, gconstpointer data)
{
  static _Thread_local guint64 state;
  static guint64 words[4096];
  guint n_copies = 0;

  for (guint round = 0; round < 90; round++)
    {
      guint32 *fields = (guint32 *) &self->recipe.ruby;

      for (guint i = 0; i < G_N_ELEMENTS (words); i++)
        words[i] = g_test_rand_bit ()
                       ? (guint64) &words[g_test_rand_int_range (0, G_N_ELEMENTS (words))]
                       : (guint64) g_test_rand_int_range (0, 16) << (g_test_rand_bit () ? 32 : 0);
      for (guint i = 0; i < sizeof self->recipe.ruby / sizeof *fields; i++)
        fields[i] = round % 5 == 0 ? (guint32) g_test_rand_int () : 8U * g_test_rand_int_range (0, 16);
      self->recipe.site_language = RS_SITES_RUBY + round % 3;
      if (self->recipe.site_language == RS_SITES_RUBY)
        {
          words[0] = words[2] = (guint64) &words[8];
          words[1] = self->recipe.ruby.frame_size;
        }
      else if (self->recipe.site_language == RS_SITES_PHP)
        self->recipe.php.globals_address = (guint64) words;
      else
        self->recipe.perl.stack_address = self->recipe.perl.statement_address = (guint64) words;
      state = (guint64) words;
      self->thread.state_address = (guint64) &state;
      self->thread.room = 0;
      n_copies += copy (self) != NULL;
    }
  g_assert_cmpuint (n_copies, >, 10);
}

/* ---- Thread-local variables ---- */

static _Thread_local volatile guint64 marked_variable;

static bool
is_mark (RsSiteCopier *copier, uint64_t word, const void *mark)
{
  return word == (guint64) mark;
}

/* From outside, a thread is known only to within a range. */
static gpointer
find_own_variable (gpointer mark)
{
  g_autofree guint64 *room = g_malloc (RS_CHAIN_MIN_ROOM);
  guint64 list = rs_proc_find_robust_list (gettid ());
  RsChainThread thread = { gettid (), list - RS_GLIBC_MAX_ROBUST_LIST_OFFSET, list };
  RsSiteCopier copier;

  marked_variable = (guint64) mark;
  rs_site_copier_init (&copier, &thread, room);
  g_assert_cmphex (rs_site_copier_find_state (&copier, (RsThreadLocal){ 0, 256 }, is_mark, mark), ==,
                   (guint64) mark);
  g_assert_cmphex (thread.state_address, ==, (guint64) &marked_variable);
  return NULL;
}

static void
test_thread_local (void)
{
  find_own_variable (GSIZE_TO_POINTER (0x1234567));
  g_thread_join (g_thread_new (NULL, find_own_variable, GSIZE_TO_POINTER (0x7654321)));
}

#define add(name, n_calls, func)                                                                             \
  g_test_add ("/sites/" name, Fixture, GUINT_TO_POINTER (n_calls), set_up, func, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add ("shallow", 3, test_whole);
  add ("deep", 1500, test_whole);
  add ("too-deep", 3000, test_too_deep);
  add ("circle", 10, test_circle);
  add ("unreadable", 10, test_unreadable);
  add ("registers", 2, test_registers);
  add ("damaged-copies", 12, test_damaged_copies);
  add ("garbage", 1, test_garbage);
  g_test_add_func ("/sites/thread-local", test_thread_local);
  return g_test_run ();
}
