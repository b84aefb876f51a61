/* Ringside's tracer for language runtimes: script functions and their values. docs/tracing.md is the guide.
 *
 * Every function may be called from any thread, and does nothing unless calls are traced. */
#ifndef RINGSIDE_RUNTIME_H
#define RINGSIDE_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

#pragma GCC visibility push(default)

/* Of one call, one collection, and one text in code units. What is left out is shown as an ellipsis. */
#define RINGSIDE_MAX_ARGUMENTS 16
#define RINGSIDE_MAX_ITEMS 16
#define RINGSIDE_MAX_TEXT 256

  typedef enum
  {
    RINGSIDE_UTF8,
    RINGSIDE_LATIN1,
    RINGSIDE_UTF16, /* In the machine's byte order. */
  } RingsideEncoding;

  /* All zeros is the empty text. */
  typedef struct
  {
    const void *units;
    size_t length;
    RingsideEncoding encoding;
  } RingsideText;

  typedef enum
  {
    RINGSIDE_TIER_LABEL, /* No function, but a part of the runtime such as "Garbage collection". */
    RINGSIDE_TIER_INTERPRETER,
    RINGSIDE_TIER_BASELINE,
    RINGSIDE_TIER_OPTIMISED,
    RINGSIDE_TIER_WASM,
    RINGSIDE_TIER_BUILTIN,
  } RingsideTier;

  /* Valid for the life of the process. 0 is one that is not traced. */
  typedef uint32_t RingsideFunction;

  /* Whether the process is recorded with --trace-calls. */
  bool ringside_traces_calls (void);

  /* Call it once for each function and tier, and keep the result. Lines and columns count from 1; 0 is
   * unknown. */
  RingsideFunction ringside_function (RingsideText name, RingsideText url, uint32_t line, uint32_t column,
                                      RingsideTier tier);
  void ringside_function_enter (RingsideFunction function);
  /* Also ends the calls within it that were not left. */
  void ringside_function_leave (RingsideFunction function);

  /* For an error in the runtime's own tracing: records @reason and ends tracing. The program runs on. */
  void ringside_stop_tracing (const char *reason);

  /* ---- Values ---- */

  typedef enum
  {
    RINGSIDE_SUMMARY_NULL,
    RINGSIDE_SUMMARY_UNDEFINED,
    RINGSIDE_SUMMARY_BOOL,        /* integer */
    RINGSIDE_SUMMARY_INTEGER,     /* integer */
    RINGSIDE_SUMMARY_DOUBLE,      /* real */
    RINGSIDE_SUMMARY_STRING,      /* text */
    RINGSIDE_SUMMARY_SYMBOL,      /* text */
    RINGSIDE_SUMMARY_BIG_INTEGER, /* text, in decimal */
    RINGSIDE_SUMMARY_FUNCTION,    /* text: its name */
    RINGSIDE_SUMMARY_ERROR,       /* text: its class and message */
    RINGSIDE_SUMMARY_HOST,        /* host and describe */
    RINGSIDE_SUMMARY_ARRAY,       /* text (its class, or empty), length, and the first n_items items */
    RINGSIDE_SUMMARY_SET,         /* The same. */
    RINGSIDE_SUMMARY_MAP,         /* The same, with a key and a value for each item. */
    RINGSIDE_SUMMARY_OBJECT,      /* shape, and an item for each of its first n_items keys */
  } RingsideSummaryKind;

  /* What objects of one kind share. */
  typedef struct
  {
    RingsideText class_name;
    const RingsideText *keys;
    size_t n_keys;
  } RingsideShape;

  /* Of a collection within a collection, only the class and the length are kept. */
  typedef struct RingsideSummary
  {
    RingsideSummaryKind kind;
    int64_t integer;
    double real;
    RingsideText text;
    uint64_t length;
    const struct RingsideSummary *items;
    size_t n_items;
    const RingsideShape *shape;
    const void *host;
    /* Writes UTF-8 and returns its size, as snprintf does. */
    size_t (*describe) (const void *host, char *buffer, size_t size);
  } RingsideSummary;

  typedef struct
  {
    RingsideText name;
    RingsideSummary value;
  } RingsideArgument;

  /* Whether --args asks for them. Test it before making summaries. */
  bool ringside_function_wants_values (RingsideFunction function);
  /* Gives values to the innermost call, if it is of @function: its arguments after entering, and its result,
   * named "return", before leaving. Nothing that they point to is kept. */
  void ringside_function_values (RingsideFunction function, const RingsideArgument *values, size_t n_values);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
