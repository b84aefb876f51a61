/* What becomes of each type of event: samples, a named weight, a counter, facts or markers. */
#include "formats/jfr/rs-jfr-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-gauge.h"
#include "formats/io/rs-import.h"
#include "model/profile/rs-weight.h"

typedef enum
{
  AS_NOTHING,
  AS_SAMPLE,
  AS_AMOUNT,
  AS_COUNTER,
  AS_JVM_FACTS,
  AS_LOSS,
  AS_MARKER,
} Treatment;

#define SAMPLED_ALLOCATIONS "ObjectAllocationSample"
#define TLAB_ALLOCATIONS "ObjectAllocationTLAB"
#define CPU_TIME "CPUTimeSample"

typedef struct
{
  const char *type;
  Treatment treatment;
  const char *field; /* That holds the figure. Without one, an event counts 1. */
  const char *name, *unit;
} Rule;

static const Rule rules[] = {
  { "jdk.ExecutionSample", AS_SAMPLE },
  { "jdk.NativeMethodSample", AS_AMOUNT, NULL, "NativeMethodSample", RS_UNIT_NAME_COUNT },
  { "jdk.CPUTimeSample", AS_AMOUNT, "samplingPeriod", CPU_TIME, RS_UNIT_NAME_NANOSECONDS },
  { "jdk.ObjectAllocationSample", AS_AMOUNT, "weight", SAMPLED_ALLOCATIONS, RS_UNIT_NAME_BYTES },
  { "jdk.ObjectAllocationInNewTLAB", AS_AMOUNT, "tlabSize", TLAB_ALLOCATIONS, RS_UNIT_NAME_BYTES },
  { "jdk.ObjectAllocationOutsideTLAB", AS_AMOUNT, "allocationSize", TLAB_ALLOCATIONS, RS_UNIT_NAME_BYTES },
  { "profiler.WallClockSample", AS_AMOUNT, "samples", "WallClockSample", RS_UNIT_NAME_COUNT },
  { "profiler.Malloc", AS_AMOUNT, "size", "Malloc", RS_UNIT_NAME_BYTES },
  { "profiler.LiveObject", AS_AMOUNT, "allocationSize", "LiveObject", RS_UNIT_NAME_BYTES },
  { "jdk.GCHeapSummary", AS_COUNTER, "heapUsed", "Java heap", RS_UNIT_NAME_BYTES },
  { "jdk.ResidentSetSize", AS_COUNTER, "size", "Resident memory", RS_UNIT_NAME_BYTES },
  { "jdk.CPULoad", AS_COUNTER, "machineTotal", "Machine CPU load", "%" },
  { "jdk.JVMInformation", AS_JVM_FACTS },
  { "jdk.DataLoss", AS_LOSS },
  { "jdk.CPUTimeSamplesLost", AS_LOSS },
  { "jdk.ActiveSetting", AS_NOTHING },
  { "jdk.ActiveRecording", AS_NOTHING },
  { "jdk.InitialSecurityProperty", AS_NOTHING },
};

struct RsJfrEventPlan
{
  Rule rule;
  guint field;
  guint32 row; /* Of the weight or the counter, or RS_NONE until it is needed. */
  RsMarker marker;
};

static RsStringIndex
intern (RsJfr *self, const char *text)
{
  return rs_builder_intern_string (self->builder, text, -1);
}

static gint64
clamp_time (double time_ns)
{
  return (gint64) fmin (fmax (time_ns, -(double) RS_MAX_TIME / 2), (double) RS_MAX_TIME / 2);
}

static gint64
get_time (const RsJfr *self, RsJfrValue ticks)
{
  gint64 elapsed = (gint64) ((guint64) ticks.integer - (guint64) self->start_ticks);

  return clamp_time ((double) self->start_ns + (double) elapsed * self->ns_per_tick);
}

/* In nanoseconds or bytes, if it is such. */
static double
get_figure (const RsJfrRecord *event, guint field)
{
  double figure =
      field < event->type->n_fields ? rs_jfr_get_number (event, field) * event->type->fields[field].scale : 0;

  return fabs (figure) < RS_MAX_IMPORTED_WEIGHT ? figure : 0;
}

/* ---- Plans ---- */

static gboolean
is_shown (const RsJfrType *type, guint index)
{
  const RsJfrField *field = &type->fields[index];

  return field->kind != RS_JFR_STRUCT && field->kind != RS_JFR_ARRAY
         && index != type->roles[RS_JFR_START_TIME] && index != type->roles[RS_JFR_DURATION]
         && index != type->roles[RS_JFR_EVENT_THREAD] && index != type->roles[RS_JFR_STACK_TRACE];
}

static RsMarker
describe_marker (RsJfr *self, RsJfrType *type, const char *name)
{
  RsMarker marker = RS_MARKER_INIT (intern (self, name));
  RsSchema schema = { .name = intern (self, type->name),
                      .description = intern (self, type->label),
                      .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE,
                      .declared = TRUE };
  RsSchemaField fields[RS_JFR_MAX_FIELDS];
  guint n_fields = 0;

  if (type->roles[RS_JFR_NAME] < type->n_fields)
    schema.chart_label = schema.table_label = intern (self, "{marker.data.name}");
  for (guint i = 0; i < type->n_fields; i++)
    if (is_shown (type, i))
      {
        RsJfrField *field = &type->fields[i];

        field->key = intern (self, field->name);
        fields[n_fields++] = (RsSchemaField){ field->key, intern (self, field->label) ?: field->key,
                                              .format = field->format, .flags = RS_SCHEMA_FIELD_SEARCHABLE };
      }
  marker.schema = rs_builder_intern_schema (self->builder, &schema, fields, n_fields);
  marker.category = rs_import_intern_category (self->builder, intern (self, type->category));
  return marker;
}

/* An event with neither a thread nor a duration only lists the state of the JVM: its flags, its modules, its
 * environment. The others are markers, and where they have stacks their durations are a weight as well. */
static RsJfrEventPlan *
make_plan (RsJfr *self, RsJfrType *type)
{
  RsJfrEventPlan *plan = g_new0 (RsJfrEventPlan, 1);
  const char *name = g_str_has_prefix (type->name, "jdk.") ? type->name + strlen ("jdk.") : type->name;

  if (MIN (type->roles[RS_JFR_DURATION], type->roles[RS_JFR_EVENT_THREAD]) < type->n_fields)
    plan->rule = (Rule){ type->name, AS_MARKER, "duration", name, RS_UNIT_NAME_NANOSECONDS };
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    if (g_str_equal (type->name, rules[i].type))
      plan->rule = rules[i];
  plan->field = rs_jfr_find_field (type, plan->rule.field ?: "");
  plan->row = RS_NONE;
  if (plan->rule.treatment == AS_MARKER)
    plan->marker = describe_marker (self, type, name);
  return plan;
}

/* ---- Events ---- */

static guint32
find_weight (RsJfr *self, const Rule *rule)
{
  guint32 *row = rs_id_map_ensure (&self->weights, intern (self, rule->name), intern (self, rule->unit));

  if (*row == RS_NONE && self->weights.n_ids <= RS_JFR_MAX_WEIGHTS)
    *row = rs_builder_add_named_weight (
        self->builder, &(RsNamedWeight){ rs_builder_choose_weight_name (self->builder, rule->name),
                                         intern (self, rule->unit) });
  return *row;
}

static void
add_amount (RsJfr *self, RsJfrEventPlan *plan, RsThread *thread, RsAmount amount)
{
  if (plan->row == RS_NONE)
    plan->row = find_weight (self, &plan->rule);
  amount.weight = plan->row;
  if (plan->row != RS_NONE)
    rs_thread_add_amount (thread, &amount);
}

static void
add_field (RsJfr *self, RsThread *thread, const RsJfrRecord *event, guint index)
{
  const RsJfrField *field = &event->type->fields[index];
  RsJfrValue raw = event->values[index];
  double number = rs_jfr_get_number (event, index);
  RsValueKind kind = RS_VALUE_REAL;
  RsValue value = { .real = number };

  /* The extremes stand for "none" and "for ever". */
  if (!isfinite (number)
      || (field->kind == RS_JFR_LONG && (raw.integer == G_MININT64 || raw.integer == G_MAXINT64)))
    return;
  if (field->kind == RS_JFR_STRING || field->kind == RS_JFR_CONSTANT)
    {
      kind = RS_VALUE_STRING;
      if ((value.string = rs_jfr_get_text (self, event, index)) == RS_EMPTY_STRING)
        return;
    }
  else if (field->format == RS_FIELD_FORMAT_DURATION)
    value.real = get_figure (event, index) / RS_NS_PER_MS;
  else if (field->format == RS_FIELD_FORMAT_TIME)
    value.real = (double) get_time (self, raw) / RS_NS_PER_MS;
  else if (field->kind != RS_JFR_FLOAT && field->kind != RS_JFR_DOUBLE)
    {
      kind = field->kind == RS_JFR_BOOLEAN ? RS_VALUE_BOOL : RS_VALUE_INTEGER;
      value.integer = field->kind == RS_JFR_LONG ? raw.integer
                      : kind == RS_VALUE_BOOL    ? number != 0
                                                 : (gint64) number;
    }
  rs_thread_add_field (thread, field->key, kind, value);
}

static void
add_marker (RsJfr *self, RsJfrEventPlan *plan, const RsJfrRecord *event, gint64 time_ns)
{
  RsThread *thread = rs_jfr_get_thread (self, event);
  gint64 duration_ns = MAX (clamp_time (get_figure (event, plan->field)), 0);
  RsMarker marker = plan->marker;

  marker.start_ns = time_ns;
  marker.end_ns = time_ns + duration_ns;
  marker.phase = duration_ns > 0 ? RS_MARKER_INTERVAL : RS_MARKER_INSTANT;
  marker.stack = rs_jfr_get_stack (self, event);
  marker.first_field = thread->fields.rows.length;
  for (guint i = 0; i < event->type->n_fields; i++)
    if (event->type->fields[i].key != RS_EMPTY_STRING)
      add_field (self, thread, event, i);
  marker.n_fields = thread->fields.rows.length - marker.first_field;
  rs_thread_add_marker (thread, &marker);
  if (duration_ns > 0 && marker.stack != RS_NONE)
    add_amount (self, plan, thread, (RsAmount){ time_ns, marker.stack, .value = (double) duration_ns });
}

static void
add_reading (RsJfr *self, RsJfrEventPlan *plan, const RsJfrRecord *event, gint64 time_ns)
{
  gboolean is_bytes = g_str_equal (plan->rule.unit, RS_UNIT_NAME_BYTES);
  RsStringIndex name = intern (self, plan->rule.name);
  RsProfile *profile = rs_builder_peek (self->builder);
  guint32 *row = rs_id_map_ensure (&self->counters, 0, name);

  if (*row == RS_NONE)
    {
      *row = profile->n_counters;
      rs_gauge_add (self->builder, 0, name, intern (self, plan->rule.unit));
    }
  rs_gauge_set (profile->counters[*row], time_ns, get_figure (event, plan->field) * (is_bytes ? 1 : 100));
}

static void
read_jvm_facts (RsJfr *self, const RsJfrRecord *event)
{
  RsProcess *process = rs_builder_peek (self->builder)->processes[0];
  gint64 pid = event->values[rs_jfr_find_field (event->type, "pid")].integer;

  process->command_line = rs_jfr_get_text (self, event, rs_jfr_find_field (event->type, "javaArguments"));
  if (pid > 0)
    process->pid = rs_builder_intern_printf (self->builder, "%" G_GINT64_FORMAT, pid);
}

/* A sample of a thread that runs no Java code has no stack, and still counts. */
static RsStackIndex
get_sampled_stack (RsJfr *self, const RsJfrRecord *event)
{
  RsStackIndex stack = rs_jfr_get_stack (self, event);

  return stack != RS_NONE ? stack
                          : rs_builder_intern_stack (
                              self->builder, RS_NONE,
                              rs_builder_intern_label (self->builder, intern (self, "[unknown]"), RS_NONE));
}

void
rs_jfr_read_event (RsJfr *self, RsJfrCursor *cursor, RsJfrType *type)
{
  RsJfrEventPlan *plan = type->plan != NULL ? type->plan : (type->plan = make_plan (self, type));
  RsJfrRecord event;
  gint64 time_ns;

  if (plan->rule.treatment == AS_NOTHING)
    return;
  rs_jfr_read_record (self, cursor, type, &event);
  if (self->is_damaged)
    return;
  time_ns = get_time (self, event.values[type->roles[RS_JFR_START_TIME]]);
  switch (plan->rule.treatment)
    {
    case AS_SAMPLE:
      rs_thread_add_sample (rs_jfr_get_thread (self, &event),
                            &(RsSample){ time_ns, get_sampled_stack (self, &event), RS_UNKNOWN_LENGTH,
                                         .weight = 1, .count = 1 });
      break;
    case AS_AMOUNT:
      add_amount (
          self, plan, rs_jfr_get_thread (self, &event),
          (RsAmount){ time_ns, get_sampled_stack (self, &event), .count = 1,
                      .value = plan->rule.field != NULL ? round (get_figure (&event, plan->field)) : 1 });
      break;
    case AS_COUNTER:
      add_reading (self, plan, &event, time_ns);
      break;
    case AS_JVM_FACTS:
      read_jvm_facts (self, &event);
      break;
    case AS_LOSS:
      rs_builder_add_warning (self->builder, N_ ("The JVM lost some events while it recorded."));
      break;
    default:
      add_marker (self, plan, &event, time_ns);
    }
}

static gboolean
stand_for (RsJfr *self, const char *name, const char *unit, RsWeight builtin)
{
  guint32 row = rs_id_map_get (&self->weights, intern (self, name), intern (self, unit));

  if (row != RS_NONE)
    rs_builder_peek (self->builder)->named_weights.stands_for[row] =
        intern (self, rs_builtin_weight_names[builtin]);
  return row != RS_NONE;
}

void
rs_jfr_finish_weights (RsJfr *self)
{
  /* Each of the two estimates all allocation, so they must not add up. */
  if (!stand_for (self, SAMPLED_ALLOCATIONS, RS_UNIT_NAME_BYTES, RS_WEIGHT_BYTES))
    stand_for (self, TLAB_ALLOCATIONS, RS_UNIT_NAME_BYTES, RS_WEIGHT_BYTES);
  stand_for (self, CPU_TIME, RS_UNIT_NAME_NANOSECONDS, RS_WEIGHT_CPU);
}
