/* Built into a small library with something for each of our ELF, DWARF and unwind table readers. */
int imported (const char *text, char *buffer);

typedef enum
{
  SMALL,
  LARGE,
} Size;

typedef struct
{
  long first, second;
} Pair;

static inline __attribute__ ((always_inline)) int
inlined (const char *text, char *buffer)
{
  return imported (text, buffer) + 1;
}

double
dynamic_frame (Size size, Pair pair, const char *text, double ratio)
{
  char buffer[pair.first + size];

  return pair.second == 0 ? ratio : inlined (text, buffer);
}

int
realigned_frame (int size)
{
  _Alignas(64) char aligned[64];
  char buffer[size];

  imported ("", aligned);
  return inlined (aligned, buffer);
}
