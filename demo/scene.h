/* The demo's work: a ray tracer and two image filters. */
#pragma once

#include <stddef.h>

enum
{
  WIDTH = 256,
  HEIGHT = 160,
  N_SPHERES = 12,
};

typedef struct
{
  float x, y, z;
} Vector;

typedef struct
{
  Vector centre;
  float radius, shine;
} Sphere;

typedef struct
{
  Sphere spheres[N_SPHERES];
} Scene;

typedef struct
{
  unsigned char pixels[HEIGHT][WIDTH];
} Image;

void scene_move (Scene *scene, float time);
/* Returns the number of rays. */
long scene_trace_rows (const Scene *scene, Image *image, int first_row, int end_row);

void image_remove_noise (Image *image);
/* Returns the size that an ideal coder of the differences between pixels would reach. */
size_t image_pack (const Image *image);
