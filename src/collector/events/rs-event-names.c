#include "collector/events/rs-events-private.h"

#include "model/profile/rs-placeholders.h"

#define MAX_NAME_BYTES (128 << 10)

static const struct
{
  RingsideName number;
  const char *text, *category;
  RsColor color;
} builtin_names[] = {
  { 0, "" },
  { RS_NAME_THREAD_START, "Thread start", "Task", RS_COLOR_PURPLE },
  { RS_NAME_PROCESS_START, "Process start", "Task", RS_COLOR_PURPLE },
  { RS_NAME_ASLEEP, RS_ASLEEP_LABEL, "Idle", RS_COLOR_TRANSPARENT },
  { RS_NAME_FILE_IO, "FileIO", "File I/O", RS_COLOR_BROWN },
};

static void
free_name (gpointer data)
{
  RsEventName *name = data;

  if (name == NULL)
    return;
  g_free (name->texts);
  g_free (name->type);
  g_free (name);
}

static RsEventName *
new_name (RsNameKind kind, guint32 argument, const void *texts, guint32 length)
{
  RsEventName *name = g_new (RsEventName, 1);

  *name = (RsEventName){ kind,
                         argument,
                         memcpy (g_malloc0 (length + 1), texts, length),
                         length,
                         .category = RS_NONE,
                         .subcategory = RS_NONE,
                         .frame = RS_NONE,
                         .last_stack = RS_NONE };
  return name;
}

RsEventNames *
rs_event_names_new (RsEvents *events, RsImage *image)
{
  RsEventNames *self = g_new0 (RsEventNames, 1);

  self->events = events;
  self->image = image;
  self->names = g_ptr_array_new_with_free_func (free_name);
  self->functions = g_hash_table_new (NULL, NULL);
  g_ptr_array_set_size (self->names, RS_FIRST_NAME);
  rs_ring_reader_init (&self->ring, self->events->session, &image->slot->names);
  return self;
}

void
rs_event_names_free (RsEventNames *self, gboolean left)
{
  if (self == NULL)
    return;
  rs_heap_free (self->allocations);
  if (left)
    rs_ring_reader_close (&self->ring);
  g_ptr_array_unref (self->names);
  g_hash_table_unref (self->functions);
  g_free (self->calls);
  g_free (self);
}

static void
read_until (RsEventNames *self, guint32 number)
{
  RsRecordHeader header;
  const guint8 *data;

  while (number >= self->names->len && (data = rs_ring_reader_next (&self->ring, &header)) != NULL)
    {
      RsNameRecord record;
      gboolean valid = rs_event_copy (&record, sizeof record, data, header.size)
                       && record.length <= MIN (header.size - sizeof record, MAX_NAME_BYTES);

      g_ptr_array_add (self->names,
                       valid ? new_name (header.type, record.argument, data + sizeof record, record.length)
                             : NULL);
    }
}

const char *
rs_event_name_next_text (const RsEventName *name, const char *text)
{
  return MIN (text + strlen (text) + 1, name->texts + name->length);
}

static RsEventName *
find_builtin (RsEventNames *self, guint32 number)
{
  RsBuilder *builder = self->events->builder;

  for (guint i = 0; i < G_N_ELEMENTS (builtin_names); i++)
    if (builtin_names[i].number == number)
      {
        RsEventName *name = new_name (RS_NAME_TEXT, 0, builtin_names[i].text, strlen (builtin_names[i].text));

        if (builtin_names[i].category != NULL)
          name->category =
              rs_builder_intern_category (builder, builtin_names[i].category, builtin_names[i].color);
        return self->names->pdata[number] = name;
      }
  return NULL;
}

RsCounter *
rs_event_names_add_counter (RsEventNames *self, const RsEventName *name)
{
  RsBuilder *builder = self->events->builder;
  RsLiveProcess *process = rs_roster_find_process (self->events->roster, self->image->pid);
  const char *category = rs_event_name_next_text (name, name->texts);
  RsCounter *counter =
      rs_row_reuse_add_counter (self->events->profile->rows, rs_live_process_get_index (process),
                                rs_builder_intern_string (builder, name->texts, -1));

  counter->category = rs_builder_intern_string (builder, *category != '\0' ? category : "Other", -1);
  counter->description = rs_builder_intern_string (builder, rs_event_name_next_text (name, category), -1);
  counter->flags = RS_COUNTER_ACCUMULATED | RS_COUNTER_HAS_OPERATIONS;
  if (g_str_equal (category, "Memory"))
    counter->unit = rs_builder_intern_string (builder, "bytes", -1);
  return counter;
}

static void
inherit_category (RsEventNames *self, RsEventName *name)
{
  const RsEventName *parent = rs_event_names_find (self, name->argument, RS_NAME_CATEGORY);

  if (parent == NULL && name->kind == RS_NAME_TEXT)
    parent = rs_event_names_find (self, name->argument, RS_NAME_SUBCATEGORY);
  if (parent == NULL)
    return;
  name->category = parent->category;
  name->subcategory = parent->subcategory;
}

static void
resolve (RsEventNames *self, RsEventName *name)
{
  RsBuilder *builder = self->events->builder;

  name->resolved = TRUE;
  switch (name->kind)
    {
    case RS_NAME_CATEGORY:
      name->category = rs_builder_intern_category (
          builder, name->texts, name->argument < RS_N_COLORS ? name->argument : RS_COLOR_GREY);
      break;
    case RS_NAME_SUBCATEGORY:
      inherit_category (self, name);
      if (name->category == RS_NONE)
        name->category = RS_CATEGORY_OTHER;
      name->subcategory = rs_builder_intern_subcategory (builder, name->category, name->texts);
      break;
    case RS_NAME_TEXT:
      inherit_category (self, name);
      name->string = rs_builder_intern_string (builder, name->texts, -1);
      name->function = rs_event_name_next_text (name, name->texts);
      break;
    case RS_NAME_SCRIPT:
      name->frame = rs_event_intern_script (self->events, name);
      break;
    case RS_NAME_COUNTER:
      name->counter = rs_event_names_add_counter (self, name);
      break;
    case RS_NAME_TYPE:
      name->type = rs_marker_type_parse (builder, name);
      break;
    }
}

RsEventName *
rs_event_names_find (RsEventNames *self, guint32 number, RsNameKind kind)
{
  RsEventName *name;

  read_until (self, number);
  name = number < self->names->len ? self->names->pdata[number] : NULL;
  if (name == NULL && kind == RS_NAME_TEXT)
    name = find_builtin (self, number);
  if (name == NULL || name->kind != kind)
    return kind == RS_NAME_TEXT ? rs_event_names_find (self, 0, kind) : NULL;
  if (!name->resolved)
    resolve (self, name);
  return name;
}

RsStringIndex
rs_event_names_get_function (RsEventNames *self, guint64 address, gint64 time_ns)
{
  const RsProfile *profile = rs_builder_peek (self->events->builder);
  RsLocation location = { .address = address };
  RsStackIndex stack;
  gpointer name;

  rs_image_drain (self->image);
  if (self->functions_generation != self->image->generation)
    g_hash_table_remove_all (self->functions);
  self->functions_generation = self->image->generation;
  if (g_hash_table_lookup_extended (self->functions, GSIZE_TO_POINTER (address), NULL, &name))
    return GPOINTER_TO_UINT (name);

  time_ns += self->events->profile->origin_ns;
  if (!rs_address_space_locate (self->image->space, address, time_ns, &location))
    {
      /* A walk looks for modules that are not yet known. */
      RsUnwindInput input = { .time_ns = time_ns, .registers.known = RS_ALL_REGISTERS };

      input.registers.value[RS_REGISTER_PC] = address;
      location = rs_image_walk (self->image, &input)->frames[0].location;
    }
  stack = rs_symbolizer_append (self->events->profile->symbolizer, RS_NONE, self->image->space, time_ns,
                                location);
  while (profile->stacks.prefix[stack] != RS_NONE)
    stack = profile->stacks.prefix[stack];
  name = GUINT_TO_POINTER (profile->funcs.name[rs_profile_get_stack_func (profile, stack)]);
  g_hash_table_insert (self->functions, GSIZE_TO_POINTER (address), name);
  return GPOINTER_TO_UINT (name);
}
