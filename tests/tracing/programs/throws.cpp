// Throws through traced calls and a destructor, and unwinds a thread.
#include <pthread.h>

#define TRACED __attribute__ ((noinline))
#define KEEP() __asm__ volatile("" : : : "memory")

static int n_destroyed;

struct Guard
{
  TRACED ~Guard () { n_destroyed++; }
};

TRACED void
thrower ()
{
  throw 7;
}

TRACED void
guarded (void (*function) ())
{
  Guard guard;

  function ();
}

TRACED void
after ()
{
  KEEP ();
}

TRACED int
catcher ()
{
  try
    {
      guarded (thrower);
    }
  catch (int value)
    {
      after ();
      return value;
    }
  return 0;
}

TRACED void
leave ()
{
  pthread_exit (nullptr);
}

TRACED void *
run_thread (void *)
{
  guarded (leave);
  return nullptr;
}

int
main ()
{
  pthread_t thread;
  int sum = catcher () + catcher ();

  pthread_create (&thread, nullptr, run_thread, nullptr);
  pthread_join (thread, nullptr);
  return sum == 14 && n_destroyed == 3 ? 0 : 1;
}
