/* Runs a view's query off the main thread, one job at a time. Of the jobs that arrive meanwhile only the
 * last is run, so a dragged range gives results as fast as they can be had and never builds a queue. The
 * document is busy until the last one is done. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

/* A job is the caller's struct: it holds references to its inputs, and receives the results. */
typedef struct
{
  void (*run) (gpointer job);                   /* On another thread. */
  void (*finish) (gpointer view, gpointer job); /* On the main thread; it takes the job. */
  GDestroyNotify free;
} RsJobFuncs;

typedef struct RsWorker RsWorker;

/* Free it when @view is disposed; no job finishes after that. */
RsWorker *rs_worker_new (gpointer view, const RsJobFuncs *funcs);
void rs_worker_free (RsWorker *self);
/* Takes @job. */
void rs_worker_submit (RsWorker *self, gpointer job);

static inline void
rs_cancel_and_clear (GCancellable **cancellable)
{
  g_cancellable_cancel (*cancellable);
  g_clear_object (cancellable);
}

G_END_DECLS
