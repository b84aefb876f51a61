/* Shorter forms of a function's name that keep as much of its meaning as they can. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* As a caller wrote it: glibc's memcpy runs as __memcpy_avx_unaligned_erms, and std::list is in __cxx11. */
char *rs_dup_written_name (const char *name);

/* @name, then ever shorter forms: without parameters, without template arguments, with one enclosing
 * scope, with none, and last without a first word that many functions of @profile share. Each keeps
 * the function itself, with any closure in it, and cuts no pair of brackets. An address keeps its end.
 * @profile may be NULL. */
GStrv rs_list_short_names (const RsProfile *profile, const char *name);

/* The longest of those forms that has at most @max_chars characters, or else the shortest. */
char *rs_shorten_name (const char *name, guint max_chars);
/* The same, but if even the shortest is too long, its end gives way to an ellipsis. */
char *rs_fit_name (const char *name, guint max_chars);

/* Finds the shared first words now, so that a worker can spare the main thread. */
void rs_profile_prepare_short_names (const RsProfile *profile);

G_END_DECLS
