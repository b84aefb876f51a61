#include "recorder/rs-real.h"

void *rs_real_functions[RS_N_REAL_FUNCTIONS];

void
rs_real_resolve (void)
{
#define RS_REAL_NAME(name) #name "\0"
  const char *name = RS_REAL_FUNCTIONS (RS_REAL_NAME);

  for (int i = 0; i < RS_N_REAL_FUNCTIONS; i++)
    {
      if (rs_real_functions[i] == NULL)
        rs_real_functions[i] = dlsym (RTLD_NEXT, name);
      /* Nothing is next if the program lists libc before this library, and libc's are then the default. */
      if (rs_real_functions[i] == NULL)
        rs_real_functions[i] = dlsym (RTLD_DEFAULT, name);
      while (*name++ != '\0')
        ;
    }
}
