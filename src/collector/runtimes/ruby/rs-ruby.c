#include "collector/runtimes/ruby/rs-ruby.h"

#include <glib/gi18n.h>
#include <pthread.h>

#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/core/rs-searching-stepper.h"
#include "collector/runtimes/core/rs-site-lister.h"
#include "collector/runtimes/ruby/rs-ruby-objects.h"
#include "model/profile/rs-placeholders.h"

typedef struct
{
  RsRuntime runtime;
  RsRubyLayout layout;
  guint64 bias;
  RsSiteLister *lister;
  RsSearchingStepper stepper;
  RsFunctionParts loop; /* Starts empty. */

  guint64 symbols;          /* 0 until their table has been found. */
  GHashTable *symbol_names; /* Of those that have been read. */
  GByteArray *copy;
} Ruby;

/* ---- Frames ---- */

/* The places where YJIT and ZJIT are asked for code. */
static gboolean
is_compiler (RsLocation location)
{
  RsSymbol symbol;

  return rs_module_find_symbol (location.module, location.address, &symbol)
         && (strstr (symbol.name, "jit_iseq_gen_entry_point") != NULL
             || strstr (symbol.name, "_stub_hit") != NULL);
}

static RsNativeRole
get_role (RsRuntime *runtime, const RsWalk *walk, guint index)
{
  Ruby *self = (Ruby *) runtime;
  RsLocation location = walk->frames[index].location;

  if (location.module != runtime->module)
    return rs_searching_stepper_is_called (&self->stepper, &walk->frames[index]) ? RS_ROLE_COMPILED : 0;
  if (self->loop.n_parts == 0)
    self->loop = rs_ruby_find_loop (runtime->module);
  if (rs_function_parts_contain (&self->loop, location.address))
    return RS_ROLE_LOOP;
  return is_compiler (location) ? RS_ROLE_JIT : 0;
}

static const char *
get_symbol_name (Ruby *self, pid_t pid, guint64 symbol)
{
  RsRubyMemory memory = { &self->layout, pid };
  char *name = g_hash_table_lookup (self->symbol_names, GSIZE_TO_POINTER (symbol));

  if (name != NULL || symbol == 0)
    return name;
  if (self->symbols == 0)
    self->symbols = rs_ruby_find_symbols (&memory, rs_module_get_elf (self->runtime.module), self->bias);
  name = rs_ruby_dup_symbol_name (&memory, self->symbols, symbol);
  if (name != NULL)
    g_hash_table_insert (self->symbol_names, GSIZE_TO_POINTER (symbol), name);
  return name;
}

static void
write_name (RsRuntime *runtime, const RsWalk *walk, const RsSiteName *site, GString *text)
{
  const char *builtin =
      get_symbol_name ((Ruby *) runtime, rs_address_space_get_pid (walk->space), site->symbol);

  if (builtin == NULL && site->name.size == 0)
    return;
  /* What lies in a module without a name has its address for one, as in "#<Module:0x7f…>::Foo". */
  if (site->scope.size > 0 && site->scope.data[0] != '#')
    {
      rs_string_append_slice (text, site->scope);
      g_string_append_c (text, site->is_static ? '.' : '#');
    }
  if (builtin != NULL)
    g_string_append (text, builtin);
  rs_string_append_slice (text, site->name);
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  rs_site_lister_list (((Ruby *) runtime)->lister, walk, chain->bytes, builder, frames);
  if (chain->header.probes[RS_RUBY_IS_COLLECTING] != 0 && frames->len > 0)
    {
      RsScriptFrame label = { rs_runtime_intern_gc_label (builder),
                              g_array_index (frames, RsScriptFrame, 0).host };

      g_array_prepend_val (frames, label);
    }
}

static guint64
identify_pause (RsRuntime *runtime, const RsChainReader *chain)
{
  return chain->header.probes[RS_RUBY_N_COLLECTIONS];
}

/* ---- Threads ---- */

static char *
dup_thread_name (RsRuntime *runtime, pid_t tid, const RsChainReader *chain)
{
  return rs_ruby_dup_thread_name (&(RsRubyMemory){ &((Ruby *) runtime)->layout, tid },
                                  chain->header.state_address);
}

static gboolean
is_lock (const RsChainReader *chain, guint64 address)
{
  guint64 condition = chain->header.probes[RS_RUBY_LOCK_CONDITION];

  return condition != 0 && address - condition < sizeof (pthread_cond_t);
}

static const char *
name_lock (RsRuntime *runtime, pid_t tid, const RsWalk *walk, guint64 address)
{
  RsChainReader chain = rs_chain_reader_open (walk->chain);

  return is_lock (&chain, address) ? RS_GVL_LABEL : NULL;
}

static RsRuntimeLock
find_lock (RsRuntime *runtime, pid_t tid, guint64 futex)
{
  Ruby *self = (Ruby *) runtime;
  RsChainReader chain = rs_chain_reader_open (
      rs_runtime_copy_chain (runtime, tid, &(RsChainThread){ tid, .wants_only_probes = true }, self->copy));

  if (!is_lock (&chain, futex))
    return (RsRuntimeLock){ 0 };
  return (RsRuntimeLock){ RS_GVL_LABEL, rs_ruby_find_lock_holder (&(RsRubyMemory){ &self->layout, tid },
                                                                  chain.header.state_address) };
}

/* ---- The class ---- */

static RsRuntime *
recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  static const RsSiteLanguageClass language = { "ruby", RS_RUBY_CODE_LABEL, .get_role = get_role,
                                                .write_name = write_name };
  guint64 version = rs_elf_find_export (rs_module_get_elf (module), "ruby_version");
  const char *name = rs_module_get_name (module);
  RsRubyLayout layout;
  Ruby *self;

  /* A program that links to libruby may have copies of its variables. */
  if (version == 0 || rs_elf_find_export (rs_module_get_elf (module), "ruby_init") == 0)
    return NULL;
  if (!rs_ruby_layout_init (&layout, module))
    {
      rs_builder_add_warning (
          builder, N_ ("Ruby methods are not shown for “%s”, because it is not a release of Ruby %s to %s"),
          name, RS_RUBY_OLDEST_VERSION, RS_RUBY_NEWEST_VERSION);
      return NULL;
    }

  if (g_str_has_prefix (name, "ruby") || g_str_has_prefix (name, "libruby"))
    rs_module_mark_interpreter (module);
  self = g_new0 (Ruby, 1);
  self->runtime = (RsRuntime){
    .class = &rs_ruby_class,
    .module = module,
    .recipe = { .interpreters_address = bias + version,
                .site_language = RS_SITES_RUBY,
                .ruby = layout.recipe },
    .owner_tid = RS_CHAIN_ABSENT,
    .stepper = &self->stepper.stepper,
  };
  self->layout = layout;
  self->bias = bias;
  self->lister = rs_site_lister_new (&self->runtime, &language);
  rs_searching_stepper_init (&self->stepper, module);
  self->stepper.keeps_frame_pointer = TRUE;
  self->symbol_names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->copy = g_byte_array_new ();
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  Ruby *self = (Ruby *) runtime;

  rs_site_lister_free (self->lister);
  rs_searching_stepper_clear (&self->stepper);
  g_hash_table_unref (self->symbol_names);
  g_byte_array_unref (self->copy);
  g_free (self);
}

const RsRuntimeClass rs_ruby_class = {
  .recognize = recognize,
  .list_frames = list_frames,
  .dup_thread_name = dup_thread_name,
  .find_lock = find_lock,
  .name_lock = name_lock,
  .identify_pause = identify_pause,
  .free = free_runtime,
};
