#include "symbols/rs-kernel-symbols.h"

#include <string.h>

#include "symbols/rs-extents.h"

/* The list has no sizes. Code further than this from a symbol is not that function. */
#define MAX_FUNCTION_SIZE (256 << 10)

struct RsKernelSymbols
{
  char *text;
  RsCodeExtents functions; /* Values are offsets in the text. */
};

RsKernelSymbols *
rs_kernel_symbols_new (const char *path)
{
  RsKernelSymbols *self = g_new0 (RsKernelSymbols, 1);

  g_file_get_contents (path, &self->text, NULL, NULL);
  /* "ADDRESS TYPE name\t[module]" */
  for (char *lines = self->text; lines != NULL;)
    {
      char *rest;
      guint64 address = g_ascii_strtoull (strsep (&lines, "\n"), &rest, 16);

      if (address == 0 || strnlen (rest, 4) < 4 || strchr ("tTwW", rest[1]) == NULL)
        continue;
      rest[3 + strcspn (rest + 3, "\t")] = '\0';
      rs_extents_add (&self->functions, address, address + MAX_FUNCTION_SIZE, rest + 3 - self->text);
    }
  rs_extents_sort (&self->functions);
  return self;
}

void
rs_kernel_symbols_free (RsKernelSymbols *self)
{
  rs_extents_clear (&self->functions);
  g_free (self->text);
  g_free (self);
}

const char *
rs_kernel_symbols_find (const RsKernelSymbols *self, guint64 address)
{
  const RsCodeExtent *function = rs_extents_find_before (&self->functions, address);

  return function != NULL && address < function->end ? self->text + function->value : NULL;
}
