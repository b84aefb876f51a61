#include "collector/follow/rs-image.h"

#include <unistd.h>

#include "collector/host/rs-proc.h"
#include "collector/runtimes/rs-runtimes.h"
#include "symbols/rs-file-map.h"

/* Reading the maps in vain takes at most this part of the collector's time. */
#define MAPS_COST_RATIO 200
#define FREE_MAPS_READS 4

G_STATIC_ASSERT ((int) RS_SAMPLE_N_REGISTERS == (int) RS_N_REGISTERS);

RsImageSet *
rs_image_set_new (RsBuilder *builder)
{
  RsImageSet *self = g_new0 (RsImageSet, 1);

  self->modules = rs_module_cache_new ();
  self->unwinder = rs_unwinder_new ();
  self->builder = builder;
  self->chain = g_byte_array_new ();
  self->script_frames = g_array_new (FALSE, FALSE, sizeof (RsScriptFrame));
  return self;
}

void
rs_image_set_free (RsImageSet *self)
{
  rs_unwinder_free (self->unwinder);
  rs_module_cache_free (self->modules);
  g_byte_array_unref (self->chain);
  g_array_unref (self->script_frames);
  g_free (self);
}

void
rs_image_set_keep_only (RsImageSet *self, GHashTable *used)
{
  /* Its cache of rules goes by module. */
  rs_unwinder_free (self->unwinder);
  self->unwinder = rs_unwinder_new ();
  rs_module_cache_keep_only (self->modules, used);
}

static void
look_for_runtime (RsModule *module, guint64 bias, gpointer user_data)
{
  RsImage *self = user_data;

  if (self->runtime != NULL)
    return;
  self->runtime = rs_runtime_recognize (module, bias, self->set->builder);
  if (self->runtime != NULL && self->slot != NULL)
    self->slot->must_linger = self->runtime->names_from_process;
  if (self->runtime != NULL && self->slot != NULL
      && (self->runtime->recipe.interpreters_address != 0 || self->runtime->recipe.v8.map_type != 0))
    {
      self->slot->recipe = self->runtime->recipe;
      self->slot->has_recipe = TRUE;
    }
}

RsImage *
rs_image_new (RsImageSet *set, pid_t pid, RsProcessSlot *slot, gint64 start_ns)
{
  RsImage *self = g_new0 (RsImage, 1);

  self->set = set;
  self->pid = pid;
  self->is_go = self->is_32_bit = -1;
  self->space = rs_address_space_new (set->modules, pid);
  self->generation_start_ns = start_ns;
  self->slot = slot;
  rs_address_space_watch (self->space, look_for_runtime, self);
  if (slot != NULL)
    {
      set->slot_taken[slot - set->session->processes] = TRUE;
      self->forked = slot->forked != 0;
      self->module_ends = g_hash_table_new (NULL, NULL);
      rs_ring_reader_init (&self->ring, set->session, &slot->ring);
    }
  return self;
}

void
rs_image_free (RsImage *self, gboolean left)
{
  if (self->slot != NULL)
    {
      RsSession *session = self->set->session;

      if (left)
        {
          rs_ring_reader_close (&self->ring);
          rs_session_free_process (session, self->slot - session->processes);
          self->set->slot_taken[self->slot - session->processes] = FALSE;
        }
      g_hash_table_unref (self->module_ends);
    }
  g_clear_pointer (&self->runtime, rs_runtime_free);
  rs_address_space_free (self->space);
  g_clear_pointer (&self->arguments, g_bytes_unref);
  g_free (self->executable);
  g_free (self);
}

static void
take_command (RsImage *self, const guint8 *record, gsize size)
{
  RsCommandRecord command;

  if (size < sizeof command)
    return;
  memcpy (&command, record, sizeof command);
  if (command.length <= size - sizeof command && self->arguments == NULL)
    self->arguments = g_bytes_new (record + sizeof command, command.length);
}

static void
take_module (RsImage *self, const guint8 *record, gsize size)
{
  g_autofree char *path = NULL;
  RsModuleRecord module;

  if (size < sizeof module)
    return;
  memcpy (&module, record, sizeof module);
  if (module.path_length > size - sizeof module || module.start >= module.end)
    return;

  path = g_strndup ((const char *) record + sizeof module, module.path_length);
  self->generation = MAX (self->generation, module.generation);
  g_hash_table_insert (self->module_ends, GSIZE_TO_POINTER (module.start), GSIZE_TO_POINTER (module.end));
  rs_address_space_map (
      self->space,
      &(RsMapping){ .start = module.start,
                    .end = module.end,
                    .inode = module.inode,
                    .path = (module.flags & RS_MODULE_VDSO) ? "[vdso]" : path,
                    .has_bias = TRUE,
                    .bias = module.bias,
                    .build_id = { module.build_id, MIN (module.build_id_length, RS_MAX_BUILD_ID) } },
      self->generation_start_ns);
  if ((module.flags & RS_MODULE_EXECUTABLE) && self->executable == NULL)
    self->executable = g_steal_pointer (&path);
}

static void
take_unload (RsImage *self, const guint8 *record, gsize size)
{
  RsUnloadRecord unload;
  gpointer end;

  if (size < sizeof unload)
    return;
  memcpy (&unload, record, sizeof unload);
  self->generation = unload.generation;
  self->generation_start_ns = CLAMP (unload.time_ns, self->generation_start_ns, rs_now_ns ());
  self->n_fruitless_reads = 0;
  if (g_hash_table_steal_extended (self->module_ends, GSIZE_TO_POINTER (unload.start), NULL, &end))
    rs_address_space_unmap (self->space, unload.start, GPOINTER_TO_SIZE (end), self->generation_start_ns);
}

void
rs_image_drain (RsImage *self)
{
  RsRecordHeader header;
  const guint8 *record;

  while (self->slot != NULL && (record = rs_ring_reader_next (&self->ring, &header)) != NULL)
    if (header.type == RS_RECORD_COMMAND)
      take_command (self, record, header.size);
    else if (header.type == RS_RECORD_MODULE)
      take_module (self, record, header.size);
    else if (header.type == RS_RECORD_UNLOAD)
      take_unload (self, record, header.size);
}

static gboolean
may_read_maps (const RsImage *self)
{
  return rs_now_ns () - self->maps_read_ns >= self->maps_cost_ns * MAPS_COST_RATIO;
}

static void
read_maps (RsImage *self)
{
  gint64 start_ns = rs_now_ns ();
  gsize length;
  g_autofree char *text = rs_proc_read_file (self->pid, "maps", &length);
  guint32 generation = self->generation;

  /* An unload during the read makes it useless, and then the ring has listed the modules. */
  rs_image_drain (self);
  self->maps_read_ns = rs_now_ns ();
  self->maps_cost_ns = MIN (self->maps_read_ns - start_ns, 5 * RS_NS_PER_MS);
  if (text != NULL && generation == self->generation)
    rs_address_space_parse_maps (self->space, text, length,
                                 self->slot != NULL ? self->generation_start_ns : start_ns);
}

void
rs_image_refresh (RsImage *self)
{
  if (self->slot == NULL && may_read_maps (self))
    read_maps (self);
}

gboolean
rs_image_is_go (RsImage *self)
{
  if (self->is_go < 0 && self->executable != NULL)
    {
      RsModule *module = rs_module_cache_recall (self->set->modules, self->executable, 0);

      if (module != NULL)
        self->is_go = rs_elf_find_section (rs_module_get_elf (module), ".go.buildinfo") != NULL;
    }
  return self->is_go > 0;
}

static guint8
read_elf_class (pid_t pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/exe", pid);
  int fd = rs_open_regular_file (path);
  guint8 class = ELFCLASSNONE;

  if (fd < 0)
    return ELFCLASSNONE;
  if (pread (fd, &class, sizeof class, EI_CLASS) != sizeof class)
    class = ELFCLASSNONE;
  close (fd);
  return class;
}

/* A high address also rules out the moments before the exec of a program that we launch. */
gboolean
rs_image_is_32_bit (RsImage *self, guint64 address)
{
  if (address > G_MAXUINT32 || self->slot != NULL)
    return FALSE;
  if (self->is_32_bit < 0)
    self->is_32_bit = read_elf_class (self->pid) == ELFCLASS32;
  return self->is_32_bit;
}

static const RsWalk *
unwind (RsImage *self, RsUnwindInput *input)
{
  input->stepper = self->runtime != NULL ? self->runtime->stepper : NULL;
  return rs_unwinder_walk (self->set->unwinder, input);
}

const RsWalk *
rs_image_walk (RsImage *self, RsUnwindInput *input)
{
  const RsWalk *walk;

  rs_image_drain (self);
  input->space = self->space;
  input->read_code = rs_proc_read_memory;
  input->code_data = GINT_TO_POINTER (self->pid);
  walk = unwind (self, input);
  if (walk->end == RS_WALK_UNMAPPED && input->time_ns > self->maps_read_ns
      && (self->n_fruitless_reads < FREE_MAPS_READS || may_read_maps (self)))
    {
      read_maps (self);
      walk = unwind (self, input);
      self->n_fruitless_reads = walk->end == RS_WALK_UNMAPPED ? self->n_fruitless_reads + 1 : 0;
    }
  self->set->n_bad_rules += walk->end == RS_WALK_BAD_RULE;
  return walk;
}

const RsWalk *
rs_image_walk_record (RsImage *self, const RsSampleRecord *sample,
                      const guint8 *const areas[RS_MAX_STACK_AREAS], gboolean after_call)
{
  RsStackArea copies[RS_MAX_STACK_AREAS];
  RsUnwindInput input = {
    .time_ns = sample->time_ns,
    .registers.known = RS_ALL_REGISTERS,
    .after_call = after_call,
    .areas = copies,
    .chain = { rs_sample_record_get_chain (sample, areas), sample->chain_size },
  };

  memcpy (input.registers.value, sample->registers, sizeof sample->registers);
  for (guint i = 0; i < RS_MAX_STACK_AREAS; i++)
    if (sample->areas[i].size > 0)
      copies[input.n_areas++] = (RsStackArea){ sample->areas[i].address, areas[i], sample->areas[i].size };
  return rs_image_walk (self, &input);
}

RsSlice
rs_image_copy_chain (RsImage *self, pid_t tid, RsChainThread *thread)
{
  rs_image_drain (self);
  return self->runtime != NULL ? rs_runtime_copy_chain (self->runtime, tid, thread, self->set->chain)
                               : (RsSlice){ 0 };
}

const RsWalk *
rs_image_complete_walk (RsImage *self, pid_t tid, const RsWalk *walk, RsChainThread *thread)
{
  RsImageSet *set = self->set;

  if (self->runtime == NULL || self->runtime->class->copy_walked == NULL)
    return walk;
  set->completed_walk = *walk;
  set->completed_walk.chain =
      self->runtime->class->copy_walked (self->runtime, tid, walk, thread, set->chain);
  return &set->completed_walk;
}

RsWalk
rs_image_add_script_frames (RsImage *self, const RsWalk *walk)
{
  GArray *frames = self->set->script_frames;
  RsWalk mixed = *walk;

  if (self->runtime == NULL)
    return mixed;
  rs_runtime_list_frames (self->runtime, walk, walk->chain, self->set->builder, frames);
  mixed.script_frames = (const RsScriptFrame *) frames->data;
  mixed.n_script_frames = frames->len;
  return mixed;
}
