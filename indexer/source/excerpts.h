/* Cuts a source file down to the functions that have code. */
#ifndef INDEXER_SOURCE_EXCERPTS_H
#define INDEXER_SOURCE_EXCERPTS_H

#include "indexer/source/landmarks.h"

/*
 * Keeps each function or use of a macro that has a landmark, whole but for its comments, #defines
 * and branches that were not compiled, and the directives of each conditional around what is kept.
 * Of a file that is not C, it keeps the lines that have landmarks. The result is in the version's
 * arena. Any text is taken, and the code of a line with a landmark is never left out.
 */
struct excerpts excerpts_choose(const struct version *version, const struct landmarks *landmarks);

#endif
