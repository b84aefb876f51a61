/* Copies the frames of an interpreter in which a function's name lies many pointers away from its frame.
 *
 * A site is a place in a script. Each language lists its frames, which share sites, and then describes each
 * site by code that simply follows pointers with rs_site_copier_peek (). That gives zeros for memory which
 * has not been fetched yet, so the code is run again until it lacks nothing. All sites advance together, and
 * a round takes one system call.
 *
 * Like a chain (rs-chain-copy.h), the copy is complete in itself, no pointer can cause a fault, and nothing
 * is locked or allocated. */
#pragma once

#include "recorder/protocol/rs-chain-copy.h"

/* ---- The copy: this header, the sites, the frames from the innermost on, and the bytes of the spans ---- */

typedef struct
{
  RsChainHeader chain; /* Without frames. */
  uint32_t n_sites, n_frames;
} RsSiteHeader;

typedef enum
{
  RS_SITE_UNREADABLE,
  RS_SITE_HIDDEN,
  RS_SITE_BOTTOM, /* Its callers run on another native stack. */
  RS_SITE_FUNCTION,
  RS_SITE_TOP_LEVEL,
  RS_SITE_BUILTIN,
} RsSiteKind;

/* Frames with the same key are at the same site. Each language gives the words their meaning. */
typedef struct
{
  uint64_t code, position, context;
} RsSiteKey;

typedef struct
{
  RsSiteKey key;
  RsChainSpan name, scope, file;
  uint64_t symbol;  /* In place of the name, where that never changes. */
  uint64_t routine; /* The address of a built-in function's code. */
  uint32_t line, first_line;
  uint8_t kind;
  uint8_t is_static; /* It belongs to its scope, not to the instances of that. */
  uint8_t is_described;
} RsSite;

typedef struct
{
  uint16_t site;
  uint16_t is_entry; /* Native code called it, through a new call of the interpreter's loop. */
} RsSiteFrame;

/* ---- Copying ---- */

/* Some of the process's memory. It is short or empty if that could not be read, or has not been yet. */
typedef struct
{
  uint64_t address;
  const uint8_t *bytes;
  size_t size;
} RsFetched;

/* 0 if the field lies outside. */
static inline uint64_t
rs_fetched_get_field (RsFetched self, uint64_t offset, size_t width)
{
  uint64_t value = 0;

  if (offset <= self.size && width <= self.size - offset)
    __builtin_memcpy (&value, self.bytes + offset, width);
  return value;
}

static inline uint64_t
rs_fetched_get_word (RsFetched self, uint64_t offset)
{
  return rs_fetched_get_field (self, offset, sizeof (uint64_t));
}

static inline uint32_t
rs_fetched_get_int (RsFetched self, uint64_t offset)
{
  return rs_fetched_get_field (self, offset, sizeof (uint32_t));
}

/* The way in which a list of frames goes on through memory. */
typedef enum
{
  RS_TOWARDS_LOWER,
  RS_TOWARDS_HIGHER,
} RsDirection;

enum
{
  RS_SITE_MAX_FRAME_SIZE = 128,
  RS_SITE_MAX_TEXT_SIZE = 4096,
};

/* Only the header is the language's to write. */
typedef struct
{
  RsSiteHeader *header;
  RsChainThread *thread;

  uint32_t max_sites, n_fetches;
  RsSite *sites;
  RsSiteFrame *frames;
  uint16_t *site_table;
  struct RsFetch *fetch_table;
  struct RsSiteScratch *scratch;
  uint8_t *arena;
  size_t arena_size, arena_used, arena_filled;
  unsigned n_batched;
  bool has_missed, is_full;
} RsSiteCopier;

/* @thread and @to are as for rs_chain_copy (). */
void rs_site_copier_init (RsSiteCopier *self, RsChainThread *thread, void *to);
/* Returns what rs_chain_copy () does. */
size_t rs_site_copier_finish (RsSiteCopier *self);

/* These read at once. */
RsFetched rs_site_copier_read (RsSiteCopier *self, uint64_t address, size_t size);
uint64_t rs_site_copier_read_word (RsSiteCopier *self, uint64_t address);
/* Also reads ahead. The result lasts until the next call for that direction. */
RsFetched rs_site_copier_read_frame (RsSiteCopier *self, uint64_t address, size_t size,
                                     RsDirection direction);

typedef bool (*RsIsStateFunc) (RsSiteCopier *self, uint64_t word, const void *recipe);

/* The value of the thread-local variable that @is_state accepted when it was first found; or 0. */
uint64_t rs_site_copier_find_state (RsSiteCopier *self, RsThreadLocal variable, RsIsStateFunc is_state,
                                    const void *recipe);

/* From the innermost on. NULL if no more fit. */
RsSite *rs_site_copier_add_frame (RsSiteCopier *self, RsSiteKey key, bool is_entry);

/* Fills in @site, of which only the key is set. */
typedef void (*RsDescribeSiteFunc) (RsSiteCopier *self, RsSite *site, const void *recipe);

/* One round. True if it fetched something, and another must follow. */
bool rs_site_copier_describe (RsSiteCopier *self, RsDescribeSiteFunc describe, const void *recipe);

/* The first page is never read, so an offset from a pointer that is still 0 does no harm. */
RsFetched rs_site_copier_peek (RsSiteCopier *self, uint64_t address, size_t size);
uint64_t rs_site_copier_peek_word (RsSiteCopier *self, uint64_t address);
/* All of a text, or nothing. It need not be fetched if it lies in @object. */
RsChainSpan rs_site_copier_peek_text (RsSiteCopier *self, RsFetched object, uint64_t address,
                                      uint64_t length);
