#include "collector/runtimes/php/rs-php.h"

#include <glib/gi18n.h>

#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/core/rs-function-parts.h"
#include "collector/runtimes/core/rs-searching-stepper.h"
#include "collector/runtimes/core/rs-site-lister.h"
#include "model/profile/rs-placeholders.h"

typedef struct
{
  RsRuntime runtime;
  RsSiteLister *lister;
  RsSearchingStepper stepper;
  RsFunctionParts loop, collector; /* Both start empty. */
} Php;

/* By minor version. Extensions rely on these structures, so they hold for all its releases. */
static const RsPhpRecipe versions[] = {
  { .globals_frame = 488, .n_instructions = 68, .instructions = 72, .file = 144, .handler = 56 },
  { .globals_frame = 488, .n_instructions = 68, .instructions = 72, .file = 144, .handler = 56 },
  { .globals_frame = 488, .n_instructions = 80, .instructions = 88, .file = 152, .handler = 72 },
  { .globals_frame = 488, .n_instructions = 76, .instructions = 80, .file = 144, .handler = 72 },
  { .globals_frame = 488, .n_instructions = 96, .instructions = 104, .file = 168, .handler = 88 },
  { .globals_frame = 512, .n_instructions = 96, .instructions = 104, .file = 168, .handler = 88 },
};

/* ---- Frames ---- */

static RsNativeRole
get_role (RsRuntime *runtime, const RsWalk *walk, guint index)
{
  Php *self = (Php *) runtime;
  RsLocation location = walk->frames[index].location;

  if (location.module == NULL)
    return rs_searching_stepper_is_loop (&self->stepper, &walk->frames[index])
               ? RS_ROLE_LOOP | RS_ROLE_COMPILED
               : 0;
  if (location.module != runtime->module)
    {
      /* Before 8.5 the optimiser and the JIT are an extension. */
      if (g_str_equal (rs_module_get_name (location.module), "opcache.so"))
        rs_module_mark_interpreter (location.module);
      return 0;
    }
  if (self->loop.n_parts == 0)
    {
      const RsElf *elf = rs_module_get_elf (runtime->module);

      self->loop = rs_function_parts_find (runtime->module, rs_elf_find_export (elf, "execute_ex"));
      self->collector =
          rs_function_parts_find (runtime->module, rs_elf_find_export (elf, "zend_gc_collect_cycles"));
    }
  if (rs_function_parts_contain (&self->loop, location.address))
    return RS_ROLE_LOOP;
  return rs_function_parts_contain (&self->collector, location.address) ? RS_ROLE_GC : 0;
}

static void
write_name (RsRuntime *runtime, const RsWalk *walk, const RsSiteName *site, GString *text)
{
  if (site->kind == RS_SITE_TOP_LEVEL)
    g_string_append (text, "{main}");
  /* A closure can be bound to any class, and only its name has a brace. */
  if (site->scope.size > 0 && site->name.size > 0 && memchr (site->name.data, '{', site->name.size) == NULL)
    {
      rs_string_append_slice (text, site->scope);
      g_string_append (text, "::");
    }
  rs_string_append_slice (text, site->name);
}

static void
list_frames (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
             GArray *frames)
{
  rs_site_lister_list (((Php *) runtime)->lister, walk, chain->bytes, builder, frames);
}

/* ---- The class ---- */

/* What follows the last @prefix, in a string of @data. */
static const char *
find_last_text (RsSlice data, const char *prefix)
{
  for (const guint8 *at = data.data + data.size;
       (at = memrchr (data.data, prefix[0], at - data.data)) != NULL;)
    if (rs_slice_has_prefix (rs_slice_cut (data, at - data.data, G_MAXUINT64), prefix, strlen (prefix)))
      return rs_slice_get_string (data, at - data.data + strlen (prefix));
  return NULL;
}

/* Only a header for HTTP has the version in every release. It lies after the megabytes of the extensions. */
static const RsPhpRecipe *
find_version (const RsElf *elf)
{
  RsSlice data = rs_elf_get_section (elf, rs_elf_find_section (elf, ".rodata"));
  const char *text = data.size > 0 ? find_last_text (data, "X-Powered-By: PHP/8.") : NULL;
  char *end;
  guint64 minor = g_ascii_strtoull (text ?: "", &end, 10);

  if (*end != '.' || minor >= G_N_ELEMENTS (versions) || g_str_has_prefix (end, ".0alpha")
      || g_str_has_prefix (end, ".0beta") || g_str_has_prefix (end, ".0-dev"))
    return NULL;
  return &versions[minor];
}

static RsPhpRecipe
make_recipe (RsPhpRecipe recipe, RsModule *module, guint64 bias)
{
  guint64 globals = rs_elf_find_export (rs_module_get_elf (module), "executor_globals");

  if (globals != 0)
    recipe.globals_address = bias + globals;
  else
    {
      recipe.globals_offset_address =
          bias + rs_elf_find_export (rs_module_get_elf (module), "executor_globals_offset");
      recipe.storage = rs_module_get_thread_locals (module);
    }
  return recipe;
}

static RsRuntime *
recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  static const RsSiteLanguageClass language = { "php", RS_PHP_CODE_LABEL, .get_role = get_role,
                                                .write_name = write_name };
  const RsElf *elf = rs_module_get_elf (module);
  const char *name = rs_module_get_name (module);
  const RsPhpRecipe *version;
  guint64 loop;
  Php *self;

  if (rs_elf_find_export (elf, "php_module_startup") == 0)
    return NULL;
  version = find_version (elf);
  if (version == NULL)
    {
      rs_builder_add_warning (
          builder,
          N_ ("PHP functions are not shown for “%s”, because it is not a release of PHP 8.0 to 8.%d"), name,
          (int) G_N_ELEMENTS (versions) - 1);
      return NULL;
    }

  if (g_str_has_prefix (name, "php") || g_str_has_prefix (name, "libphp"))
    rs_module_mark_interpreter (module);
  loop = rs_elf_find_export (elf, "execute_ex");
  self = g_new0 (Php, 1);
  self->runtime = (RsRuntime){
    .class = &rs_php_class,
    .module = module,
    .recipe = { .interpreters_address = bias + loop,
                .site_language = RS_SITES_PHP,
                .php = make_recipe (*version, module, bias) },
    .owner_tid = RS_CHAIN_ABSENT,
    .stepper = &self->stepper.stepper,
  };
  self->lister = rs_site_lister_new (&self->runtime, &language);
  rs_searching_stepper_init (&self->stepper, module);
  rs_searching_stepper_set_loop (&self->stepper, loop);
  return &self->runtime;
}

static void
free_runtime (RsRuntime *runtime)
{
  Php *self = (Php *) runtime;

  rs_site_lister_free (self->lister);
  rs_searching_stepper_clear (&self->stepper);
  g_free (self);
}

const RsRuntimeClass rs_php_class = { .recognize = recognize,
                                      .list_frames = list_frames,
                                      .free = free_runtime };
