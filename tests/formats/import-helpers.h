/* Opens text as a profile, and describes a profile as text. */
#pragma once

#include "formats/rs-load.h"
#include "formats/rs-save.h"

G_BEGIN_DECLS

/* In both, each ' stands for a ", so that JSON stays legible in C. */
RsProfile *load_text (const char *text);
void assert_refused (const char *text, RsFormatError code, const char *message_part);

GBytes *write_bytes (const RsProfile *profile, RsFormat format, RsWeight weight);
RsProfile *save_and_load (const RsProfile *profile, RsFormat format, RsWeight weight);

/* The folded lines of all threads, sorted, with "|" between them. */
char *describe_stacks (const RsProfile *profile, RsWeight weight);
/* "NAME START-END KEY=VALUE..." for each marker of a thread, in microseconds, sorted, with "|" between them.
 */
char *describe_markers (const RsProfile *profile, RsThreadIndex thread);
gboolean has_warning (const RsProfile *profile, const char *part);

/* The labels of the weights that a menu has, with "|" between them. */
void assert_offered (const RsProfile *profile, const char *expected);
void assert_named (const RsProfile *profile, const char *name, const char *stacks);
/* Each format that has room for several weights gives back the same ones, with the same figures. */
void assert_weights_survive (const RsProfile *profile);

#define assert_stacks(profile, weight, expected)                                                             \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    g_autofree char *stacks_ = describe_stacks (profile, weight);                                            \
    g_assert_cmpstr (stacks_, ==, expected);                                                                 \
  }                                                                                                          \
  G_STMT_END

#define assert_markers(profile, thread, expected)                                                            \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    g_autofree char *markers_ = describe_markers (profile, thread);                                          \
    g_assert_cmpstr (markers_, ==, expected);                                                                \
  }                                                                                                          \
  G_STMT_END

G_END_DECLS
