#include "collector/options/rs-value-spec.h"

#include <dwarf.h>

#include "collector/arch/rs-call-sites.h"
#include "symbols/rs-die.h"
#include "symbols/rs-dwarf.h"

#define N_GUESSED_ARGUMENTS 4
#define WORD sizeof (guint64)
#define MAX_REGISTER_STRUCT 16
#define MAX_STACK_WORDS 64
#define MAX_TYPE_DEPTH 16

/* Hands out places as the calling convention does. */
typedef struct
{
  guint n_integers;
  guint n_floats;
  guint n_stack_words;
} Places;

static guint
take_place (Places *places, gboolean is_float)
{
  if (is_float && places->n_floats < RS_ARGUMENT_IN_STACK - RS_ARGUMENT_IN_FLOAT)
    return RS_ARGUMENT_IN_FLOAT + places->n_floats++;
  if (!is_float && places->n_integers < RS_ARGUMENT_IN_FLOAT)
    return RS_ARGUMENT_IN_INTEGER + places->n_integers++;
  return RS_ARGUMENT_IN_STACK + places->n_stack_words++;
}

static void
value_spec_clear (RsValueSpec *spec)
{
  g_free (spec->name);
  g_clear_pointer (&spec->enumerators, g_hash_table_unref);
}

/* Takes @spec. */
static void
add_argument (RsSignature *self, Places *places, RsValueSpec spec, guint position)
{
  spec.source = take_place (places, spec.type == RS_TYPE_FLOAT);
  if (spec.name == NULL)
    spec.name = g_strdup_printf ("arg%u", position + 1);
  if (self->n_arguments < RS_MAX_ARGUMENTS && places->n_stack_words <= MAX_STACK_WORDS)
    self->arguments[self->n_arguments++] = spec;
  else
    value_spec_clear (&spec);
}

static void
set_result (RsSignature *self, RsValueSpec spec)
{
  self->result = spec;
  self->result.name = g_strdup ("return");
  self->result.source = spec.type == RS_TYPE_FLOAT ? RS_ARGUMENT_IN_FLOAT : RS_ARGUMENT_IN_INTEGER;
}

void
rs_signature_free (RsSignature *self)
{
  for (guint i = 0; i < self->n_arguments; i++)
    value_spec_clear (&self->arguments[i]);
  value_spec_clear (&self->result);
  g_free (self);
}

static RsValueSource
get_source (const RsValueSpec *spec)
{
  if (spec->type == RS_TYPE_UNKNOWN)
    return (RsValueSource){ spec->source, RS_COPY_WHILE_TEXT };
  return (RsValueSource){ spec->source, spec->type >= RS_TYPE_STRING ? RS_COPY_ALWAYS : RS_COPY_NEVER };
}

void
rs_signature_fill_site (const RsSignature *self, RsCallSite *site)
{
  site->n_arguments = self->n_arguments;
  for (guint i = 0; i < self->n_arguments; i++)
    site->arguments[i] = get_source (&self->arguments[i]);
  site->has_result = self->result.name != NULL;
  site->result = get_source (&self->result);
}

/* ---- Formats ---- */

static gboolean
parse_letter (const char *text, RsValueSpec *out_spec)
{
  static const char letters[] = "ilzubfdps";
  static const RsValueSpec specs[] = {
    { .type = RS_TYPE_SIGNED, 4 },   { .type = RS_TYPE_SIGNED, 8 },  { .type = RS_TYPE_UNSIGNED, 8 },
    { .type = RS_TYPE_UNSIGNED, 4 }, { .type = RS_TYPE_BOOL, 1 },    { .type = RS_TYPE_FLOAT, 4 },
    { .type = RS_TYPE_FLOAT, 8 },    { .type = RS_TYPE_POINTER, 8 }, { .type = RS_TYPE_STRING, 8 },
  };
  const char *letter = strlen (text) == 1 ? strchr (letters, text[0]) : NULL;

  if (letter != NULL)
    *out_spec = specs[letter - letters];
  return letter != NULL;
}

static gboolean
parse_arguments (RsSignature *self, const char *list)
{
  g_auto (GStrv) items = g_strsplit (list, ",", -1);
  Places places = { 0 };

  for (guint i = 0; items[i] != NULL; i++)
    {
      char *item = g_strstrip (items[i]);
      char *colon = strchr (item, ':');
      RsValueSpec spec;

      if (g_str_equal (item, "_"))
        take_place (&places, FALSE);
      else if (!parse_letter (colon != NULL ? colon + 1 : item, &spec))
        return FALSE;
      else
        {
          spec.name = colon != NULL && colon > item ? g_strndup (item, colon - item) : NULL;
          add_argument (self, &places, spec, i);
        }
    }
  return TRUE;
}

RsSignature *
rs_signature_parse (const char *format)
{
  g_autoptr (RsSignature) self = g_new0 (RsSignature, 1);
  const char *end = format[0] == '(' ? strchr (format, ')') : NULL;
  g_autofree char *list = end != NULL ? g_strndup (format + 1, end - format - 1) : NULL;
  RsValueSpec result;

  if (list == NULL || !parse_arguments (self, list))
    return NULL;
  if (end[1] == '=' && parse_letter (end + 2, &result))
    set_result (self, result);
  else if (end[1] != '\0')
    return NULL;
  return g_steal_pointer (&self);
}

gsize
rs_signature_find_format (const char *option)
{
  const char *open = strrchr (option, '(');
  const char *close = open != NULL ? strchr (open, ')') : NULL;

  /* Names have brackets too: "(anonymous namespace)::run", "Less::operator()". */
  if (close == NULL || (close[1] != '\0' && close[1] != '=') || g_str_has_suffix (option, "operator()"))
    return strlen (option);
  return open - option;
}

/* ---- DWARF ---- */

static gboolean
follow (Dwarf_Die *die, guint name, Dwarf_Die *out_target)
{
  Dwarf_Attribute attribute;

  return dwarf_formref_die (dwarf_attr_integrate (die, name, &attribute), out_target) != NULL;
}

/* FALSE for void. */
static gboolean
get_type (Dwarf_Die *die, Dwarf_Die *out_type)
{
  return follow (die, DW_AT_type, out_type) && dwarf_peel_type (out_type, out_type) == 0;
}

static RsValueType
classify_pointer (Dwarf_Die *pointer)
{
  Dwarf_Die target, bare;

  if (dwarf_tag (pointer) != DW_TAG_pointer_type || !get_type (pointer, &bare)
      || dwarf_tag (&bare) != DW_TAG_base_type || dwarf_bytesize (&bare) != 1
      || rs_die_get_number (&bare, DW_AT_encoding) == DW_ATE_boolean)
    return RS_TYPE_POINTER;
  /* Other pointers to bytes often lead to binary data, or to a buffer that is yet to be filled. */
  return follow (pointer, DW_AT_type, &target) && dwarf_tag (&target) == DW_TAG_const_type
                 && g_strcmp0 (dwarf_diename (&bare), "char") == 0
             ? RS_TYPE_STRING
             : RS_TYPE_BUFFER;
}

static GHashTable *
list_enumerators (Dwarf_Die *type, guint size)
{
  GHashTable *names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  Dwarf_Die child;

  for (int done = dwarf_child (type, &child); done == 0; done = dwarf_siblingof (&child, &child))
    if (dwarf_tag (&child) == DW_TAG_enumerator)
      g_hash_table_insert (
          names,
          GSIZE_TO_POINTER (rs_die_get_number (&child, DW_AT_const_value) & G_MAXUINT64 >> (64 - 8 * size)),
          g_strdup (dwarf_diename (&child)));
  return names;
}

static RsValueType
classify_encoding (Dwarf_Word encoding)
{
  if (encoding == DW_ATE_float)
    return RS_TYPE_FLOAT;
  if (encoding == DW_ATE_boolean)
    return RS_TYPE_BOOL;
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? RS_TYPE_SIGNED : RS_TYPE_UNSIGNED;
}

/* FALSE for what does not travel in one register. */
static gboolean
describe_scalar (Dwarf_Die *type, RsValueSpec *out_spec)
{
  int tag = dwarf_tag (type), size = dwarf_bytesize (type);
  Dwarf_Die base = *type;

  if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
    {
      *out_spec = (RsValueSpec){ .type = classify_pointer (type), .size = WORD };
      return TRUE;
    }
  if ((tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type) || size < 1 || size > (int) WORD
      || rs_die_get_number (type, DW_AT_encoding) == DW_ATE_complex_float)
    return FALSE;
  if (tag == DW_TAG_enumeration_type)
    get_type (type, &base);
  *out_spec =
      (RsValueSpec){ .type = classify_encoding (rs_die_get_number (&base, DW_AT_encoding)),
                     .size = size,
                     .enumerators = tag == DW_TAG_enumeration_type ? list_enumerators (type, size) : NULL };
  return TRUE;
}

/* Whether @type is plain data of integers and pointers alone, and so travels in integer registers if small.
 * With a method or a base, a C++ class may go by a hidden pointer, and DWARF need not say. */
static gboolean
is_plain_integers (Dwarf_Die *type, guint depth)
{
  int tag = dwarf_tag (type);
  Dwarf_Die child, inner;

  if (tag == DW_TAG_base_type)
    return rs_die_get_number (type, DW_AT_encoding) != DW_ATE_float
           && rs_die_get_number (type, DW_AT_encoding) != DW_ATE_complex_float
           && dwarf_bytesize (type) <= (int) WORD;
  if (tag == DW_TAG_pointer_type || tag == DW_TAG_enumeration_type)
    return TRUE;
  if (depth == MAX_TYPE_DEPTH)
    return FALSE;
  if (tag == DW_TAG_array_type)
    return !dwarf_hasattr (type, DW_AT_GNU_vector) && get_type (type, &inner)
           && is_plain_integers (&inner, depth + 1);
  if ((tag != DW_TAG_structure_type && tag != DW_TAG_union_type) || dwarf_child (type, &child) != 0)
    return FALSE;
  do
    if (dwarf_tag (&child) != DW_TAG_member || !get_type (&child, &inner)
        || !is_plain_integers (&inner, depth + 1))
      return FALSE;
  while (dwarf_siblingof (&child, &child) == 0);
  return TRUE;
}

/* A structure is not recorded, but takes places. FALSE if it is unknown which. */
static gboolean
skip_aggregate (Places *places, Dwarf_Die *type)
{
  int size = dwarf_bytesize (type);
  guint n_words = (size + WORD - 1) / WORD;

  if (size <= 0 || n_words > MAX_STACK_WORDS || !is_plain_integers (type, 0))
    return FALSE;
  if (size <= MAX_REGISTER_STRUCT && places->n_integers + n_words <= RS_ARGUMENT_IN_FLOAT)
    places->n_integers += n_words;
  else if (size > MAX_REGISTER_STRUCT && rs_calling_convention.passes_large_by_pointer)
    take_place (places, FALSE);
  else
    {
      places->n_stack_words += n_words;
      if (!rs_calling_convention.fills_spare_registers)
        places->n_integers = RS_ARGUMENT_IN_FLOAT;
    }
  return TRUE;
}

/* FALSE if it is unknown whether a hidden pointer to the result comes before the arguments. */
static gboolean
read_result (RsSignature *self, Places *places, Dwarf_Die *function)
{
  RsValueSpec spec;
  Dwarf_Die type;

  if (!get_type (function, &type))
    return TRUE;
  if (describe_scalar (&type, &spec))
    set_result (self, spec);
  else if (!rs_calling_convention.has_result_argument)
    return TRUE;
  else if (dwarf_tag (&type) != DW_TAG_base_type && dwarf_bytesize (&type) > MAX_REGISTER_STRUCT)
    take_place (places, FALSE);
  else
    return dwarf_tag (&type) == DW_TAG_base_type || is_plain_integers (&type, 0);
  return TRUE;
}

/* It stops at the first argument whose place is in doubt: better no value than a wrong one. */
static void
read_signature (RsSignature *self, Dwarf_Die *function)
{
  Places places = { 0 };
  Dwarf_Die parameter, type;
  Dwarf_Attribute name;
  guint position = 0;

  if (!read_result (self, &places, function))
    return;
  for (int done = dwarf_child (function, &parameter); done == 0;
       done = dwarf_siblingof (&parameter, &parameter))
    {
      RsValueSpec spec;

      if (dwarf_tag (&parameter) != DW_TAG_formal_parameter)
        continue;
      if (!get_type (&parameter, &type))
        return;
      if (describe_scalar (&type, &spec))
        {
          spec.name = g_strdup (dwarf_formstring (dwarf_attr_integrate (&parameter, DW_AT_name, &name)));
          add_argument (self, &places, spec, position);
        }
      else if (!skip_aggregate (&places, &type))
        return;
      position++;
    }
}

static gboolean
has_types (Dwarf_Die *function)
{
  Dwarf_Die unit;

  return dwarf_diecu (function, &unit, NULL, NULL) != NULL && dwarf_srclang (&unit) != DW_LANG_Mips_Assembler;
}

static RsSignature *
read_or_guess (RsModule *module, guint64 address)
{
  RsDwarf *dwarf = module != NULL ? rs_module_get_dwarf (module) : NULL;
  RsSignature *self = g_new0 (RsSignature, 1);
  RsValueSpec unknown = { .type = RS_TYPE_UNKNOWN, .size = WORD };
  Places places = { 0 };
  Dwarf_Die function;

  if (dwarf != NULL && rs_dwarf_find_function (dwarf, address, &function) && has_types (&function))
    {
      if (rs_die_get_number (&function, DW_AT_calling_convention) != DW_CC_nocall)
        read_signature (self, &function);
      return self;
    }
  for (guint i = 0; i < N_GUESSED_ARGUMENTS; i++)
    add_argument (self, &places, unknown, i);
  set_result (self, unknown);
  return self;
}

/* ---- Standard functions ---- */

/* Those that programs call most. Most are written in assembly, so that even libc's DWARF lacks their types,
 * and a guess would show leftovers in the registers that they do not take. */
static const struct
{
  const char *name, *format;
} standard_functions[] = {
  { "memcpy", "(dest:p,src:p,n:z)=p" },
  { "memmove", "(dest:p,src:p,n:z)=p" },
  { "memset", "(s:p,c:i,n:z)=p" },
  { "memcmp", "(s1:p,s2:p,n:z)=i" },
  { "memchr", "(s:p,c:i,n:z)=p" },
  { "strlen", "(s:s)=z" },
  { "strcmp", "(s1:s,s2:s)=i" },
  { "strncmp", "(s1:s,s2:s,n:z)=i" },
  { "strcpy", "(dest:p,src:s)=p" },
  { "strchr", "(s:s,c:i)=s" },
  { "strrchr", "(s:s,c:i)=s" },
  { "malloc", "(size:z)=p" },
  { "calloc", "(n:z,size:z)=p" },
  { "realloc", "(ptr:p,size:z)=p" },
  { "free", "(ptr:p)" },
  { "operator new", "(size:z)=p" },
  { "operator new[]", "(size:z)=p" },
  { "operator delete", "(ptr:p)" },
  { "operator delete[]", "(ptr:p)" },
  { "pthread_mutex_lock", "(mutex:p)=i" },
  { "pthread_mutex_unlock", "(mutex:p)=i" },
  { "pthread_rwlock_rdlock", "(rwlock:p)=i" },
  { "pthread_rwlock_wrlock", "(rwlock:p)=i" },
  { "pthread_rwlock_unlock", "(rwlock:p)=i" },
};

RsSignature *
rs_signature_find (RsModule *module, guint64 address, const char *import)
{
  for (gsize i = 0; import != NULL && i < G_N_ELEMENTS (standard_functions); i++)
    if (g_str_equal (import, standard_functions[i].name))
      return rs_signature_parse (standard_functions[i].format);
  return read_or_guess (module, address);
}
