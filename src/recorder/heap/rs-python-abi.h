/* What is used of CPython 3.9 and later, without its headers. Each is NULL in a program that has no
 * interpreter when it starts. */
#pragma once

#include <stddef.h>

/* PyMemAllocatorEx */
typedef struct
{
  void *context;
  void *(*malloc) (void *context, size_t size);
  void *(*calloc) (void *context, size_t n, size_t size);
  void *(*realloc) (void *context, void *address, size_t size);
  void (*free) (void *context, void *address);
} RsPythonAllocator;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
#define RS_FROM_PYTHON extern __attribute__ ((weak, visibility ("default")))
RS_FROM_PYTHON void PyMem_GetAllocator (int domain, RsPythonAllocator *out_allocator);
RS_FROM_PYTHON void PyMem_SetAllocator (int domain, RsPythonAllocator *allocator);
RS_FROM_PYTHON int Py_IsInitialized (void);
RS_FROM_PYTHON void *PyGILState_GetThisThreadState (void);
RS_FROM_PYTHON void *PyThreadState_GetUnchecked (void); /* From 3.13 on. */
RS_FROM_PYTHON void *_PyThreadState_UncheckedGet (void);
RS_FROM_PYTHON const void *const PyCode_Type[], *const PyType_Type[], *const _PyRuntime[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
