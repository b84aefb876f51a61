/* A pull reader for as much of Python's marshal format as statistics need. The first fault sticks, and from
 * then on every value is 0 or empty. */
#pragma once

#include "formats/io/rs-json.h"
#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

typedef struct
{
  RsCursor cursor;
  GArray *marked; /* The offsets of the values that later ones may refer to. */
  gsize frontier; /* The values before it have been marked. */
  gboolean is_python_2;
  gboolean is_malformed;
} RsMarshal;

void rs_marshal_init (RsMarshal *self, const char *data, gsize size);
void rs_marshal_clear (RsMarshal *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsMarshal, rs_marshal_clear)

static inline gboolean
rs_marshal_failed (const RsMarshal *self)
{
  return self->is_malformed || self->cursor.failed;
}

/* A value may be a reference to an earlier one, which is then read again in its place. */
typedef struct
{
  char type;
  gsize offset; /* The same for all references to one value. */
  gsize resume; /* Or 0. */
} RsMarshalValue;

/* The number by which references name the next value, or RS_NONE if none can. */
guint32 rs_marshal_peek_number (const RsMarshal *self, gboolean *out_is_reference);
void rs_marshal_skip_reference (RsMarshal *self);

RsMarshalValue rs_marshal_begin (RsMarshal *self);
/* After its items have been read. */
void rs_marshal_end (RsMarshal *self, RsMarshalValue value);

gboolean rs_marshal_is_tuple (RsMarshalValue value);
/* Each of these follows rs_marshal_begin (), and fails if @value is of another type. */
void rs_marshal_enter_tuple (RsMarshal *self, RsMarshalValue value, guint n_items);
void rs_marshal_enter_dict (RsMarshal *self, RsMarshalValue value);
double rs_marshal_get_number (RsMarshal *self, RsMarshalValue value);

/* Whether a key and its value follow. */
gboolean rs_marshal_next_entry (RsMarshal *self);
double rs_marshal_read_number (RsMarshal *self);
/* `python -m profile` puts the program's code in place of one name, and that reads as "<code>". */
RsText rs_marshal_read_text (RsMarshal *self);

G_END_DECLS
