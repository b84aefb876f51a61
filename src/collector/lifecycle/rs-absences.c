#include "collector/lifecycle/rs-absences.h"

#include <glib/gi18n.h>

static const char *const warnings[RS_N_OBSTACLES] = {
  [RS_OBSTACLE_UNREADABLE_PROGRAM] =
      N_ ("“%s” was watched from outside, because its file cannot be read as a program"),
  [RS_OBSTACLE_STATIC] = N_ ("“%s” was watched from outside, because it is linked statically"),
  [RS_OBSTACLE_SET_ID] = N_ ("“%s” was watched from outside, because it runs with raised privileges"),
  [RS_OBSTACLE_32_BITS] = N_ ("“%s” has times but no stacks, because it is a 32-bit program"),
  [RS_OBSTACLE_OTHER_MACHINE] = N_ ("“%s” was watched from outside, because it is for another processor"),
  [RS_OBSTACLE_OTHER_LOADER] =
      N_ ("“%s” was watched from outside, because it has a dynamic loader of its own"),
  [RS_OBSTACLE_MUSL] = N_ ("“%s” was watched from outside, because it uses musl"),
  [RS_OBSTACLE_UNREADABLE_LIBRARY] =
      N_ ("“%s” was watched from outside, because it cannot read libringside’s file"),
  [RS_OBSTACLE_OTHER_USER] = N_ ("“%s” was watched from outside, because it runs as another user"),
  [RS_OBSTACLE_PID_NAMESPACE] = N_ ("“%s” was watched from outside, because it is in another pid namespace"),
  [RS_OBSTACLE_IPC_NAMESPACE] = N_ ("“%s” was watched from outside, because it is in another IPC namespace"),
  [RS_OBSTACLE_TIME_NAMESPACE] =
      N_ ("“%s” was watched from outside, because it is in another time namespace"),
  [RS_OBSTACLE_ADDRESS_SPACE] =
      N_ ("“%s” was watched from outside, because its address space is too limited"),
  [RS_OBSTACLE_SANDBOX] = N_ ("“%s” was watched from outside once it had entered a sandbox"),
  [RS_OBSTACLE_LOCKED_MEMORY] = N_ ("“%s” was watched from outside once it had locked its memory"),
  [RS_OBSTACLE_TRACED] = N_ ("“%s” was watched from outside, because another process traces it"),
  [RS_OBSTACLE_NO_SLOT] = N_ ("“%s” was watched from outside, because there were too many processes at once"),
};

void
rs_warn_of_obstacle (RsBuilder *builder, const char *program, RsObstacle obstacle)
{
  if (obstacle < RS_N_OBSTACLES && warnings[obstacle] != NULL)
    rs_builder_add_warning (builder, warnings[obstacle], program);
}

void
rs_warn_of_absences (RsBuilder *builder, RsSession *session)
{
  RsAbsence absence;

  for (guint i = 0; i < RS_MAX_ABSENCES; i++)
    if (rs_session_read_absence (session, i, &absence))
      rs_warn_of_obstacle (builder, absence.name, absence.obstacle);
  if (session->n_absences > RS_MAX_ABSENCES)
    rs_builder_add_warning (builder, N_ ("Further programs were watched from outside"));
  if (session->slots_refused > 0)
    rs_builder_add_warning (builder, N_ ("There were too many threads or processes at once for the timer"));
}
