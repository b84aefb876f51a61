/* Members have ids, fallbacks and a rule for sharing just as the columns in rs-profile-tables.c do. */
#include "model/profile/rs-profile-records.h"

#define MEMBER(id_, Type, member, kind_, sharing_, ...)                                                      \
  {                                                                                                          \
    .name = #member, .id = (id_), .offset = offsetof (Type, member),                                         \
    .size = sizeof (((Type *) NULL)->member), .kind = RS_COLUMN_##kind_, .sharing = RS_SHARING_##sharing_,   \
    __VA_ARGS__                                                                                              \
  }
#define NO_TIME .fallback.bits = RS_NO_TIME

static const RsColumn process_members[] = {
  MEMBER (1, RsProcess, pid, STRING, PUBLIC),
  MEMBER (2, RsProcess, name, STRING, PUBLIC),
  MEMBER (3, RsProcess, type, STRING, PUBLIC),
  MEMBER (4, RsProcess, command_line, STRING, PRIVATE),
  MEMBER (5, RsProcess, parent, PLAIN, PUBLIC, .fallback.bits = RS_NONE),
  MEMBER (6, RsProcess, exit_code, PLAIN, PUBLIC, .fallback.bits = G_MAXUINT32),
  MEMBER (7, RsProcess, exit_signal, PLAIN, PUBLIC),
  MEMBER (8, RsProcess, start_ns, TIME, PUBLIC, NO_TIME),
  MEMBER (9, RsProcess, end_ns, TIME, PUBLIC, NO_TIME),
  MEMBER (10, RsProcess, usage.user_ns, DURATION, PUBLIC),
  MEMBER (11, RsProcess, usage.system_ns, DURATION, PUBLIC),
  MEMBER (12, RsProcess, usage.minor_faults, PLAIN, PUBLIC),
  MEMBER (13, RsProcess, usage.major_faults, PLAIN, PUBLIC),
  MEMBER (14, RsProcess, peak_resident_bytes, PLAIN, PUBLIC),
};

static const RsColumn thread_members[] = {
  MEMBER (1, RsThread, tid, STRING, PUBLIC),
  MEMBER (2, RsThread, name, STRING, PUBLIC),
  MEMBER (3, RsThread, process, PROCESS, PUBLIC),
  MEMBER (4, RsThread, flags, PLAIN, PUBLIC),
  MEMBER (5, RsThread, weight_unit, PLAIN, PUBLIC, .limit = RS_UNIT_NANOSECONDS),
  MEMBER (6, RsThread, start_ns, TIME, PUBLIC, NO_TIME),
  MEMBER (7, RsThread, end_ns, TIME, PUBLIC, NO_TIME),
  MEMBER (8, RsThread, samplers, STRING, PUBLIC),
  MEMBER (9, RsThread, creator, THREAD, PUBLIC, .nullable = TRUE, .fallback.bits = RS_NONE),
  MEMBER (10, RsThread, usage.user_ns, DURATION, PUBLIC),
  MEMBER (11, RsThread, usage.system_ns, DURATION, PUBLIC),
  MEMBER (12, RsThread, usage.minor_faults, PLAIN, PUBLIC),
  MEMBER (13, RsThread, usage.major_faults, PLAIN, PUBLIC),
};

static const RsColumn counter_members[] = {
  MEMBER (1, RsCounter, name, STRING, PUBLIC),        MEMBER (2, RsCounter, category, STRING, PUBLIC),
  MEMBER (3, RsCounter, description, STRING, PUBLIC), MEMBER (4, RsCounter, unit, STRING, PUBLIC),
  MEMBER (5, RsCounter, color, STRING, PUBLIC),       MEMBER (6, RsCounter, process, PROCESS, PUBLIC),
  MEMBER (7, RsCounter, flags, PLAIN, PUBLIC),
};

static const RsColumn meta_members[] = {
  MEMBER (1, RsProfileMeta, product, STRING, PUBLIC),
  MEMBER (2, RsProfileMeta, imported_from, STRING, PUBLIC),
  MEMBER (3, RsProfileMeta, flags, PLAIN, PUBLIC),
  MEMBER (4, RsProfileMeta, start_time_ms, REAL, PUBLIC),
  MEMBER (5, RsProfileMeta, interval_ns, DURATION, PUBLIC, .fallback.bits = RS_NS_PER_MS),
  MEMBER (6, RsProfileMeta, start_ns, TIME, PUBLIC, NO_TIME),
  MEMBER (7, RsProfileMeta, end_ns, TIME, PUBLIC, NO_TIME),
  MEMBER (8, RsProfileMeta, lost_records, PLAIN, PUBLIC),
};

G_STATIC_ASSERT (G_N_ELEMENTS (process_members) <= RS_RECORD_MAX_MEMBERS);
G_STATIC_ASSERT (G_N_ELEMENTS (thread_members) <= RS_RECORD_MAX_MEMBERS);
G_STATIC_ASSERT (G_N_ELEMENTS (counter_members) <= RS_RECORD_MAX_MEMBERS);
G_STATIC_ASSERT (G_N_ELEMENTS (meta_members) <= RS_RECORD_MAX_MEMBERS);

const RsTableLayout rs_record_layouts[RS_N_RECORDS] = {
  [RS_RECORD_PROCESS] = { "process", process_members, G_N_ELEMENTS (process_members) },
  [RS_RECORD_THREAD] = { "thread", thread_members, G_N_ELEMENTS (thread_members) },
  [RS_RECORD_COUNTER] = { "counter", counter_members, G_N_ELEMENTS (counter_members) },
  [RS_RECORD_META] = { "meta", meta_members, G_N_ELEMENTS (meta_members) },
};

guint32
rs_record_count (const RsProfile *profile, RsRecord record)
{
  const guint32 counts[RS_N_RECORDS] = { profile->n_processes, profile->n_threads, profile->n_counters, 1 };

  return counts[record];
}

guint8 *
rs_record_get (const RsProfile *profile, RsRecord record, guint32 index)
{
  switch (record)
    {
    case RS_RECORD_PROCESS:
      return (guint8 *) profile->processes[index];
    case RS_RECORD_THREAD:
      return (guint8 *) profile->threads[index];
    case RS_RECORD_COUNTER:
      return (guint8 *) profile->counters[index];
    default:
      return (guint8 *) &profile->meta;
    }
}
