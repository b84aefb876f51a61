/* The copier, on a made-up interpreter in this process. */
#include <sys/mman.h>
#include <unistd.h>

#include "collector/runtimes/core/rs-chain-reader.h"

#define PAGE 4096
#define OWNER 77

typedef struct
{
  guint64 length;
  char text[1000];
} Name;

typedef struct
{
  const Name *name;
} Code;

typedef struct Frame
{
  struct Frame *caller;
  const Code *code;
  guint64 position;
} Frame;

typedef struct State
{
  struct State *next;
  guint64 owner;
  Frame *top;
} State;

typedef struct
{
  gpointer first_interpreter, next_interpreter;
  State *first_state;
  State states[10];
  Frame frames[2000];
  Code codes[2];
  Name names[2];
  RsChainRecipe recipe;
  RsChainThread thread;
  guint8 *room;
} World;

static void
world_set_up (World *self, gconstpointer unused)
{
  self->first_interpreter = self;
  self->first_state = self->states;
  for (guint i = 1; i < G_N_ELEMENTS (self->states); i++)
    self->states[i - 1].next = &self->states[i];
  self->states[9] = (State){ NULL, OWNER, self->frames };
  for (guint i = 0; i < G_N_ELEMENTS (self->frames); i++)
    self->frames[i] =
        (Frame){ i + 1 < G_N_ELEMENTS (self->frames) ? &self->frames[i + 1] : NULL, &self->codes[i % 2], i };
  for (guint i = 0; i < 2; i++)
    {
      self->codes[i].name = &self->names[i];
      self->names[i].length = i == 0 ? 3 : 900;
      memset (self->names[i].text, 'a' + i, self->names[i].length);
    }
  self->recipe = (RsChainRecipe){
    .interpreters_address = (guintptr) &self->first_interpreter,
    .next_interpreter = offsetof (World, next_interpreter),
    .first_state = offsetof (World, first_state),
    .next_state = offsetof (State, next),
    .owner = offsetof (State, owner),
    .top = { 0, 1, { offsetof (State, top) } },
    .bottom = RS_CHAIN_ABSENT,
    .frame_size = sizeof (Frame),
    .caller = offsetof (Frame, caller),
    .code = offsetof (Frame, code),
    .position = offsetof (Frame, position),
    .variant = RS_CHAIN_ABSENT,
    .kind = RS_CHAIN_ABSENT,
    .first_codeless_kind = 1,
    .code_size = sizeof (Code),
    .n_parts = 1,
    .parts = { { 0, 0, RS_CHAIN_ABSENT, .width = 1, .header_size = 8, .usual_size = 64 } },
  };
  self->thread = (RsChainThread){ getpid (), OWNER, OWNER };
}

static void
world_tear_down (World *self, gconstpointer unused)
{
  g_free (self->room);
}

/* The room is allocated to the byte, for AddressSanitizer to watch. */
static RsChainReader
copy (World *self)
{
  gsize room, size;

  do
    {
      room = rs_chain_get_room (&self->thread);
      self->room = g_realloc (self->room, room);
      size = rs_chain_copy (&self->recipe, &self->thread, self->room);
      g_assert_cmpuint (size, <=, room);
      g_assert_cmpuint (size % 8, ==, 0);
    }
  while (rs_chain_get_room (&self->thread) > room);
  return rs_chain_reader_open ((RsSlice){ self->room, size });
}

static RsSlice
get_name (const RsChainReader *chain, guint frame)
{
  RsSlice name = rs_chain_reader_get_code (chain, rs_chain_reader_get_frame (chain, frame).code).parts[0];

  return rs_slice_cut (name, 8, rs_slice_get_field (name, 0, 8));
}

static void
test_whole (World *self, gconstpointer unused)
{
  RsChainReader chain = copy (self);

  g_assert_cmpuint (chain.header.n_frames, ==, G_N_ELEMENTS (self->frames));
  g_assert_false (chain.header.is_cut);
  for (guint i = 0; i < chain.header.n_frames; i++)
    {
      RsSlice name = get_name (&chain, i);

      g_assert_cmpuint (rs_chain_reader_get_frame (&chain, i).position, ==, i);
      g_assert_cmpmem (name.data, name.size, self->names[i % 2].text, self->names[i % 2].length);
    }
}

static void
test_too_long (World *self, gconstpointer unused)
{
  g_autofree Frame *frames = g_new0 (Frame, RS_CHAIN_MAX_FRAMES + 1);
  RsChainReader chain;

  for (guint i = 0; i < RS_CHAIN_MAX_FRAMES; i++)
    frames[i] = (Frame){ &frames[i + 1], self->codes };
  self->states[9].top = frames;
  chain = copy (self);
  g_assert_cmpuint (chain.header.n_frames, ==, RS_CHAIN_MAX_FRAMES);
  g_assert_true (chain.header.is_cut);
  g_assert_cmpuint (get_name (&chain, 0).size, ==, 3);
}

static void
test_new_state (World *self, gconstpointer unused)
{
  copy (self);
  self->states[9].top = NULL;
  g_assert_cmpuint (copy (self).header.n_frames, ==, 0);
  self->states[0].owner = OWNER;
  self->states[0].top = &self->frames[G_N_ELEMENTS (self->frames) - 5];
  g_assert_cmpuint (copy (self).header.n_frames, ==, 5);
}

static void
test_newer_interpreter (World *self, gconstpointer unused)
{
  g_autofree World *newer = g_new0 (World, 1);
  State state = { NULL, OWNER, &self->frames[G_N_ELEMENTS (self->frames) - 5] };

  copy (self);
  newer->next_interpreter = self;
  newer->first_state = &state;
  self->first_interpreter = newer;
  g_assert_cmpuint (copy (self).header.n_frames, ==, 5);
  state.top = NULL;
  g_assert_cmpuint (copy (self).header.n_frames, ==, G_N_ELEMENTS (self->frames));
}

static void
test_unreadable (World *self, gconstpointer unused)
{
  guint8 *pages = mmap (NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  RsChainReader chain;

  g_assert_no_errno (mprotect (pages + PAGE, PAGE, PROT_NONE));
  self->codes[0].name = memcpy (pages + PAGE - 16, &self->names[0], 16);
  self->frames[1].code = (const Code *) (pages + PAGE);
  self->frames[3].caller = NULL;
  chain = copy (self);

  g_assert_cmpuint (chain.header.n_frames, ==, 4);
  g_assert_cmpmem (get_name (&chain, 0).data, get_name (&chain, 0).size, "aaa", 3);
  g_assert_cmpuint (get_name (&chain, 1).size, ==, 0);
  g_assert_cmpuint (get_name (&chain, 3).size, ==, 900);

  self->frames[3].caller = (Frame *) (pages + PAGE - 8);
  g_assert_cmpuint (copy (self).header.n_frames, ==, 0);
  munmap (pages, 2 * PAGE);
}

static void
test_cycles (World *self, gconstpointer unused)
{
  self->frames[70].caller = &self->frames[5];
  g_assert_cmpuint (copy (self).header.n_frames, ==, 0);
  self->frames[70].caller = NULL;

  self->states[3].next = self->states;
  self->thread = (RsChainThread){ getpid (), OWNER, OWNER };
  g_assert_cmpuint (copy (self).header.n_frames, ==, 0);
}

static void
test_damaged_recipes (World *self, gconstpointer unused)
{
  const RsChainRecipe recipe = self->recipe;

  self->frames[20].caller = NULL;
  for (guint round = 0; round < 2000; round++)
    {
      self->recipe = recipe;
      for (guint i = 0; i <= round % 8; i++)
        ((guint8 *) &self->recipe)[g_test_rand_int_range (0, sizeof recipe)] = g_test_rand_int ();
      self->thread.room = 0;
      copy (self);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/chain/whole", World, NULL, world_set_up, test_whole, world_tear_down);
  g_test_add ("/chain/too-long", World, NULL, world_set_up, test_too_long, world_tear_down);
  g_test_add ("/chain/new-state", World, NULL, world_set_up, test_new_state, world_tear_down);
  g_test_add ("/chain/newer-interpreter", World, NULL, world_set_up, test_newer_interpreter, world_tear_down);
  g_test_add ("/chain/unreadable", World, NULL, world_set_up, test_unreadable, world_tear_down);
  g_test_add ("/chain/cycles", World, NULL, world_set_up, test_cycles, world_tear_down);
  g_test_add ("/chain/damaged-recipes", World, NULL, world_set_up, test_damaged_recipes, world_tear_down);
  return g_test_run ();
}
