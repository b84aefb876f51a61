/* For programs that run the one scenario that their first argument names. */
#pragma once

#include "work.h"

typedef struct
{
  const char *name;
  void (*run) (void);
} Scenario;

/* The program's further arguments. */
static char **scenario_arguments;

#define SCENARIO_MAIN(...)                                                                                   \
  int main (int argc, char **argv)                                                                           \
  {                                                                                                          \
    static const Scenario scenarios[] = { __VA_ARGS__, { NULL } };                                           \
    const Scenario *scenario = scenarios;                                                                    \
                                                                                                             \
    CHECK (argc > 1);                                                                                        \
    while (scenario->name != NULL && strcmp (scenario->name, argv[1]) != 0)                                  \
      scenario++;                                                                                            \
    CHECK (scenario->name != NULL);                                                                          \
    scenario_arguments = argv + 2;                                                                           \
    scenario->run ();                                                                                        \
    return 0;                                                                                                \
  }
#define SCENARIO(function)                                                                                   \
  {                                                                                                          \
#function, function                                                                                      \
  }
