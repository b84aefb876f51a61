#include "scene.h"

#include <math.h>
#include <stdlib.h>

enum
{
  MAX_BOUNCES = 4
};

typedef struct
{
  const Scene *scene;
  long n_rays;
} Tracer;

static const Vector to_light = { -0.48F, 0.8F, -0.36F };

static Vector
add_scaled (Vector a, Vector b, float scale)
{
  return (Vector){ a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale };
}

static float
dot (Vector a, Vector b)
{
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

static Vector
normalize (Vector v)
{
  return add_scaled ((Vector){ 0 }, v, 1 / sqrtf (dot (v, v)));
}

void
scene_move (Scene *scene, float time)
{
  scene->spheres[0] = (Sphere){ { 0, -101, 5 }, 100, 0.3F };
  for (int i = 1; i < N_SPHERES; i++)
    {
      float angle = time + (float) i * 2 * (float) M_PI / (N_SPHERES - 1);

      scene->spheres[i] =
          (Sphere){ { 2.5F * cosf (angle), 0.6F * sinf (3 * angle), 5 + 2 * sinf (angle) }, 0.7F, 0.6F };
    }
}

static float
intersect (const Sphere *sphere, Vector origin, Vector direction)
{
  Vector offset = add_scaled (sphere->centre, origin, -1);
  float along = dot (offset, direction);
  float inside = sphere->radius * sphere->radius - dot (offset, offset) + along * along;

  return inside > 0 && along - sqrtf (inside) > 1e-3F ? along - sqrtf (inside) : INFINITY;
}

static const Sphere *
find_nearest (Tracer *tracer, Vector origin, Vector direction, float *out_distance)
{
  const Sphere *nearest = NULL;

  tracer->n_rays++;
  *out_distance = INFINITY;
  for (const Sphere *sphere = tracer->scene->spheres; sphere < tracer->scene->spheres + N_SPHERES; sphere++)
    {
      float distance = intersect (sphere, origin, direction);

      if (distance < *out_distance)
        {
          *out_distance = distance;
          nearest = sphere;
        }
    }
  return nearest;
}

static float
shade (Tracer *tracer, Vector point, Vector normal, Vector reflected)
{
  float distance;

  if (find_nearest (tracer, point, to_light, &distance) != NULL)
    return 0.05F;
  return 0.7F * fmaxf (dot (normal, to_light), 0) + powf (fmaxf (dot (reflected, to_light), 0), 30);
}

static float
trace_ray (Tracer *tracer, Vector origin, Vector direction, int n_bounces)
{
  float distance;
  const Sphere *sphere = find_nearest (tracer, origin, direction, &distance);
  Vector point, normal, reflected;

  if (sphere == NULL || n_bounces == MAX_BOUNCES)
    return 0.3F + 0.3F * direction.y;
  point = add_scaled (origin, direction, distance);
  normal = normalize (add_scaled (point, sphere->centre, -1));
  reflected = add_scaled (direction, normal, -2 * dot (direction, normal));
  return shade (tracer, point, normal, reflected)
         + sphere->shine * trace_ray (tracer, point, reflected, n_bounces + 1);
}

long
scene_trace_rows (const Scene *scene, Image *image, int first_row, int end_row)
{
  Tracer tracer = { scene };

  for (int y = first_row; y < end_row; y++)
    for (int x = 0; x < WIDTH; x++)
      {
        Vector direction =
            normalize ((Vector){ (float) x - WIDTH / 2.0F, HEIGHT / 2.0F - (float) y, HEIGHT });

        image->pixels[y][x] =
            (unsigned char) (255 * fminf (trace_ray (&tracer, (Vector){ 0 }, direction, 0), 1));
      }
  return tracer.n_rays;
}

/* Not qsort, whose insides have no names unless libc's debug symbols are installed. */
static void
sort_pixels (unsigned char *pixels, int n_pixels)
{
  for (int i = 1; i < n_pixels; i++)
    for (int j = i; j > 0 && pixels[j - 1] > pixels[j]; j--)
      {
        unsigned char brighter = pixels[j - 1];

        pixels[j - 1] = pixels[j];
        pixels[j] = brighter;
      }
}

static unsigned char
find_median (const Image *image, int x, int y)
{
  unsigned char near[9];

  for (int i = 0; i < 9; i++)
    near[i] = image->pixels[y + i / 3 - 1][x + i % 3 - 1];
  sort_pixels (near, 9);
  return near[4];
}

void
image_remove_noise (Image *image)
{
  for (int y = 1; y < HEIGHT - 1; y++)
    for (int x = 1; x < WIDTH - 1; x++)
      image->pixels[y][x] = find_median (image, x, y);
}

size_t
image_pack (const Image *image)
{
  int counts[256] = { 0 }, n_seen = 256;
  double n_bits = 0;

  for (int y = 0; y < HEIGHT; y++)
    for (int x = 1; x < WIDTH; x++)
      {
        unsigned char difference = image->pixels[y][x] - image->pixels[y][x - 1];

        n_bits -= log2 ((double) ++counts[difference] / n_seen++);
      }
  return (size_t) (n_bits / 8);
}
