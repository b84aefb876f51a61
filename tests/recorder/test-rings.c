/* Seeded property tests of the rings: what is written is read, in order, or counted as lost. */
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/protocol/rs-ring.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSession, rs_session_destroy)

enum
{
  N_THREADS = 3,
  N_RECORDS = 20000,
};

typedef struct
{
  RsSession *session;
  RsRingWriter writer;
  RsRingReader reader;
  guint32 n_written, n_read;
} Ring;

static RsSession *
create_session (void)
{
  RsSession *session = rs_session_create ("", 0);

  g_assert_nonnull (session);
  return session;
}

static Ring
open_ring (RsSession *session)
{
  RsThreadSlot *slot = rs_session_claim_thread (session);
  Ring ring = { session };

  rs_ring_writer_init (&ring.writer, session, &slot->samples);
  rs_ring_reader_init (&ring.reader, session, &slot->samples);
  return ring;
}

static guint
count_blocks (RsSession *session)
{
  guint n = 0;

  for (guint i = 0; i < RS_N_BLOCKS; i++)
    n += session->block_owners[i] != 0;
  return n;
}

/* Mostly small, and now and then larger than a small block. */
static guint32
choose_size (guint32 number)
{
  guint32 hash = number * 2654435761U >> 8;

  return 16 + 8 * (hash % 97 == 0 ? hash % 40000 : hash % 30);
}

/* The record's type is its number, and so is its last word. */
static gboolean
write_record (Ring *ring, guint32 size)
{
  RsRecordHeader *record = rs_ring_writer_reserve (&ring->writer, size);

  if (record == NULL)
    return FALSE;
  *record = (RsRecordHeader){ size, ring->n_written };
  ((RsWord *) record)[size / 8 - 1] = ring->n_written++;
  rs_ring_writer_commit (&ring->writer, size);
  return TRUE;
}

static gboolean
read_record (Ring *ring)
{
  RsRecordHeader header;
  const RsWord *record = rs_ring_reader_next (&ring->reader, &header);

  g_assert_false (ring->reader.broken);
  if (record == NULL)
    return FALSE;
  g_assert_cmpuint (header.type, ==, ring->n_read);
  g_assert_cmpuint (record[header.size / 8 - 1], ==, ring->n_read++);
  return TRUE;
}

static void
test_wrap (void)
{
  g_autoptr (RsSession) session = create_session ();
  Ring rings[] = { open_ring (session), open_ring (session), open_ring (session) };

  for (int step = 0; step < 3000; step++)
    {
      Ring *ring = &rings[g_test_rand_int_range (0, G_N_ELEMENTS (rings))];

      for (int n = g_test_rand_int_range (0, 40); n > 0; n--)
        g_assert_true (write_record (ring, choose_size (g_test_rand_int ())));
      for (int n = g_test_rand_int_range (0, 45); n > 0 && read_record (ring); n--)
        ;
    }
  for (Ring *ring = rings; ring < rings + G_N_ELEMENTS (rings); ring++)
    {
      g_assert_true (write_record (ring, RS_MAX_STACK_BYTES + sizeof (RsSampleRecord)));
      while (read_record (ring))
        ;
      g_assert_cmpuint (ring->n_read, ==, ring->n_written);
    }
  g_assert_cmpuint (count_blocks (session), ==, G_N_ELEMENTS (rings));
}

static void
test_full (void)
{
  g_autoptr (RsSession) session = create_session ();
  Ring ring = open_ring (session);
  guint32 size = 8 * g_test_rand_int_range (1 << 16, 1 << 20);
  g_autofree void *record = g_malloc0 (size);

  for (int round = 0; round < 2; round++)
    {
      guint32 n_before = ring.n_written;

      while (write_record (&ring, size))
        ;
      g_assert_cmpuint (ring.n_written - n_before, >=, 15);
      g_assert_false (rs_ring_writer_append (&ring.writer, record, size));
      g_assert_cmpuint (ring.writer.ring->lost, ==, round + 1);
      g_assert_true (write_record (&ring, 16));
      while (read_record (&ring))
        ;
      g_assert_cmpuint (ring.n_read, ==, ring.n_written);
    }
  g_assert_false (write_record (&ring, 2 * RS_MAX_STACK_BYTES));
}

/* A ring that is under way goes on in its block, and then in the smaller pool. */
static void
test_smaller_pool (void)
{
  g_autoptr (RsSession) session = create_session ();
  Ring ring = open_ring (session);
  pid_t writer = fork ();
  int status;

  if (writer == 0)
    {
      for (gsize size = rs_session_size (); size > 0; size /= 8)
        {
          rs_session_choose_pool (session, size, &session->processes[0]);
          g_assert_cmpuint (rs_session_get_pool_size (), <=, MAX (size, 1 << 20));
          for (int i = 0; i < 100; i++)
            g_assert_true (write_record (&ring, 1000));
        }
      _exit ((int) ring.n_written / 100);
    }
  waitpid (writer, &status, 0);
  g_assert_true (WIFEXITED (status));
  while (read_record (&ring))
    ;
  g_assert_cmpuint (ring.n_read, ==, 100L * WEXITSTATUS (status));
}

static void
test_block_numbers (void)
{
  G_GNUC_UNUSED g_autoptr (RsSession) session = create_session ();
  guint32 capacity;

  g_assert_null (rs_session_get_block (0, &capacity));
  g_assert_nonnull (rs_session_get_block (RS_N_BLOCKS, &capacity));
  g_assert_null (rs_session_get_block (RS_N_BLOCKS + 1, &capacity));
}

static void
test_killed_writer (void)
{
  g_autoptr (RsSession) session = create_session ();

  for (int round = 0; round < 20; round++)
    {
      Ring ring = open_ring (session);
      guint32 n_whole = g_test_rand_int_range (1, 2000), last_size = choose_size (g_test_rand_int ());
      pid_t writer = fork ();

      if (writer == 0)
        {
          while (ring.n_written < n_whole)
            write_record (&ring, choose_size (ring.n_written));
          memset (rs_ring_writer_reserve (&ring.writer, last_size), 0xff, last_size / 2);
          raise (SIGKILL);
        }
      waitpid (writer, NULL, 0);
      while (read_record (&ring))
        ;
      g_assert_cmpuint (ring.n_read, ==, n_whole);
      rs_ring_reader_close (&ring.reader);
      g_assert_cmpuint (count_blocks (session), ==, 0);
    }
}

static void
scribble (Ring *ring, GPtrArray *blocks)
{
  RsBlock *block = blocks->pdata[g_test_rand_int_range (0, blocks->len)];
  guint32 value = g_test_rand_bit () ? (guint32) g_test_rand_int ()
                                     : (guint32) g_test_rand_int_range (0, RS_N_BLOCKS + 2);

  switch (g_test_rand_int_range (0, 5))
    {
    case 0:
      block->used = value & (g_test_rand_bit () ? ~7U : ~0U);
      break;
    case 1:
      block->next = g_test_rand_bit () ? value : ring->writer.ring->first_block;
      break;
    case 2:
      ring->writer.ring->first_block = value;
      break;
    default:
      ((RsRecordHeader *) block->data)->size = value;
    }
}

static void
test_scribbled (void)
{
  g_autoptr (RsSession) session = create_session ();
  guint n_broken = 0;

  for (int round = 0; round < 300; round++)
    {
      g_autoptr (GPtrArray) blocks = g_ptr_array_new ();
      Ring ring = open_ring (session);
      const guint8 *record, *areas[RS_MAX_STACK_AREAS];
      RsSampleRecord sample;
      RsRecordHeader header;
      gsize n_bytes = 0;

      for (int i = 0; i < 300; i++)
        {
          write_record (&ring, choose_size (g_test_rand_int ()));
          g_ptr_array_add (blocks, ring.writer.block);
        }
      scribble (&ring, blocks);
      while ((record = rs_ring_reader_next (&ring.reader, &header)) != NULL)
        {
          g_assert_true (record >= ring.reader.block->data
                         && record + header.size <= ring.reader.block->data + ring.reader.capacity);
          g_assert_cmpuint (n_bytes += header.size, <, rs_session_size ());
          if (rs_sample_record_parse (record, header.size, &sample, areas))
            g_assert_true (rs_sample_record_get_chain (&sample, areas) + sample.chain_size
                           <= record + header.size);
        }
      n_broken += ring.reader.broken;
      rs_ring_reader_close (&ring.reader);
      g_assert_cmpuint (count_blocks (session), ==, 0);
    }
  g_assert_cmpuint (n_broken, >, 100);
}

static void *
write_all (void *data)
{
  Ring *ring = data;

  while (ring->n_written < N_RECORDS)
    if (!write_record (ring, choose_size (ring->n_written)))
      g_usleep (100);
  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (RsSession) session = create_session ();
  pthread_t writers[N_THREADS];
  Ring rings[N_THREADS];
  guint32 doorbell = 0;

  for (int i = 0; i < N_THREADS; i++)
    {
      rings[i] = open_ring (session);
      g_assert_cmpint (pthread_create (&writers[i], NULL, write_all, &rings[i]), ==, 0);
    }
  for (int n_read = 0; n_read < N_THREADS * N_RECORDS; doorbell = rs_session_wait (session, doorbell, 100000))
    for (int i = 0; i < N_THREADS; i++)
      while (read_record (&rings[i]))
        n_read++;
  for (int i = 0; i < N_THREADS; i++)
    {
      pthread_join (writers[i], NULL);
      g_assert_cmpuint (rings[i].n_read, ==, N_RECORDS);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/rings/wrap", test_wrap);
  g_test_add_func ("/rings/full", test_full);
  g_test_add_func ("/rings/smaller-pool", test_smaller_pool);
  g_test_add_func ("/rings/block-numbers", test_block_numbers);
  g_test_add_func ("/rings/killed-writer", test_killed_writer);
  g_test_add_func ("/rings/scribbled", test_scribbled);
  g_test_add_func ("/rings/threads", test_threads);
  return g_test_run ();
}
