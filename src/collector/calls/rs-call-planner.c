#include "collector/calls/rs-call-planner.h"

#include "collector/arch/rs-call-sites.h"
#include "collector/unwind/rs-unwind-rule.h"
#include "recorder/protocol/rs-call-events.h"
#include "symbols/rs-demangle.h"

typedef struct
{
  RsInstrumentation instrumentation;
  GArray *sites; /* NULL until they are asked for. */
} ModulePlan;

struct RsCallPlanner
{
  const RsTraceOptions *options;
  GHashTable *plans;    /* RsModule to ModulePlan. */
  GPtrArray *functions; /* RsTracedFunction, by number. */
  guint n_untraceable;
  gboolean lacks_values;
};

static const struct
{
  const char *name;
  RsSiteRole role;
} special_imports[] = {
  { "__cxa_begin_catch", RS_ROLE_CATCH },
  { "longjmp", RS_ROLE_LONGJMP },
  { "_longjmp", RS_ROLE_LONGJMP },
  { "siglongjmp", RS_ROLE_LONGJMP },
  { "__longjmp_chk", RS_ROLE_LONGJMP },
  { "__cyg_profile_func_enter", RS_ROLE_HOOK_ENTER },
  { "__cyg_profile_func_exit", RS_ROLE_HOOK_LEAVE },
  { "__libc_start_main", RS_ROLE_START },
  /* gprof's timer is of no use without mcount, and its signal can kill a program that is slow to start. */
  { "__monstartup", RS_ROLE_REMOVE },
};

/* These return twice, go by their return address, have a calling convention of their own, or are the
 * machinery of tracing and unwinding. */
static const char *const untraced_imports[] = {
  "*setjmp",        "*vfork",       "getcontext", "setcontext",      "swapcontext", "dlopen",
  "dlmopen",        "dlsym",        "dlvsym",     "dl_iterate_phdr", "backtrace",   "_Unwind_*",
  "_U?x86_64_*",    "_U?aarch64_*", "unw_*",      "*mcount",         "__fentry__",  "__tls_get_addr",
  "__cxa_finalize", "__morestack*", "__?san_*",   "__sanitizer_*",   "ringside_*",  "*_fcontext",
};

static void
module_plan_free (gpointer data)
{
  ModulePlan *plan = data;

  g_clear_pointer (&plan->sites, g_array_unref);
  g_free (plan);
}

static void
traced_function_free (gpointer data)
{
  RsTracedFunction *function = data;

  g_free (function->import);
  g_clear_pointer (&function->signature, rs_signature_free);
  g_free (function);
}

RsCallPlanner *
rs_call_planner_new (const RsTraceOptions *options)
{
  RsCallPlanner *self = g_new0 (RsCallPlanner, 1);

  self->options = options;
  self->plans = g_hash_table_new_full (NULL, NULL, NULL, module_plan_free);
  self->functions = g_ptr_array_new_with_free_func (traced_function_free);
  return self;
}

void
rs_call_planner_free (RsCallPlanner *self)
{
  g_hash_table_unref (self->plans);
  g_ptr_array_unref (self->functions);
  g_free (self);
}

const RsTracedFunction *
rs_call_planner_get_function (const RsCallPlanner *self, guint32 name)
{
  return name < self->functions->len ? self->functions->pdata[name] : NULL;
}

guint
rs_call_planner_count_untraceable (const RsCallPlanner *self)
{
  return self->n_untraceable;
}

gboolean
rs_call_planner_lacks_values (const RsCallPlanner *self)
{
  return self->lacks_values;
}

static gboolean
is_plannable (RsModule *module)
{
  return module != NULL && !rs_module_is_recorder (module);
}

static ModulePlan *
get_plan (RsCallPlanner *self, RsModule *module)
{
  ModulePlan *plan = g_hash_table_lookup (self->plans, module);

  if (plan == NULL)
    {
      plan = g_new0 (ModulePlan, 1);
      plan->instrumentation = rs_find_instrumentation (module);
      g_hash_table_insert (self->plans, module, plan);
    }
  return plan;
}

gboolean
rs_call_planner_is_instrumented (RsCallPlanner *self, const RsPlannedProcess *process)
{
  for (guint i = 0; i < process->n_modules; i++)
    if (is_plannable (process->modules[i]) && get_plan (self, process->modules[i])->instrumentation != 0)
      return TRUE;
  return FALSE;
}

/* Numbers the function, and has @site record its values if @format is not NULL. */
static void
add_function (RsCallPlanner *self, RsCallSite *site, RsLocation location, const char *import,
              const char *format)
{
  RsTracedFunction *function = g_new0 (RsTracedFunction, 1);

  *function = (RsTracedFunction){ location, g_strdup (import) };
  if (format != NULL)
    {
      function->signature =
          rs_signature_parse (format)
              ?: rs_signature_find (location.address != 0 ? location.module : NULL, location.address, import);
      rs_signature_fill_site (function->signature, site);
    }
  site->name = self->functions->len | RS_CALL_NATIVE;
  g_ptr_array_add (self->functions, function);
}

/* ---- Functions that were built to be traced ---- */

/* A compiler's clone may have dropped or split arguments. */
static gboolean
has_own_convention (const char *symbol)
{
  return strstr (symbol, ".isra") != NULL || strstr (symbol, ".constprop") != NULL
         || strstr (symbol, ".part") != NULL;
}

/* Those of ringside.h would stand between a scope and its function. */
static gboolean
is_header_helper (const char *symbol)
{
  return g_pattern_match_simple ("ringside_*_", symbol) || g_pattern_match_simple ("_ZL??ringside_*", symbol);
}

static void
plan_function (RsCallPlanner *self, RsModule *module, guint64 start, RsCallSite site, GArray *sites)
{
  const RsTraceOptions *options = self->options;
  RsSymbol symbol = { "" };
  gboolean needs_name =
      rs_module_find_symbol (module, start, &symbol) && rs_trace_options_use_names (options);
  g_autofree char *name = needs_name ? rs_demangle (symbol.name) : g_strdup ("");
  gboolean wanted = rs_trace_options_choose (options, name, rs_module_get_name (module)) != RS_CHOICE_NO
                    && !is_header_helper (symbol.name);
  const char *format =
      wanted && !has_own_convention (symbol.name) ? rs_trace_options_get_format (options, name) : NULL;
  RsCallSite moved;

  if (site.role == RS_ROLE_REMOVE)
    self->n_untraceable += wanted;
  else if (!wanted)
    site.role = RS_ROLE_REMOVE;
  else if (site.shape != RS_SITE_FUNCTION)
    add_function (self, &site, (RsLocation){ module, start }, NULL, format);
  else if (format == NULL || symbol.start != start
           || !rs_find_moved_site (module, &symbol, &moved, &self->lacks_values))
    add_function (self, &site, (RsLocation){ module, start }, NULL, NULL);
  else
    {
      add_function (self, &moved, (RsLocation){ module, start }, NULL, format);
      g_array_append_val (sites, moved);
      site.name = moved.name;
    }
  if (wanted || site.shape != RS_SITE_FUNCTION)
    g_array_append_val (sites, site);
}

/* A function that realigns its stack has only a copy of its return address above the frame pointer. */
static gboolean
has_plain_frame (RsModule *module, guint64 start, guint64 address)
{
  RsUnwindRule rule;
  RsFde fde;

  if (!rs_module_find_fde (module, address, &fde))
    return rs_begins_with_frame_record (module, start);
  rule = rs_unwind_rule_from_fde (&fde, address, NULL);
  return rule.kind == RS_RULE_SIMPLE && rule.cfa_register == RS_REGISTER_FP
         && rule.cfa_offset == RS_FRAME_RECORD_SIZE;
}

static void
plan_functions (RsCallPlanner *self, RsModule *module, const ModulePlan *plan)
{
  RsCodeExtents functions = rs_module_list_functions (module);
  RsCallSite site;

  for (gsize i = 0; i < functions.length; i++)
    if (rs_find_function_site (module, plan->instrumentation, &functions.items[i], &site))
      {
        if (site.shape == RS_SITE_PROLOGUE
            && !has_plain_frame (module, functions.items[i].start, site.address))
          site.role = RS_ROLE_REMOVE;
        plan_function (self, module, functions.items[i].start, site, plan->sites);
      }
  rs_extents_clear (&functions);
}

/* ---- Calls into libraries ---- */

static RsLocation
resolve_import (const RsPlannedProcess *process, const char *symbol)
{
  guint64 address;

  for (guint i = 0; i < process->n_modules; i++)
    if (is_plannable (process->modules[i])
        && rs_symbol_table_find_export (rs_module_get_symbols (process->modules[i]), symbol, &address))
      return (RsLocation){ process->modules[i], address };
  return (RsLocation){ 0 };
}

static gboolean
is_untraced (const char *symbol)
{
  for (gsize i = 0; i < G_N_ELEMENTS (untraced_imports); i++)
    if (g_pattern_match_simple (untraced_imports[i], symbol))
      return TRUE;
  return FALSE;
}

/* Its own site then counts its calls. */
static gboolean
is_built_to_be_traced (RsCallPlanner *self, RsLocation callee)
{
  RsInstrumentation instrumentation =
      callee.module != NULL ? get_plan (self, callee.module)->instrumentation : 0;
  RsCallSite site;
  RsSymbol symbol;

  return instrumentation != 0 && rs_module_find_symbol (callee.module, callee.address, &symbol)
         && rs_find_function_site (callee.module, instrumentation,
                                   &(RsCodeExtent){ symbol.start, symbol.end }, &site);
}

static gboolean
plan_traced_import (RsCallPlanner *self, const RsPlannedProcess *process, guint index, const char *symbol,
                    RsCallSite *site)
{
  const RsTraceOptions *options = self->options;
  gboolean takes_all = index == 0 && process->traces_all_imports;
  g_autofree char *name = NULL;
  RsLocation callee;
  RsChoice choice;

  if (!takes_all && options->filters == NULL && options->libraries == NULL && options->args == NULL)
    return FALSE;
  name = rs_demangle (symbol);
  /* Finding the library is the costly part, so a name that is out whatever its library goes first. */
  if (options->libraries == NULL
      && rs_trace_options_choose (options, name, "") < (takes_all ? RS_CHOICE_DEFAULT : RS_CHOICE_BY_NAME))
    return FALSE;
  callee = resolve_import (process, symbol);
  choice = rs_trace_options_choose (options, name,
                                    callee.module != NULL ? rs_module_get_name (callee.module) : "");
  if (choice == RS_CHOICE_NO || (choice == RS_CHOICE_DEFAULT && !takes_all)
      || (choice == RS_CHOICE_BY_LIBRARY && callee.module == process->modules[index]) || is_untraced (symbol)
      || is_built_to_be_traced (self, callee))
    return FALSE;
  add_function (self, site, callee, name, rs_trace_options_get_format (options, name));
  return TRUE;
}

static gboolean
plan_import (RsCallPlanner *self, const RsPlannedProcess *process, guint index, const char *symbol,
             RsCallSite *site)
{
  for (gsize i = 0; i < G_N_ELEMENTS (special_imports); i++)
    if (g_str_equal (symbol, special_imports[i].name))
      {
        site->role = special_imports[i].role;
        return site->role != RS_ROLE_START || process->loads_runtime;
      }
  return plan_traced_import (self, process, index, symbol, site);
}

static void
plan_imports (RsCallPlanner *self, const RsPlannedProcess *process, guint index, GArray *sites)
{
  RsSymbolTable *symbols = rs_module_get_symbols (process->modules[index]);
  const RsCodeExtents *slots = rs_symbol_table_get_slots (symbols);
  g_autoptr (GHashTable) templates = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (gsize i = 0; i < slots->length; i++)
    {
      const char *symbol = rs_symbol_table_get_import (symbols, slots->items[i].start);
      RsCallSite site = { 0 };

      if (symbol != NULL && plan_import (self, process, index, symbol, &site))
        g_hash_table_insert (templates, GSIZE_TO_POINTER (slots->items[i].start),
                             g_memdup2 (&site, sizeof site));
    }
  rs_find_import_sites (process->modules[index], templates, sites);
}

/* The loader is known by the empty function that it calls for debuggers. */
static gboolean
plan_loader (RsModule *module, GArray *sites)
{
  RsCallSite site;
  guint64 address;

  if (!g_str_has_prefix (rs_module_get_name (module), "ld-")
      || !rs_symbol_table_find_export (rs_module_get_symbols (module), "_dl_debug_state", &address))
    return FALSE;
  if (rs_find_empty_function_site (module, address, &site))
    {
      site.role = RS_ROLE_LOADER;
      g_array_append_val (sites, site);
    }
  return TRUE;
}

const GArray *
rs_call_planner_get_sites (RsCallPlanner *self, const RsPlannedProcess *process, guint index)
{
  static const GArray none = { 0 };
  RsModule *module = process->modules[index];
  ModulePlan *plan;

  if (!is_plannable (module) || !rs_elf_is_intact (rs_module_get_elf (module)))
    return &none;
  plan = get_plan (self, module);
  if (plan->sites != NULL)
    return plan->sites;

  plan->sites = g_array_new (FALSE, FALSE, sizeof (RsCallSite));
  if (plan_loader (module, plan->sites))
    return plan->sites;
  if (plan->instrumentation != 0)
    plan_functions (self, module, plan);
  plan_imports (self, process, index, plan->sites);
  return plan->sites;
}
