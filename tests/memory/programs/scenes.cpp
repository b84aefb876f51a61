/* Each scene allocates known amounts. It is built on its own, and with each allocator that is installed. */
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

#include "ringside.h"

#define SITE extern "C" __attribute__ ((noinline))

// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-cplusplus.NewDeleteLeaks): leaks are the point.

static const size_t megabyte = 1 << 20;
static void *volatile sink;

static char *
map (size_t size, int protection = PROT_READ | PROT_WRITE, int flags = 0)
{
  return static_cast<char *> (mmap (nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
}

/* ---- Blocks ---- */

SITE void
leak_a_little ()
{
  sink = malloc (50);
}

SITE void
leak_by_new ()
{
  sink = new char[1000];
}

SITE void
churn ()
{
  char *block = new char[4000];

  sink = block;
  delete[] block;
}

SITE void
grow ()
{
  void *block = calloc (10, 10);

  sink = block;
  sink = realloc (block, 30000);
}

SITE void
align ()
{
  void *block;

  if (posix_memalign (&block, 256, 700) == 0)
    sink = block;
  sink = aligned_alloc (64, 640);
  free (sink);
}

SITE void
hold_batch ()
{
  void *volatile blocks[200];

  for (void *volatile &block : blocks)
    block = malloc (100000);
  for (void *block : blocks)
    free (block);
}

/* The exception leaves the allocator without returning. */
SITE void
fail_to_allocate ()
{
  volatile size_t too_much = SIZE_MAX / 4;

  try
    {
      sink = new char[too_much];
    }
  catch (const std::bad_alloc &)
    {
      sink = nullptr;
    }
}

static void
blocks ()
{
#ifndef ABORTS_WITHOUT_MEMORY
  fail_to_allocate ();
#endif
  for (int i = 0; i < 20000; i++)
    {
      churn ();
      if (i % 200 == 0)
        leak_a_little ();
      if (i == 10000)
        hold_batch ();
    }
  leak_by_new ();
  grow ();
  align ();
}

/* ---- Sites that only the outer frames tell apart ---- */

SITE void *
wrapper (size_t size)
{
  return sink = malloc (size);
}

SITE void
common_site (size_t size)
{
  free (wrapper (size));
}

SITE void
rare_site (size_t size)
{
  sink = wrapper (size);
  free (sink);
}

static void
mixture ()
{
  for (int i = 0; i < 6000000; i++)
    (i % 100 == 0 ? rare_site : common_site) (64 + i / 100 % 2 * 32);
}

/* ---- Mappings ---- */

SITE void
map_and_trim ()
{
  char *pages = map (10 * megabyte);

  munmap (pages + megabyte, 3 * megabyte);
}

SITE void
only_reserve ()
{
  sink = map (4096 * megabyte, PROT_NONE);
  sink = map (4096 * megabyte, PROT_READ | PROT_WRITE, MAP_NORESERVE);
}

SITE void
commit_some ()
{
  char *pages = map (1024 * megabyte, PROT_NONE, MAP_NORESERVE);

  mprotect (pages, 3 * megabyte, PROT_READ | PROT_WRITE);
  mprotect (pages, 3 * megabyte, PROT_READ | PROT_WRITE);
  mprotect (pages, megabyte, PROT_NONE);
}

SITE void
remap ()
{
  sink = mremap (map (megabyte), megabyte, 5 * megabyte, MREMAP_MAYMOVE);
}

SITE void
own_arena ()
{
  char *arena = map (8 * megabyte);

  ringside_allocated (arena, 300);
  ringside_allocated (arena + 512, 400);
  ringside_freed (arena, 300);
}

static void
mappings ()
{
  map_and_trim ();
  only_reserve ();
  commit_some ();
  remap ();
  own_arena ();
}

static void
unseen ()
{
  long address = syscall (SYS_mmap, 0, 80 * megabyte, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

  sink = reinterpret_cast<void *> (address);
  usleep (150000);
}

/* ---- Threads, processes and unusual stacks ---- */

static std::atomic<void *> mailboxes[64];

SITE void
hand_over ()
{
  for (std::size_t i = 0; i < 50000; i++)
    free (mailboxes[i * 7 % 64].exchange (malloc (128)));
}

static void
threads ()
{
  std::vector<std::thread> workers;

  workers.reserve (4);
  for (int i = 0; i < 4; i++)
    workers.emplace_back (hand_over);
  for (std::thread &worker : workers)
    worker.join ();
}

SITE void
before_exec ()
{
  sink = malloc (3000000);
}

SITE void
in_child ()
{
  sink = malloc (5000000);
}

/* Two children in turn, each of which becomes another program. */
static void
processes ()
{
  for (int i = 0; i < 2; i++)
    if (fork () != 0)
      {
        wait (nullptr);
        usleep (20000); /* A process's end is known only to within a poll. */
      }
    else
      {
        before_exec ();
        execl ("/proc/self/exe", "scenes", "child", nullptr);
      }
}

SITE void
in_coroutine ()
{
  for (int i = 0; i < 100; i++)
    leak_a_little ();
}

SITE void
in_scope (const char *text)
{
  RINGSIDE_SCOPE_TEXT ("phase", text);

  leak_by_new ();
}

SITE void
with_alloca (size_t size)
{
  sink = alloca (size);
  leak_by_new ();
}

/* The second plugin is likely to lie where the first did. */
static void
use_plugins (char **paths)
{
  for (; *paths != nullptr; paths++)
    {
      void *plugin = dlopen (*paths, RTLD_NOW);

      reinterpret_cast<void (*) ()> (dlsym (plugin, "enter")) ();
      dlclose (plugin);
    }
}

static void
stacks (char **plugins)
{
  static char stack[1 << 16];
  ucontext_t caller, coroutine;

  getcontext (&coroutine);
  coroutine.uc_stack = { stack, 0, sizeof stack };
  coroutine.uc_link = &caller;
  makecontext (&coroutine, in_coroutine, 0);
  swapcontext (&caller, &coroutine);
  for (size_t i = 0; i < 3; i++)
    {
      in_scope (i == 0 ? "one" : "two");
      with_alloca (100 + 1000 * i);
    }
  use_plugins (plugins);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) ();
  } scenes[] = { { "blocks", blocks }, { "mixture", mixture }, { "mappings", mappings },
                 { "unseen", unseen }, { "threads", threads }, { "processes", processes },
                 { "child", in_child } };

  for (const auto &scene : scenes)
    if (argc > 1 && strcmp (argv[1], scene.name) == 0)
      scene.run ();
  if (argc > 1 && strcmp (argv[1], "stacks") == 0)
    stacks (argv + 2);
  return 0;
}

// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-cplusplus.NewDeleteLeaks)
