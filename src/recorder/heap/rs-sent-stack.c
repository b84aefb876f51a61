#include "recorder/heap/rs-sent-stack.h"

#include "recorder/heap/rs-python-frames.h"
#include "recorder/protocol/rs-events.h"

#include <sys/param.h>

/* Frames of either kind, innermost first. */
typedef struct
{
  RsWord *end;
  size_t length, n_words; /* In each. */
} List;

#define LIST(end, length) ((List){ (RsWord *) (end), length, sizeof *(end) / sizeof (RsWord) })

/* How many of the outermost frames are the same. */
static inline size_t
count_shared (List sent, List listed)
{
  size_t limit = MIN (sent.length, listed.length) * sent.n_words, n_equal = 0;

  while (n_equal < limit && *(sent.end - 1 - n_equal) == *(listed.end - 1 - n_equal))
    n_equal++;
  return n_equal / sent.n_words;
}

static inline bool
send_changes (RsHeapEventKind kind, List sent, List listed, size_t n_shared)
{
  size_t n_words = listed.length * listed.n_words, n_changed = n_words - n_shared * listed.n_words;
  RsWord *from = listed.end - n_words, *to = sent.end - n_words;

  if (n_changed == 0 && listed.length == sent.length)
    return true;
  if (!ringside_heap_send_ (kind, n_shared, &(struct iovec){ from, n_changed * sizeof *from }, 1, false))
    return false;
  for (size_t i = 0; i < n_changed; i++)
    to[i] = from[i];
  return true;
}

static bool
send_frames (RsSentStack *self, const RsHeapView *view, const RsFrameRecord *frame)
{
  size_t length = rs_return_chain_list (view, frame, self->listed.frames);
  List sent = LIST (self->frames + RS_MAX_HEAP_FRAMES, self->n_frames),
       listed = LIST (self->listed.frames + length, length);

  if (length == 0 || !send_changes (RS_HEAP_FRAMES, sent, listed, count_shared (sent, listed)))
    return false;
  self->n_frames = length;
  return true;
}

static bool
send_code (RsSentStack *self, const RsHeapView *view, const RsHeapScriptFrame *frame)
{
  uint64_t fingerprint = rs_fingerprint_add (
      rs_fingerprint_add (rs_fingerprint_add (1, view->serial), frame->code_address), frame->code_version);
  uint64_t *known = &self->codes[fingerprint >> (64 - RS_SENT_CODE_BITS)];

  if (frame->code_address == 0 || *known == fingerprint)
    return true;
  if (!rs_python_frames_send_code (view->recipe, frame->code_address))
    return false;
  *known = fingerprint;
  return true;
}

static bool
send_script_frames (RsSentStack *self, const RsHeapView *view, uint64_t *out_probe)
{
  RsHeapScriptFrame *frames = self->listed.script_frames;
  size_t length = 0, n_shared;
  List sent = LIST (self->script_frames + RS_MAX_HEAP_FRAMES, self->n_script_frames);

  if (view->recipe != NULL && !rs_python_frames_list (view->recipe, frames, &length, out_probe))
    return false;
  n_shared = count_shared (sent, LIST (frames + length, length));
  for (size_t i = 0; i < length - n_shared; i++)
    if (!send_code (self, view, &frames[i]))
      return false;
  if (!send_changes (RS_HEAP_SCRIPT_FRAMES, sent, LIST (frames + length, length), n_shared))
    return false;
  self->n_script_frames = length;
  return true;
}

bool
rs_sent_stack_define_site (RsSentStack *self, const RsHeapView *view, const RsFrameRecord *frame,
                           uint32_t site)
{
  uint64_t probe = 0;

  if (self->epoch != rs_fingerprint_begin (view))
    {
      if (!ringside_heap_send_ (RS_HEAP_SCRIPT_FRAMES, 0, NULL, 0, false))
        return false;
      self->n_frames = self->n_script_frames = 0;
      self->epoch = rs_fingerprint_begin (view);
    }
  return send_frames (self, view, frame) && send_script_frames (self, view, &probe)
         && ringside_heap_send_ (RS_HEAP_LISTED_SITE, site, &(struct iovec){ &probe, sizeof probe }, 1,
                                 false);
}
