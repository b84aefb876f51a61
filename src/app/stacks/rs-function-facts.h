/* What the details pane says about a node, a function or the whole range. It is gathered on a worker. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

typedef enum
{
  RS_FACT_HEADING,
  RS_FACT_STATE,
  RS_FACT_CATEGORY,
  RS_FACT_SUBCATEGORY,
  RS_FACT_LIBRARY,
  RS_FACT_FUNCTION, /* A caller or a callee. */
  RS_FACT_FRAME,    /* Of the node's stack. */
} RsFactKind;

typedef struct
{
  RsFactKind kind;
  const char *text; /* Static, or the profile's. */
  guint32 key;      /* A state, category, library or function. */
  RsCategoryIndex category;
  guint32 depth; /* Of a frame's node. */
  double weight;
  double estimated; /* The part of the weight whose stacks are estimated. */
  double whole;     /* What the weight is a share of. */
} RsFact;

typedef struct
{
  /* The question. */
  RsBasis basis;
  RsFuncIndex func; /* Or RS_NONE for the whole range. */
  GArray *path;     /* For a node; else NULL. */
  gboolean inverted;

  RsStackRow entry;
  RsCallDistribution calls; /* Of the function, wherever it is called from. */
  GArray *facts;            /* RsFact */
} RsFunctionFacts;

/* Asks about the selection of @document, which must have a tree. */
RsFunctionFacts *rs_function_facts_new (RsDocument *document);
void rs_function_facts_gather (RsFunctionFacts *self);
void rs_function_facts_free (RsFunctionFacts *self);

G_END_DECLS
