#include "formats/io/rs-unpacking.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "formats/io/rs-file-bytes.h"

#define HUGE_PAGE ((gsize) 2 << 20)
#define STEP_SIZE ((gsize) 1 << 20)
/* How far the thread runs ahead of the parser. */
#define LEAD_SIZE ((gsize) 8 << 20)
/* The parser looks no further than this beyond a gate. */
#define LOOK_AHEAD 256

struct RsUnpacking
{
  RsUnpacker *unpacker;
  RsInput packed;
  GBytes *owner;
  gsize max_size;
  gsize n_unpacked;

  GThread *thread;
  char *mapping;
  gsize mapping_size;
  char *text; /* Within the mapping, at the start of a huge page. */
  double share;

  GMutex lock; /* For the rest. */
  GCond changed;
  gsize size, gate, first_newline, packed_offset;
  gsize wanted; /* The furthest offset that the parser has asked for. */
  gboolean has_ended, should_stop;
  GError *error;
};

RsUnpacking *
rs_unpacking_new (RsUnpacker *unpacker, const RsInput *packed, GBytes *owner, gsize max_size)
{
  RsUnpacking *self = g_new (RsUnpacking, 1);

  *self = (RsUnpacking){ unpacker, *packed, g_bytes_ref (owner), max_size, .first_newline = G_MAXSIZE };
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  return self;
}

void
rs_unpacking_free (RsUnpacking *self)
{
  if (self->thread != NULL)
    {
      g_mutex_lock (&self->lock);
      self->should_stop = TRUE;
      g_cond_broadcast (&self->changed);
      g_mutex_unlock (&self->lock);
      g_thread_join (self->thread);
    }
  if (self->mapping != NULL)
    munmap (self->mapping, self->mapping_size);
  self->unpacker->free (self->unpacker);
  g_bytes_unref (self->owner);
  g_clear_error (&self->error);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_free (self);
}

gssize
rs_unpacking_read (gpointer data, char *buffer, gsize size, GError **error)
{
  RsUnpacking *self = data;
  RsUnpacker *unpacker = self->unpacker;
  gssize n_read;

  if (!rs_input_poll (&self->packed, unpacker->offset, error)
      || (n_read = unpacker->read (unpacker, buffer, size, error)) < 0)
    return -1;
  self->n_unpacked += n_read;
  if (self->n_unpacked
      <= MIN (self->max_size, MAX (RS_UNPACKING_FREE_SIZE, unpacker->offset * RS_UNPACKING_MAX_RATIO)))
    return rs_file_bytes_check_size (self->n_unpacked, error) ? n_read : -1;
  g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
               _ ("It unpacks to more than %d times its size, as no profile does. If you trust it, unpack it "
                  "first"),
               RS_UNPACKING_MAX_RATIO);
  return -1;
}

/* A gate is a bracket that follows a key, as in `data":[`. A quote after a letter can only close a string, so
 * whatever came before, a parser that gets this far either fails or enters the bracket, and there it polls.
 * Returns the last one from @from to @to, or 0. */
static gsize
find_gate (const char *text, gsize from, gsize to)
{
  for (const char *quote; to > from && (quote = memrchr (text + from, '"', to - from)) != NULL;
       to = quote - text)
    {
      const char *value = quote + 2 + (quote[2] == ' ');

      if (quote > text && g_ascii_isalpha (quote[-1]) && quote[1] == ':' && (*value == '[' || *value == '{'))
        return value - text;
    }
  return 0;
}

/* Tells the parser of @added more bytes. FALSE if no more are wanted. */
static gboolean
publish (RsUnpacking *self, gsize added)
{
  gsize size = self->size + added;
  gsize gate = find_gate (self->text, MAX (self->size, LOOK_AHEAD) - LOOK_AHEAD, size - LOOK_AHEAD);
  const char *newline =
      self->first_newline == G_MAXSIZE ? memchr (self->text + self->size, '\n', added) : NULL;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->size = size;
  self->gate = MAX (self->gate, gate);
  self->packed_offset = self->unpacker->offset;
  if (newline != NULL)
    self->first_newline = newline - self->text;
  g_cond_broadcast (&self->changed);
  while (!self->should_stop && self->gate > self->wanted && self->gate - self->wanted > LEAD_SIZE)
    g_cond_wait (&self->changed, &self->lock);
  return !self->should_stop;
}

static gpointer
unpack_rest (gpointer data)
{
  RsUnpacking *self = data;
  GError *error = NULL;
  gssize n_read = (gssize) self->n_unpacked;

  while (n_read > 0 && publish (self, n_read))
    n_read = rs_unpacking_read (self, self->text + self->size, STEP_SIZE, &error);
  g_mutex_lock (&self->lock);
  self->text[self->size] = '\0';
  self->error = error;
  self->has_ended = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
  return NULL;
}

/* The text must not move, so this takes addresses for the most that it may become. Under a limit on
 * addresses, the profile needs them more. */
static gboolean
reserve (RsUnpacking *self, gsize capacity)
{
  struct rlimit addresses, data;
  char *mapping;

  if (getrlimit (RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY
      || getrlimit (RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY)
    return FALSE;
  self->mapping_size = capacity + 2 * HUGE_PAGE;
  mapping = mmap (NULL, self->mapping_size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return FALSE;
  madvise (mapping, self->mapping_size, MADV_HUGEPAGE);
  self->mapping = mapping;
  self->text = mapping + -(guintptr) mapping % HUGE_PAGE;
  return TRUE;
}

gboolean
rs_unpacking_start (RsUnpacking *self, const char *head, gsize head_size, RsInput *input)
{
  gsize capacity = MIN (self->max_size, RS_FILE_BYTES_MAX_SIZE) + STEP_SIZE;

  if (!reserve (self, capacity))
    return FALSE;
  memcpy (self->text, head, head_size);
  self->packed.options.progress = NULL;
  self->thread = g_thread_try_new ("unpack", unpack_rest, self, NULL);
  if (self->thread != NULL)
    *input = (RsInput){ self->text, capacity, .options = input->options,
                        .progress_from = self->packed.progress_from, .unpacking = self };
  return self->thread != NULL;
}

gboolean
rs_unpacking_await (RsUnpacking *self, RsInput *input, gsize offset, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->wanted = MAX (self->wanted, offset);
  g_cond_broadcast (&self->changed);
  while (!self->has_ended && self->gate <= offset)
    g_cond_wait (&self->changed, &self->lock);
  if (self->error != NULL)
    {
      g_propagate_error (error, g_error_copy (self->error));
      return FALSE;
    }
  input->ready = self->has_ended ? self->size : self->gate;
  if (self->has_ended)
    input->size = self->size;
  return TRUE;
}

double
rs_unpacking_get_share (RsUnpacking *self, gsize offset)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  double unpacked = self->has_ended ? 1 : MIN ((double) self->packed_offset / (double) self->packed.size, 1);

  return self->share = MAX (self->share, unpacked * (double) offset / (double) self->size);
}

void
rs_unpacking_discard (RsUnpacking *self, gsize from, gsize to)
{
  g_mutex_lock (&self->lock);
  /* An error counts the lines before it. */
  to = MIN (to, self->first_newline);
  g_mutex_unlock (&self->lock);
  from += -from % HUGE_PAGE;
  to -= to % HUGE_PAGE;
  if (from < to)
    madvise (self->text + from, to - from, MADV_DONTNEED);
}
