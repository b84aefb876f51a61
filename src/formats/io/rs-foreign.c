#include "formats/io/rs-foreign.h"

#include <glib/gi18n-lib.h>

/* A sign that is not at the very start lies within this many bytes. */
#define SEARCHED_SIZE 2048

typedef enum
{
  AT_START,
  NEAR_START,
  JSON_KEY,
} Place;

typedef enum
{
  CONVERT,
  RECORD,
} Remedy;

typedef struct
{
  const char *sign;
  gsize length;
  Place place;
  const char *tool;
  Remedy remedy;
  const char *command;
} Foreign;

#define SIGN(bytes) bytes, sizeof (bytes) - 1
#define RINGSIDE RECORD, "ringside record -- PROGRAM"
#define PPROF CONVERT, "go tool pprof -proto PROGRAM FILE > out.pb.gz"
#define HEAPTRACK CONVERT, "heaptrack_print FILE --print-flamegraph out.folded"

static const Foreign foreign_files[] = {
  { SIGN (" Performance counter stats for "), NEAR_START, "perf stat", RECORD, "perf record -g PROGRAM" },
  { SIGN ("\n# Total Lost Samples: "), NEAR_START, "perf report", CONVERT, "perf script > out.perf" },
  { SIGN ("\n# Event count (approx.): "), NEAR_START, "perf report", CONVERT, "perf script > out.perf" },
  { SIGN ("gmon\1\0\0\0"), AT_START, "gprof", RINGSIDE },
  { SIGN ("Flat profile:"), AT_START, "gprof", RINGSIDE },
  { SIGN ("\ngranularity: each sample hit covers "), NEAR_START, "gprof", RINGSIDE },
  { SIGN ("% time     seconds  usecs/call"), AT_START, "strace", RECORD,
    "ringside record --syscalls -- PROGRAM" },
  { SIGN ("\ntime_unit: "), NEAR_START, "Massif", RECORD, "valgrind --tool=dhat PROGRAM" },
  { SIGN ("\nProfile data file '"), NEAR_START, "callgrind_annotate", RECORD,
    "valgrind --tool=callgrind PROGRAM" },
  { SIGN ("\n   Ordered by: "), NEAR_START, "cProfile", RECORD, "python3 -m cProfile -o out.pstats SCRIPT" },
  { SIGN ("v 10"), AT_START, "heaptrack", HEAPTRACK },
  { SIGN ("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), AT_START, "gperftools", PPROF },
  { SIGN ("heap profile: "), AT_START, "gperftools/Go", PPROF },
  { SIGN ("goroutine profile: total "), AT_START, "Go", PPROF },
  { SIGN ("--- mutex:"), AT_START, "Go", PPROF },
  { SIGN ("--- contention:"), AT_START, "Go", PPROF },
  { SIGN (" trace\0\0\0"), NEAR_START, "Go", CONVERT, "go tool trace -pprof=sync FILE > out.pb.gz" },
  { SIGN ("heap_v2/"), AT_START, "jemalloc", CONVERT, "jeprof --collapsed PROGRAM FILE > out.folded" },
  { SIGN ("Ftrace!\0"), AT_START, "uftrace", CONVERT, "uftrace dump --chrome > out.json" },
  { SIGN ("# tracer: "), AT_START, "ftrace", RECORD, "perf record -g -e EVENT PROGRAM" },
  { SIGN ("\x17\x08\x44tracing"), AT_START, "trace-cmd", RECORD, "perf record -g -e EVENT PROGRAM" },
  { SIGN ("\n@[\n"), NEAR_START, "bpftrace", CONVERT, "stackcollapse-bpftrace.pl FILE > out.folded" },
  { SIGN ("\nFull thread dump "), NEAR_START, "jstack", CONVERT,
    "stackcollapse-jstack.pl FILE > out.folded" },
  { SIGN ("JAVA PROFILE 1.0"), AT_START, "HPROF", RECORD, "java -XX:StartFlightRecording=filename=out.jfr" },
  { SIGN ("v8-version,"), AT_START, "node --prof", RECORD, "node --cpu-prof SCRIPT" },
  { SIGN ("snapshot"), JSON_KEY, "V8", RECORD, "node --heap-prof SCRIPT" },
  { SIGN ("memray\0"), AT_START, "Memray", CONVERT, "memray transform speedscope FILE" },
  { SIGN ("frame_records"), JSON_KEY, "pyinstrument", CONVERT,
    "pyinstrument --load FILE -r speedscope -o out.json" },
  { SIGN ("root_frame"), JSON_KEY, "pyinstrument", RECORD, "pyinstrument -r speedscope -o out.json SCRIPT" },
  { SIGN ("MOJ\3"), AT_START, "Austin", CONVERT,
    "mojo2austin FILE out.txt; austin2speedscope out.txt out.json" },
  { SIGN ("# austin: "), AT_START, "Austin", CONVERT, "austin2speedscope FILE out.json" },
  { SIGN ("rbspy0"), AT_START, "rbspy", CONVERT, "rbspy report -i FILE -f speedscope -o out.json" },
  { SIGN ("\4\b{"), AT_START, "stackprof", CONVERT, "stackprof --stackcollapse FILE > out.folded" },
  { SIGN ("NYTProf "), AT_START, "Devel::NYTProf", CONVERT, "nytprofcalls FILE > out.folded" },
  { SIGN ("Nettrace\x14"), AT_START, ".NET", CONVERT, "dotnet-trace convert --format speedscope FILE" },
  { SIGN ("hdrbhetb"), AT_START, "GHC", CONVERT, "hs-speedscope FILE" },
  { SIGN ("MMPD\t\0"), AT_START, "rustc -Zself-profile", CONVERT, "crox FILE" },
  { SIGN ("# ninja log v"), AT_START, "Ninja", CONVERT, "ninjatracing FILE > out.json" },
};

static gboolean
refuse (const Foreign *file, GError **error)
{
  g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN,
               file->remedy == CONVERT
                   ? _ ("It is from %s, in a format that Ringside does not read. Convert it with “%s”")
                   : _ ("It is from %s, in a format that Ringside does not read. Record again with “%s”"),
               file->tool, file->command);
  return FALSE;
}

gboolean
rs_foreign_check_head (const char *data, gsize size, GError **error)
{
  for (const Foreign *file = foreign_files; file < foreign_files + G_N_ELEMENTS (foreign_files); file++)
    if (file->place != JSON_KEY
        && memmem (data, MIN (size, file->place == AT_START ? file->length : SEARCHED_SIZE), file->sign,
                   file->length)
               != NULL)
      return refuse (file, error);
  return TRUE;
}

gboolean
rs_foreign_check_key (RsText key, GError **error)
{
  for (const Foreign *file = foreign_files; file < foreign_files + G_N_ELEMENTS (foreign_files); file++)
    if (file->place == JSON_KEY && rs_text_is (key, file->sign))
      return refuse (file, error);
  return TRUE;
}
