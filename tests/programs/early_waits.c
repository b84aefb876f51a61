/* Short waits at the very start, while the collector is still reading libc's debug data. */
#include "work.h"

static NOINLINE void first_nap(void) { CHECK(usleep(20000) == 0); }
static NOINLINE void second_nap(void) { CHECK(usleep(20000) == 0); }
static NOINLINE void third_nap(void) { CHECK(usleep(20000) == 0); }

int main(void)
{
    first_nap();
    second_nap();
    third_nap();
    return say_ok();
}
