/* How a program learns which calls to trace. It looks up no symbol itself: whenever modules come or go, it
 * lists them in a System V segment of its own, names that in its process slot, and waits while the collector
 * writes the places to patch. */
#pragma once

#include "recorder/protocol/rs-arch.h"

#include <stdatomic.h>
#include <stdint.h>

enum
{
  RS_MAX_PLAN_MODULES = 4096,
  RS_MAX_PLAN_SITES = 1 << 20,
  RS_MAX_PLAN_PATTERNS = 16 << 10,
  RS_MAX_ARGUMENTS = 8,
  RS_MAX_VALUE_TEXT = 1024,
  RS_MAX_CALL_DEPTH = 1 << 16,
};

/* The instruction at a site. */
typedef enum
{
  RS_SITE_ENTRY,    /* No-ops or a call of __fentry__, before the function has touched the stack. */
  RS_SITE_PROLOGUE, /* A call of mcount, after the function has set its frame pointer. */
  RS_SITE_MOVED,    /* The first instructions of a function, which move to the stub. */
  RS_SITE_JUMP,     /* A jump through a slot of the GOT, as in the PLT. */
  RS_SITE_CALL,     /* A call through one. */
  RS_SITE_FUNCTION, /* Nothing to patch: the function tells __cyg_profile_func_enter its address. */
} RsSiteShape;

typedef enum
{
  RS_ROLE_TRACE,
  RS_ROLE_REMOVE,     /* A call of gprof's that is not needed. */
  RS_ROLE_CATCH,      /* An exception has ended the calls below here. */
  RS_ROLE_LONGJMP,    /* So will this. */
  RS_ROLE_HOOK_ENTER, /* __cyg_profile_func_enter */
  RS_ROLE_HOOK_LEAVE,
  RS_ROLE_LOADER, /* _dl_debug_state: modules have come or gone. */
  RS_ROLE_START,  /* __libc_start_main: libc is ready, so a runtime's module can be loaded. */
} RsSiteRole;

/* Whether to copy the string that a value may point to. */
typedef enum
{
  RS_COPY_NEVER,
  RS_COPY_ALWAYS,
  RS_COPY_WHILE_TEXT, /* Its type is unknown. */
} RsTextCopying;

typedef struct
{
  uint8_t source;
  uint8_t copying;
} RsValueSource;

typedef struct
{
  uint64_t address; /* In the module, like the slot. */
  uint64_t slot;    /* For RS_SITE_MOVED, instead, a later call of mcount to remove, if any. */
  uint32_t name;    /* For the event ring. */
  uint8_t shape, role, size;
  uint8_t ends_in_offset; /* The last moved instruction has an operand relative to itself. */
  uint8_t n_arguments, has_result;
  RsValueSource result, arguments[RS_MAX_ARGUMENTS];
} RsCallSite;

typedef enum
{
  RS_PATTERN_FUNCTION = 1,
  RS_PATTERN_NOT_FUNCTION,
  RS_PATTERN_LIBRARY,
  RS_PATTERN_NOT_LIBRARY,
  RS_PATTERN_VALUES,
} RsPatternKind;

typedef struct
{
  uint64_t address; /* Any in the module. */
  uint32_t is_new;
  uint32_t n_sites; /* The answer. Those of all modules lie in turn. */
} RsPlanModule;

typedef struct
{
  _Atomic uint32_t answered; /* A futex. */
  uint32_t n_modules;
  RsPlanModule modules[RS_MAX_PLAN_MODULES]; /* In the loader's order, so the program is first. */

  uint32_t max_depth;
  char runtime_module[4096]; /* For RS_ROLE_START to load. */
  /* For script functions, which only the program sees: each a kind, a glob and a NUL. One more NUL ends them.
   */
  char patterns[RS_MAX_PLAN_PATTERNS];
  RsCallSite sites[RS_MAX_PLAN_SITES];
} RsCallPlan;

/* Each word of a stack that holds the return hook has one of these, in an array for each chunk of the address
 * space. The trampoline in arch/ repeats the layout for unwinders. */
typedef struct
{
  uint64_t return_address;
  uint32_t depth;     /* Before the call. */
  uint32_t frame_tag; /* If return addresses move: of the caller's frame pointer, until the call returns. */
} RsShadow;

#define RS_SHADOW_CHUNK_BITS 24

_Static_assert(sizeof (RsShadow) == 2 * sizeof (uint64_t), "the unwind rule doubles the slot's offset");
