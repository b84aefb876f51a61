/* A small animation to try Ringside on. Workers trace the tiles of each frame, the main thread filters and
 * packs it, and one frame stalls while another thread saves the scene with its lock held. */
#include <pthread.h>
#include <ringside.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

enum
{
  RUN_MS = 2000,
  N_WORKERS = 2,
  N_TILES = 4,
  SAVE_AFTER_MS = 900,
  SAVE_MS = 250,
};

#define GRAPHICS RINGSIDE_CATEGORY ("Graphics", RINGSIDE_GREEN)
#define STORAGE RINGSIDE_CATEGORY ("Storage", RINGSIDE_BLUE)

static Scene scene;
static pthread_mutex_t scene_lock = PTHREAD_MUTEX_INITIALIZER;
static Image image;

static struct
{
  pthread_mutex_t lock;
  pthread_cond_t changed;
  RingsideTask tasks[N_TILES];
  int n_waiting, n_unfinished;
  bool closed;
} queue = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

/* -1 once the queue is closed. */
static int
take_tile (RingsideTask *out_task)
{
  int tile;

  pthread_mutex_lock (&queue.lock);
  ringside_thread_sleep ();
  while (queue.n_waiting == 0 && !queue.closed)
    pthread_cond_wait (&queue.changed, &queue.lock);
  ringside_thread_wake ();
  tile = queue.closed ? -1 : --queue.n_waiting;
  if (tile >= 0)
    *out_task = queue.tasks[tile];
  pthread_mutex_unlock (&queue.lock);
  return tile;
}

static void
render_tile (int tile)
{
  RINGSIDE_SCOPE_IN (GRAPHICS, "Trace tile");
  long n_rays = scene_trace_rows (&scene, &image, tile * HEIGHT / N_TILES, (tile + 1) * HEIGHT / N_TILES);

  ringside_count (ringside_counter ("Rays", "Graphics", "Rays traced"), (double) n_rays, 1);
}

static void *
run_worker (void *name)
{
  RingsideTask task;

  ringside_thread_register (name);
  for (int tile; (tile = take_tile (&task)) >= 0;)
    {
      RingsideTask outer = ringside_task_begin (task);

      render_tile (tile);
      ringside_task_end (outer);

      pthread_mutex_lock (&queue.lock);
      queue.n_unfinished--;
      pthread_cond_broadcast (&queue.changed);
      pthread_mutex_unlock (&queue.lock);
    }
  return NULL;
}

static void
render_tiles (void)
{
  RINGSIDE_SCOPE_IN (GRAPHICS, "Render");

  pthread_mutex_lock (&queue.lock);
  for (int tile = 0; tile < N_TILES; tile++)
    queue.tasks[tile] = ringside_task_dispatch (RINGSIDE_NAME_IN (GRAPHICS, "Tile"), NULL, 0);
  queue.n_waiting = queue.n_unfinished = N_TILES;
  pthread_cond_broadcast (&queue.changed);
  while (queue.n_unfinished > 0)
    pthread_cond_wait (&queue.changed, &queue.lock);
  pthread_mutex_unlock (&queue.lock);
}

static void
animate (int frame)
{
  RINGSIDE_SCOPE ("Animate");

  pthread_mutex_lock (&scene_lock);
  scene_move (&scene, frame * 0.05F);
  pthread_mutex_unlock (&scene_lock);
}

static size_t
finish_image (void)
{
  RINGSIDE_SCOPE_IN (GRAPHICS, "Finish");

  image_remove_noise (&image);
  return image_pack (&image);
}

static RingsideType
declare_frame_type (void)
{
  static const RingsideField fields[] = {
    { "number", "Frame", RINGSIDE_FORMAT_INTEGER, RINGSIDE_FIELD_SEARCHABLE },
    { "size", "Packed size", RINGSIDE_FORMAT_BYTES },
  };

  return ringside_type (&(RingsideTypeInfo){
      .name = "Frame",
      .fields = fields,
      .n_fields = sizeof fields / sizeof *fields,
      .chart_label = "Frame {marker.data.number}",
      .table_label = "Frame {marker.data.number}, {marker.data.size}",
      .display = RINGSIDE_DISPLAY_CHART | RINGSIDE_DISPLAY_TABLE | RINGSIDE_DISPLAY_OVERVIEW,
  });
}

static void
draw_frame (int frame, RingsideType frame_type)
{
  RingsideMarker marker = { RINGSIDE_NAME_IN (GRAPHICS, "Frame"), frame_type, RINGSIDE_INTERVAL,
                            ringside_now () };
  RingsideTask outer = ringside_source_event_begin (RINGSIDE_NAME ("Frame tick"));
  size_t size;

  animate (frame);
  render_tiles ();
  size = finish_image ();
  ringside_task_end (outer);
  ringside_marker (&marker, (RingsideValue[]){ ringside_integer (frame), ringside_integer ((int64_t) size) },
                   2);
}

/* Stands for a write to a slow disk. */
__attribute__ ((noinline)) static void
write_scene (void)
{
  RINGSIDE_SCOPE_IN (STORAGE, "Write scene");

  usleep (SAVE_MS * 1000);
}

static void *
run_autosave (void *name)
{
  ringside_thread_register (name);
  ringside_thread_sleep ();
  usleep (SAVE_AFTER_MS * 1000);
  ringside_thread_wake ();

  pthread_mutex_lock (&scene_lock);
  write_scene ();
  pthread_mutex_unlock (&scene_lock);
  ringside_mark (RINGSIDE_NAME_IN (STORAGE, "Saved"), "The frame loop had to wait for this");
  return NULL;
}

static pthread_t
start_thread (void *(*run) (void *), const char *name)
{
  pthread_t thread;

  if (pthread_create (&thread, NULL, run, (void *) name) != 0)
    {
      fputs ("Cannot start a thread\n", stderr);
      exit (EXIT_FAILURE);
    }
  return thread;
}

int
main (void)
{
  int64_t end_ns = ringside_now () + RUN_MS * INT64_C (1000000);
  RingsideType frame_type = declare_frame_type ();
  pthread_t threads[N_WORKERS + 1] = {
    start_thread (run_worker, "Tracer 1"),
    start_thread (run_worker, "Tracer 2"),
    start_thread (run_autosave, "Autosave"),
  };
  int n_frames = 0;

  ringside_thread_register ("Frame loop");
  while (ringside_now () < end_ns)
    draw_frame (n_frames++, frame_type);

  pthread_mutex_lock (&queue.lock);
  queue.closed = true;
  pthread_cond_broadcast (&queue.changed);
  pthread_mutex_unlock (&queue.lock);
  for (int i = 0; i < N_WORKERS + 1; i++)
    pthread_join (threads[i], NULL);
  printf ("Drew %d frames\n", n_frames);
  return EXIT_SUCCESS;
}
