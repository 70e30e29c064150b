/*
 * Accessors are inline functions in one release and macros in the next, and their bodies hold
 * checks that no probe could run. So each has formulas in plain C here, and an index gets one only
 * if the compiler proves that it gives what this kernel's accessor gives, with the same type.
 */
#ifndef INDEXER_MACROS_ACCESSORS_H
#define INDEXER_MACROS_ACCESSORS_H

#include "schema/macro.h"

/* The guesses, as macros. Several may have one name. */
macro_vec accessor_guesses(struct arena *arena);

/* C that is true if the guess is right. */
const char *accessor_claim(const struct macro *guess, struct arena *arena);

#endif
