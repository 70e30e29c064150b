/* The one thing that the query tool reads from an ELF file. */
#ifndef QUERY_DISCOVERY_IMAGE_H
#define QUERY_DISCOVERY_IMAGE_H

#include "schema/base/bytes.h"

/* Nothing if the file cannot be read, is not plain ELF, or has no build id; `error` then says
 * which. */
struct bytes image_build_id(const char *path, struct arena *arena, struct error *error);

#endif
