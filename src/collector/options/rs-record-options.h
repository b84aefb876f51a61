/* The options of a recording, for `ringside record` and for whoever starts it. */
#pragma once

#include "collector/options/rs-event-kinds.h"
#include "collector/options/rs-trace-options.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_MAX_RATE 10000
#define RS_MAX_REPEATS 1000

typedef enum
{
  RS_SAMPLER_AUTO,
  RS_SAMPLER_TIMER,
  RS_SAMPLER_KERNEL,
  RS_SAMPLER_PTRACE,
} RsSampler;

/* "auto", "timer" and so on, ending in NULL. */
extern const char *const rs_sampler_names[];

/* All zero is the default. */
typedef struct
{
  /* As typed. */
  char *output;
  int pid;
  char *sampler_name;
  int rate;
  char *delay;
  char *duration;
  int repeats; /* 0 or 1 for a single run. */
  char *keep_last;
  GStrv thread_patterns;
  GStrv process_patterns;
  int stream_fd;
  int control_fd;
  gboolean quiet;
  RsTraceOptions trace;
  gboolean allocations;
  gboolean exact_allocations; /* Checking then sets the former too. */
  gboolean syscalls;
  GStrv event_names;
  gboolean serves; /* The program at pid started this collector, and saves what it wants by itself. */
  char *ssh_host;
  gboolean is_relayed;

  /* Set by rs_record_options_check (). */
  RsSampler sampler;
  guint events; /* A bit for each RsEventKind. */
  gint64 delay_ns;
  gint64 duration_ns;
  gint64 keep_ns;
  gint64 keep_bytes;

  guint32 features; /* Those of ringside.h, which only the program sets. */
} RsRecordOptions;

void rs_record_options_clear (RsRecordOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsRecordOptions, rs_record_options_clear)

/* Takes the options out of @words, up to the first word that is none, and checks them. @self must outlive
 * @context. */
gboolean rs_record_options_parse (RsRecordOptions *self, GOptionContext *context, GStrv *words,
                                  GError **error);
/* Fails with a G_OPTION_ERROR. */
gboolean rs_record_options_check (RsRecordOptions *self, GError **error);
/* The words that give `ringside record` these options. */
void rs_record_options_add_arguments (const RsRecordOptions *self, GStrvBuilder *arguments);

G_END_DECLS
