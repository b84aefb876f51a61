/* The options that say which part of which profile a command works on. */
#pragma once

#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  gboolean keeps_names;
  GStrv symbol_folders;
  gboolean downloads;
  GStrv threads;
  GStrv processes;
  char *range;
  char *weight;
} RsSubjectOptions;

void rs_subject_options_add (RsSubjectOptions *self, GOptionContext *context);
/* Only those that say where names come from. */
void rs_subject_options_add_symbols (RsSubjectOptions *self, GOptionContext *context);
/* Refuses what no profile could make right, before any time is spent on one. */
gboolean rs_subject_options_check (const RsSubjectOptions *self, GError **error);
void rs_subject_options_clear (RsSubjectOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsSubjectOptions, rs_subject_options_clear)

typedef struct
{
  RsProfile *profile;
  RsScope scope; /* Owns its threads. */
  gboolean is_whole;
  gboolean weight_was_named;
} RsSubject;

/* Loads @path, gives it names and finds the threads, range and weight that were asked for. */
gboolean rs_subject_load (RsSubject *self, const char *path, const RsSubjectOptions *options, GError **error);
/* The same for a profile that is loaded and named. */
gboolean rs_subject_init (RsSubject *self, const RsProfile *profile, const RsSubjectOptions *options,
                          GError **error);
RsProfile *rs_subject_options_load (const RsSubjectOptions *self, const char *path, GError **error);
void rs_subject_clear (RsSubject *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsSubject, rs_subject_clear)

/* Prints the profile's warnings on standard error. */
void rs_subject_say_warnings (const RsSubject *self);
/* Says so there if the profile lacks the weight that was asked for, and has others. */
void rs_subject_say_if_weightless (const RsSubject *self);
/* What that says, or NULL. */
char *rs_subject_describe_lacking_weight (const RsSubject *self);

G_END_DECLS
