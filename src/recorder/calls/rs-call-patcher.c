/* Asks the collector what to trace in each module, and patches it. The loader's lock guards all of this. */
#include "recorder/arch/rs-near-memory.h"
#include "recorder/calls/rs-call-hooks.h"
#include "recorder/calls/rs-call-shadow.h"
#include "recorder/calls/rs-call-stack.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-modules.h"
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-text.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>

enum
{
  ANSWER_POLL_NS = 100 * 1000 * 1000,
};

typedef struct
{
  uintptr_t bias;
  const Elf64_Phdr *segments;
  uint32_t n_segments;
  bool is_loaded;
  uintptr_t start, code_end, end;
  uint8_t *stubs;
  size_t stubs_size;
} Module;

static Module *modules; /* In the loader's order. */
static uint32_t n_modules;
static char *runtime_module;

/* ---- Stubs ---- */

static uint8_t *
map_stubs (const Module *module)
{
  uint8_t *stubs = NULL;

  if (RS_JUMP_REACH < RS_STUB_REACH)
    stubs =
        rs_map_near ((RsNeighbours){ module->start, module->code_end, RS_JUMP_REACH }, module->stubs_size);
  return stubs
             ?: rs_map_near ((RsNeighbours){ module->start, module->end, RS_STUB_REACH }, module->stubs_size);
}

static void on_loader_event (void);

/* Returns where the site must lead. */
static uintptr_t
build_stub (RsStub *stub, const RsCallSite *site, const RsHookedFunctions *functions)
{
  *stub = (RsStub){ .self = stub,
                    .target = (uintptr_t) rs_hook_site,
                    .back = functions->bias + site->address + site->size,
                    .site = *site };
  if (site->role == RS_ROLE_HOOK_ENTER || site->role == RS_ROLE_HOOK_LEAVE || site->role == RS_ROLE_LOADER)
    {
      stub->target = site->role == RS_ROLE_LOADER       ? (uintptr_t) on_loader_event
                     : site->role == RS_ROLE_HOOK_ENTER ? (uintptr_t) rs_hook_function_enter
                                                        : (uintptr_t) rs_hook_function_leave;
      return rs_stub_write_redirection (stub, functions);
    }

  return rs_stub_write_hook (stub, functions->bias + site->slot);
}

static bool
needs_stub (const RsCallSite *site)
{
  return site->shape != RS_SITE_FUNCTION && site->role != RS_ROLE_REMOVE;
}

/* Fills @entries with where each site leads. */
static bool
build_stubs (Module *module, const RsCallSite *sites, uint32_t n_sites, uintptr_t *entries)
{
  size_t n_stubs = 0, n_functions = 0, n_buckets = 1;
  RsHookedFunctions *functions;
  RsStub *stub;

  for (uint32_t i = 0; i < n_sites; i++)
    {
      n_stubs += needs_stub (&sites[i]);
      n_functions += sites[i].shape == RS_SITE_FUNCTION;
    }
  while (n_buckets <= 2 * n_functions)
    n_buckets *= 2;
  module->stubs_size = (n_stubs * sizeof *stub + sizeof *functions + n_buckets * sizeof functions->buckets[0]
                        + RS_PAGE_SIZE - 1)
                       & -(size_t) RS_PAGE_SIZE;
  module->stubs = map_stubs (module);
  if (module->stubs == NULL)
    return false;

  stub = (RsStub *) module->stubs;
  functions = (RsHookedFunctions *) (stub + n_stubs);
  *functions = (RsHookedFunctions){ module->bias, n_buckets - 1 };
  for (uint32_t i = 0; i < n_sites; i++)
    if (needs_stub (&sites[i]))
      entries[i] = build_stub (stub++, &sites[i], functions);
    else if (sites[i].shape == RS_SITE_FUNCTION)
      {
        uint32_t bucket = rs_function_table_find (functions, sites[i].address);

        functions->buckets[bucket].address = sites[i].address;
        functions->buckets[bucket].name = sites[i].name;
      }
  rs_sync_code (module->stubs, n_stubs * sizeof *stub);
  return rs_syscall (SYS_mprotect, module->stubs, module->stubs_size, PROT_READ | PROT_EXEC) == 0;
}

/* ---- Sites ---- */

static bool
patch_segment (const Module *module, const Elf64_Phdr *segment, const RsCallSite *sites, uint32_t n_sites,
               const uintptr_t *entries)
{
  uintptr_t start = (module->bias + segment->p_vaddr) & -(uintptr_t) RS_PAGE_SIZE;
  size_t size = module->bias + segment->p_vaddr + segment->p_memsz - start;
  int protection = rs_code_protection (module->segments, module->n_segments, module->bias)
                   | (segment->p_flags & PF_W ? PROT_WRITE : 0);
  bool reaches_all = true;

  if (rs_syscall (SYS_mprotect, start, size, protection | PROT_WRITE) != 0)
    return false;
  for (uint32_t i = 0; i < n_sites; i++)
    if (sites[i].shape != RS_SITE_FUNCTION && sites[i].address >= segment->p_vaddr
        && sites[i].address + sites[i].size <= segment->p_vaddr + segment->p_memsz)
      reaches_all &= rs_patch_site ((uint8_t *) module->bias + sites[i].address, &sites[i], entries[i]);
  rs_syscall (SYS_mprotect, start, size, protection);
  return reaches_all;
}

static bool
patch_module (Module *module, const RsCallSite *sites, uint32_t n_sites)
{
  uintptr_t *entries = rs_map_memory (n_sites * sizeof *entries);
  bool patched = entries != NULL && build_stubs (module, sites, n_sites, entries);

  for (uint32_t i = 0; i < module->n_segments && patched; i++)
    if (module->segments[i].p_type == PT_LOAD && (module->segments[i].p_flags & PF_X))
      patched = patch_segment (module, &module->segments[i], sites, n_sites, entries);
  if (entries != NULL)
    rs_syscall (SYS_munmap, entries, n_sites * sizeof *entries);
  return patched;
}

/* ---- Asking ---- */

static int
note_module (struct dl_phdr_info *info, size_t size, void *unused)
{
  Module module = { info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum, true, UINTPTR_MAX };

  for (uint32_t i = 0; i < n_modules; i++)
    if (modules[i].segments == info->dlpi_phdr)
      {
        modules[i].is_loaded = true;
        return 0;
      }
  for (const Elf64_Phdr *segment = module.segments; segment < module.segments + module.n_segments; segment++)
    if (segment->p_type == PT_LOAD)
      {
        if (module.start == UINTPTR_MAX)
          module.start = (module.bias + segment->p_vaddr) & -(uintptr_t) RS_PAGE_SIZE;
        module.end = module.bias + segment->p_vaddr + segment->p_memsz;
        if (segment->p_flags & PF_X)
          module.code_end = module.end;
      }
  if (n_modules < RS_MAX_PLAN_MODULES && module.end != 0)
    modules[n_modules++] = module;
  return 0;
}

/* Returns how many of the modules were there before. */
static uint32_t
list_modules (void)
{
  uint32_t n_known = n_modules, n_kept = 0, n_listed;

  for (uint32_t i = 0; i < n_modules; i++)
    modules[i].is_loaded = false;
  RS_REAL (dl_iterate_phdr) (note_module, NULL);
  n_listed = n_modules;
  for (uint32_t i = 0; i < n_listed; i++)
    if (modules[i].is_loaded)
      modules[n_kept++] = modules[i];
    else if (modules[i].stubs != NULL)
      rs_syscall (SYS_munmap, modules[i].stubs, modules[i].stubs_size);
  n_modules = n_kept;
  return n_known - (n_listed - n_kept);
}

static bool
ask_collector (RsSession *session, RsCallPlan *plan, int id, uint32_t n_known)
{
  plan->n_modules = n_modules;
  for (uint32_t i = 0; i < n_modules; i++)
    plan->modules[i] = (RsPlanModule){ modules[i].start, i >= n_known };
  rs_modules_update ();
  rs_process.local->slot->plan_request = id + 1;
  session->n_plan_requests++;
  rs_session_ring_doorbell (session);
  while (!plan->answered && rs_session_is_served (session))
    rs_syscall (SYS_futex, &plan->answered, FUTEX_WAIT, 0, (&(struct timespec){ 0, ANSWER_POLL_NS }));
  return plan->answered;
}

static void
follow_plan (const RsCallPlan *plan)
{
  const RsCallSite *sites = plan->sites;

  if (runtime_module == NULL)
    {
      runtime_module = (char *) (modules + RS_MAX_PLAN_MODULES);
      rs_text_append_bounded (runtime_module, plan->runtime_module, RS_MAX_PATH - 1);
      rs_scripts_set_patterns (plan->patterns);
      rs_max_call_depth = plan->max_depth;
    }
  for (uint32_t i = 0; i < n_modules; sites += plan->modules[i++].n_sites)
    if (plan->modules[i].n_sites > 0 && !patch_module (&modules[i], sites, plan->modules[i].n_sites))
      rs_process.session->patches_refused++;
}

static void
update (void)
{
  RsSession *session = rs_process.session;
  uint32_t n_known = list_modules ();
  long id, address;

  if (n_known == n_modules || session == NULL || rs_process.local->slot == NULL)
    return;
  /* The collector would take an id from another namespace for one of its own. */
  id = rs_session_check_reach (session) != RS_OBSTACLE_IPC_NAMESPACE
           ? rs_syscall (SYS_shmget, IPC_PRIVATE, sizeof (RsCallPlan), SHM_NORESERVE | 0600)
           : -1;
  address = id >= 0 ? rs_syscall (SYS_shmat, id) : id;
  if (id >= 0)
    rs_syscall (SYS_shmctl, id, IPC_RMID);
  if (address < 0)
    {
      session->patches_refused++;
      return;
    }
  if (ask_collector (session, (RsCallPlan *) address, id, n_known))
    follow_plan ((const RsCallPlan *) address);
  rs_syscall (SYS_shmdt, address);
}

/* In place of the empty function that the loader calls for debuggers. */
static void
on_loader_event (void)
{
  if (_r_debug.r_state == RT_CONSISTENT && !rs_process_check_confined ())
    update ();
}

void
rs_calls_start (void)
{
  if (rs_process.session == NULL || !rs_process.session->traces_calls)
    return;
  modules = rs_map_memory (RS_MAX_PLAN_MODULES * sizeof *modules + RS_MAX_PATH);
  rs_hook_detect_features ();
  if (modules != NULL && rs_shadow_init ())
    update ();
  else
    rs_process.session->patches_refused++;
}

void
rs_calls_stop (const char *reason)
{
  if (__atomic_exchange_n (&rs_max_call_depth, 0, __ATOMIC_RELAXED) != 0)
    ringside_mark (ringside_name ("Call tracing stopped", 0), reason);
}

void
rs_load_runtime_module (void *unused)
{
  if (dlopen (runtime_module, RTLD_NOW) == NULL)
    rs_calls_stop (dlerror ());
}
