/* The one thing that the query tool reads from an ELF file. */
#ifndef QUERY_DISCOVERY_IMAGE_H
#define QUERY_DISCOVERY_IMAGE_H

#include "schema/base/bytes.h"

/* Gives nothing, with the reason, if the file is unreadable, no plain ELF, or has no build id. */
struct bytes image_build_id(const char *path, struct arena *arena, struct error *error);

#endif
