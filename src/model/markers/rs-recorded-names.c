#include "model/markers/rs-recorded-names.h"

#include <glib/gi18n.h>

/* These have a gettext context of their own, so that a program's marker is not translated just because it
 * matches a word of the window. */
static const char *const names[] = {
  NC_ ("recorded name", "Asleep"),
  NC_ ("recorded name", "Baseline"),
  NC_ ("recorded name", "Built-in"),
  NC_ ("recorded name", "Crash"),
  NC_ ("recorded name", "File I/O"),
  NC_ ("recorded name", "FileIO"),
  NC_ ("recorded name", "GC"),
  NC_ ("recorded name", "Idle"),
  NC_ ("recorded name", "Interpreter"),
  NC_ ("recorded name", "JIT compilation"),
  NC_ ("recorded name", "Kernel"),
  NC_ ("recorded name", "LongWait"),
  NC_ ("recorded name", "LoopTurn"),
  NC_ ("recorded name", "Mark"),
  NC_ ("recorded name", "Native"),
  NC_ ("recorded name", "Optimised"),
  NC_ ("recorded name", "Other"),
  NC_ ("recorded name", "Output"),
  NC_ ("recorded name", "Process start"),
  NC_ ("recorded name", "Runtime"),
  NC_ ("recorded name", "Task"),
  NC_ ("recorded name", "Thread start"),
  NC_ ("recorded name", "Wait"),
};

const char *
rs_profile_translate_name (const RsProfile *profile, RsStringIndex string)
{
  const char *text = rs_profile_get_string (profile, string);

  if (!(profile->meta.flags & RS_PROFILE_RECORDED) && string != profile->categories.name[RS_CATEGORY_OTHER])
    return text;
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (*text == *names[i] && g_str_equal (text, names[i]))
      return g_dpgettext2 (NULL, "recorded name", text);
  return text;
}
