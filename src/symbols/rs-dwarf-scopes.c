#include "symbols/rs-dwarf-scopes.h"

#include <dwarf.h>

#include "symbols/rs-demangle.h"
#include "symbols/rs-extents.h"

#define MAX_STEPS 32

/* An entry does not know its parent, so that is found from the top. Both tables go by an entry's address. */
struct RsDwarfScopes
{
  GHashTable *children; /* RsCodeExtents, which start at the children's offsets. */
  GHashTable *names;
};

static void
free_children (gpointer children)
{
  rs_extents_clear (children);
  g_free (children);
}

RsDwarfScopes *
rs_dwarf_scopes_new (void)
{
  RsDwarfScopes *self = g_new (RsDwarfScopes, 1);

  self->children = g_hash_table_new_full (NULL, NULL, NULL, free_children);
  self->names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
rs_dwarf_scopes_free (RsDwarfScopes *self)
{
  g_hash_table_unref (self->children);
  g_hash_table_unref (self->names);
  g_free (self);
}

static const RsCodeExtents *
get_children (RsDwarfScopes *self, Dwarf_Die *parent)
{
  RsCodeExtents *children = g_hash_table_lookup (self->children, parent->addr);
  Dwarf_Die child;

  if (children != NULL)
    return children;
  g_hash_table_insert (self->children, parent->addr, children = g_new0 (RsCodeExtents, 1));
  for (int status = dwarf_child (parent, &child); status == 0; status = dwarf_siblingof (&child, &child))
    rs_extents_add (children, dwarf_dieoffset (&child), 0, 0);
  return children;
}

static gboolean
find_parent (RsDwarfScopes *self, Dwarf_Die *die, Dwarf_Die *out_parent)
{
  Dwarf_Off offset = dwarf_dieoffset (die);
  Dwarf_Die *scope = dwarf_diecu (die, out_parent, NULL, NULL);

  for (guint step = 0; scope != NULL && step < MAX_STEPS; step++)
    {
      const RsCodeExtent *child = rs_extents_find_before (get_children (self, scope), offset);

      if (child == NULL || child->start == offset)
        return child != NULL && step > 0;
      scope = dwarf_offdie (dwarf_cu_getdwarf (die->cu), child->start, scope);
    }
  return FALSE;
}

/* An inlined call refers to a definition, and that to a declaration, which lies within the true scope. */
static Dwarf_Die
find_declaration (Dwarf_Die die)
{
  Dwarf_Attribute attribute;
  Dwarf_Die next;

  for (guint step = 0; step < MAX_STEPS
                       && dwarf_formref_die (dwarf_attr (&die, DW_AT_abstract_origin, &attribute)
                                                 ?: dwarf_attr (&die, DW_AT_specification, &attribute),
                                             &next)
                              != NULL;
       step++)
    die = next;
  return die;
}

const char *
rs_dwarf_get_linkage_name (Dwarf_Die *function)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (function, DW_AT_linkage_name, &attribute)
                               ?: dwarf_attr_integrate (function, DW_AT_MIPS_linkage_name, &attribute));
}

static const char *qualify (RsDwarfScopes *self, Dwarf_Die *die, guint depth);

static char *
make_name (RsDwarfScopes *self, Dwarf_Die *declaration, guint depth)
{
  const char *name = dwarf_diename (declaration), *outer = "";
  int tag = dwarf_tag (declaration);
  Dwarf_Die parent;

  if (tag == DW_TAG_subprogram && rs_dwarf_get_linkage_name (declaration) != NULL)
    return rs_demangle (rs_dwarf_get_linkage_name (declaration));
  if (depth < MAX_STEPS && find_parent (self, declaration, &parent))
    outer = qualify (self, &parent, depth + 1);
  if (tag == DW_TAG_lexical_block)
    return g_strdup (outer);
  /* A type without a name that has code is nearly always a closure. */
  if (name == NULL)
    name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
  return g_strconcat (outer, *outer != '\0' ? "::" : "", name, NULL);
}

static const char *
qualify (RsDwarfScopes *self, Dwarf_Die *die, guint depth)
{
  Dwarf_Die declaration = find_declaration (*die);
  char *name = g_hash_table_lookup (self->names, declaration.addr);

  if (name != NULL)
    return name;
  name = make_name (self, &declaration, depth);
  /* In a forged file, an entry may lie within itself and have got a name meanwhile. */
  if (g_hash_table_contains (self->names, declaration.addr))
    g_free (name);
  else
    g_hash_table_insert (self->names, declaration.addr, name);
  return g_hash_table_lookup (self->names, declaration.addr);
}

const char *
rs_dwarf_scopes_qualify (RsDwarfScopes *self, Dwarf_Die *function)
{
  return qualify (self, function, 0);
}
