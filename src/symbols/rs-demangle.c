/* Three files of libiberty are linked in. The two demanglers (GPL and LGPL) have an exception that permits
 * linking into any program. safe-ctype.c is under the LGPL, which Ringside meets by coming with its source.
 */
#include "symbols/rs-demangle.h"

#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
/* Debian gives libiberty's headers a folder, and Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "model/profile/rs-func-key.h"
#include "model/profile/rs-short-names.h"

/* Back references let a short symbol expand without bound. */
#define MAX_EXPANSION (1 << 20)
#define MAX_NAME_LENGTH 16384
/* libiberty's own limit is 1,024 characters, which real templates pass. It needs some 200 bytes of stack for
 * each. */
#define MAX_SYMBOL_LENGTH 8192

typedef struct
{
  GString *text;
  jmp_buf too_long;
} Output;

static void
append_piece (const char *piece, size_t length, void *data)
{
  Output *output = data;

  if (output->text->len + length > MAX_EXPANSION)
    longjmp (output->too_long, 1);
  g_string_append_len (output->text, piece, length);
}

static gboolean
demangle_into (const char *symbol, GString *text)
{
  Output output = { text };

  if (setjmp (output.too_long) != 0)
    return TRUE;
  /* Rust's older scheme is a subset of C++'s, so it goes first. */
  if (rust_demangle_callback (symbol, 0, append_piece, &output))
    return TRUE;
  g_string_truncate (text, 0);
  return cplus_demangle_v3_callback (symbol, strlen (symbol) <= MAX_SYMBOL_LENGTH ? DMGL_NO_RECURSE_LIMIT : 0,
                                     append_piece, &output);
}

static char *
shorten (const GString *name)
{
  g_autofree char *valid = g_utf8_make_valid (name->str, -1);

  return rs_fit_name (valid, MAX_NAME_LENGTH);
}

char *
rs_demangle (const char *symbol)
{
  /* glibc calls itself through such aliases. */
  const char *start = g_str_has_prefix (symbol, "__GI_") ? symbol + strlen ("__GI_") : symbol;
  g_autofree char *bare = g_strndup (start, MAX (strcspn (start, "@"), 1));
  g_autoptr (GString) text = NULL;

  for (char *dot = strchr (bare, '.'); dot != NULL; dot = strchr (dot + 1, '.'))
    if (dot > bare && rs_is_clone_suffix (dot))
      {
        *dot = '\0';
        break;
      }
  if (!g_str_has_prefix (bare, "_Z") && !g_str_has_prefix (bare, "_R"))
    return g_steal_pointer (&bare);
  text = g_string_new (NULL);
  if (!demangle_into (bare, text))
    return g_steal_pointer (&bare);
  return text->len > MAX_NAME_LENGTH ? shorten (text) : g_string_free (g_steal_pointer (&text), FALSE);
}
