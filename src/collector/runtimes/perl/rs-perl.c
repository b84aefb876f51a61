#include "collector/runtimes/perl/rs-perl.h"

#include <glib/gi18n.h>

#include "collector/host/rs-proc.h"
#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/core/rs-site-lister.h"
#include "model/profile/rs-placeholders.h"

#define OLDEST_MINOR 36
#define NEWEST_MINOR (OLDEST_MINOR + 2 * ((int) G_N_ELEMENTS (statement_types) - 1))
/* How many frames may lie between a loop and what it is a part of. */
#define MAX_HELPERS 2

/* OP_NEXTSTATE, for each even minor version. The rest of what is read is the same in all of them. */
static const guint32 statement_types[] = { 195, 198, 198, 202, 202 };

typedef enum
{
  FUNCTION_OTHER,
  FUNCTION_MAIN, /* It compiles or runs the main program. */
  FUNCTION_LOOP,
  FUNCTION_CALL, /* It calls a sub for native code. */
} FunctionKind;

static const struct
{
  const char *name;
  FunctionKind kind;
} functions[] = {
  { "perl_parse", FUNCTION_MAIN },           { "perl_run", FUNCTION_MAIN },
  { "Perl_runops_standard", FUNCTION_LOOP }, { "Perl_runops_debug", FUNCTION_LOOP },
  { "Perl_call_sv", FUNCTION_CALL },         { "Perl_eval_sv", FUNCTION_CALL },
  { "Perl_amagic_call", FUNCTION_CALL },
};

typedef struct
{
  RsRuntime runtime;
  RsSiteLister *lister;
  GHashTable *paths; /* What each relative one stands for. */
  gboolean has_code;
  struct
  {
    guint64 start, end;
  } code[G_N_ELEMENTS (functions)];
} Perl;

/* ---- Frames ---- */

static void
find_code (Perl *self)
{
  RsModule *module = self->runtime.module;
  RsFde fde;

  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    if (rs_module_find_fde (module, rs_elf_find_export (rs_module_get_elf (module), functions[i].name), &fde))
      {
        self->code[i].start = fde.start;
        self->code[i].end = fde.end;
      }
  self->has_code = TRUE;
}

/* Another module's function that has called the loop has called a sub, as List::Util does. */
static FunctionKind
classify (Perl *self, RsLocation location)
{
  if (location.module != self->runtime.module)
    return FUNCTION_CALL;
  if (!self->has_code)
    find_code (self);
  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    if (location.address >= self->code[i].start && location.address < self->code[i].end)
      return functions[i].kind;
  return FUNCTION_OTHER;
}

/* The main program counts from where it is compiled or run. And an eval or a require may go on in a loop
 * within the loop, which stays until the sub returns. Neither loop has an entry. */
static gboolean
has_entry (Perl *self, const RsWalk *walk, guint loop)
{
  for (guint i = loop + 1; i < walk->n_frames && i <= loop + 1 + MAX_HELPERS; i++)
    {
      FunctionKind kind = classify (self, walk->frames[i].location);

      if (kind != FUNCTION_OTHER)
        return kind == FUNCTION_CALL;
    }
  return TRUE;
}

static RsNativeRole
get_role (RsRuntime *runtime, const RsWalk *walk, guint index)
{
  Perl *self = (Perl *) runtime;
  FunctionKind kind = classify (self, walk->frames[index].location);

  return kind == FUNCTION_MAIN || (kind == FUNCTION_LOOP && has_entry (self, walk, index)) ? RS_ROLE_LOOP : 0;
}

/* Other threads, END blocks and destructors at the end have no main program around them. */
static gboolean
runs_outermost (RsRuntime *runtime, const RsWalk *walk)
{
  gboolean sees_interpreter = FALSE;

  for (guint i = walk->n_frames; i-- > 0;)
    {
      if (classify ((Perl *) runtime, walk->frames[i].location) == FUNCTION_MAIN)
        return TRUE;
      sees_interpreter |= walk->frames[i].location.module == runtime->module;
    }
  return walk->end != RS_WALK_ROOT || !sees_interpreter;
}

static void
write_name (RsRuntime *runtime, const RsWalk *walk, const RsSiteName *site, GString *text)
{
  if (site->kind == RS_SITE_TOP_LEVEL)
    g_string_append (text, "(top level)");
  if (site->scope.size > 0)
    {
      rs_string_append_slice (text, site->scope);
      g_string_append (text, "::");
    }
  rs_string_append_slice (text, site->name);
}

/* Perl keeps a path as it was given. The script may have changed its folder since, so the file must be there.
 */
static void
complete_path (RsRuntime *runtime, const RsWalk *walk, GString *path)
{
  Perl *self = (Perl *) runtime;
  char *completed;

  if (g_path_is_absolute (path->str) || g_str_has_prefix (path->str, "(eval "))
    return;
  completed = g_hash_table_lookup (self->paths, path->str);
  if (completed == NULL)
    {
      g_autofree char *folder = rs_proc_read_link (rs_address_space_get_pid (walk->space), "cwd");
      g_autofree char *absolute =
          folder != NULL && folder[0] == '/' ? g_canonicalize_filename (path->str, folder) : NULL;

      completed = g_strdup (absolute != NULL && g_file_test (absolute, G_FILE_TEST_IS_REGULAR) ? absolute
                                                                                               : path->str);
      g_hash_table_insert (self->paths, g_strdup (path->str), completed);
    }
  g_string_assign (path, completed);
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  rs_site_lister_list (((Perl *) runtime)->lister, walk, chain->bytes, builder, frames);
}

/* ---- The class ---- */

static int
read_exported_byte (const RsElf *elf, const char *name)
{
  guint64 address = rs_elf_find_export (elf, name);

  return address != 0 ? rs_slice_get_field (rs_elf_get_loaded (elf, address), 0, 1) : 0;
}

static RsPerlRecipe
make_recipe (RsModule *module, guint64 bias, int minor)
{
  const RsElf *elf = rs_module_get_elf (module);
  RsPerlRecipe recipe = { .statement_type = statement_types[(minor - OLDEST_MINOR) / 2] };
  guint64 stack = rs_elf_find_export (elf, "PL_curstackinfo");

  if (stack != 0)
    {
      recipe.stack_address = bias + stack;
      recipe.statement_address = bias + rs_elf_find_export (elf, "PL_curcop");
    }
  else
    recipe.interpreter = rs_module_get_thread_locals (module);
  return recipe;
}

static RsRuntime *
recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  static const RsSiteLanguageClass language = { "perl",   RS_PERL_CODE_LABEL, runs_outermost,
                                                get_role, write_name,         complete_path };
  const RsElf *elf = rs_module_get_elf (module);
  const char *name = rs_module_get_name (module);
  guint64 run = rs_elf_find_export (elf, "perl_run");
  int minor;
  Perl *self;

  if (run == 0)
    return NULL;
  minor = read_exported_byte (elf, "PL_version");
  if (read_exported_byte (elf, "PL_revision") != 5 || minor < OLDEST_MINOR || minor > NEWEST_MINOR
      || minor % 2 != 0)
    {
      rs_builder_add_warning (
          builder,
          N_ ("Perl subroutines are not shown for “%s”, because it is not a release of Perl 5.%d to 5.%d"),
          name, OLDEST_MINOR, NEWEST_MINOR);
      return NULL;
    }

  if (g_str_has_prefix (name, "perl") || g_str_has_prefix (name, "libperl"))
    rs_module_mark_interpreter (module);
  self = g_new0 (Perl, 1);
  self->runtime = (RsRuntime){
    .class = &rs_perl_class,
    .module = module,
    .recipe = { .interpreters_address = bias + run,
                .site_language = RS_SITES_PERL,
                .perl = make_recipe (module, bias, minor) },
    .owner_tid = RS_CHAIN_ABSENT,
  };
  self->lister = rs_site_lister_new (&self->runtime, &language);
  self->paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  Perl *self = (Perl *) runtime;

  rs_site_lister_free (self->lister);
  g_hash_table_unref (self->paths);
  g_free (self);
}

const RsRuntimeClass rs_perl_class = { .recognize = recognize,
                                       .list_frames = list_frames,
                                       .free = free_runtime };
