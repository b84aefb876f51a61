#include "recorder/core/rs-real.h"

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-text.h"

#include <errno.h>

void *rs_real_functions[RS_N_REAL_FUNCTIONS];
static const char *single_threaded;

/* Before glibc 2.36, dlsym (RTLD_NEXT) gives a function's oldest version, and these differ from theirs. */
static const char *const versions[RS_N_REAL_FUNCTIONS] = {
  [RS_REAL_posix_spawn] = "GLIBC_2.15",
  [RS_REAL_posix_spawnp] = "GLIBC_2.15",
};

static bool
is_ours (const void *function)
{
  extern __attribute__ ((visibility ("hidden"))) const char __ehdr_start[];

  return (const char *) function >= __ehdr_start && function < (void *) rs_real_functions;
}

static void *
find (const char *name, const char *version)
{
  void *function = dlsym (RTLD_NEXT, name);

  /* Another library's wrapper has no version, and must not be passed over. */
  if (version != NULL && function != NULL && function == dlvsym (RTLD_NEXT, name, RS_FIRST_GLIBC_VERSION))
    function = dlvsym (RTLD_NEXT, name, version);
  /* Nothing is next if the program lists libc before this library, and libc's are then the default. */
  if (function == NULL)
    function = dlsym (RTLD_DEFAULT, name);
  return is_ours (function) ? NULL : function;
}

/* Stands for what this libc lacks, in case a program finds the name here and tries it. */
static long
fail_as_missing (void)
{
  errno = ENOSYS;
  return -1;
}

void
rs_real_resolve (void)
{
#define RS_REAL_NAME(name) #name "\0"
  const char *name = RS_REAL_FUNCTIONS (RS_REAL_NAME);

  for (int i = 0; i < RS_N_REAL_FUNCTIONS; i++, name += rs_text_length (name) + 1)
    if (rs_real_functions[i] == NULL)
      rs_real_functions[i] = find (name, versions[i]) ?: (void *) fail_as_missing;
  /* By name, since a reference would keep the library from loading on an older libc. */
  single_threaded = dlsym (RTLD_DEFAULT, "__libc_single_threaded");
}

bool
rs_real_is_interposed (void)
{
  return dlsym (RTLD_DEFAULT, "sigsuspend") != (void *) RS_REAL (sigsuspend);
}

bool
rs_real_has_had_threads (void)
{
  return single_threaded != NULL && !*single_threaded;
}
