/* The attributes of a DWARF entry, with those that it inherits from its declaration or abstract origin. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

G_BEGIN_DECLS

/* 0 if it is absent. */
static inline Dwarf_Word
rs_die_get_number (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;

  dwarf_formudata (dwarf_attr_integrate (die, name, &attribute), &value);
  return value;
}

G_END_DECLS
