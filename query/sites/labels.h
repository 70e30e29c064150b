/* The sites of FUNC:LABEL, which are those of the first line with code after the label. */
#ifndef QUERY_SITES_LABELS_H
#define QUERY_SITES_LABELS_H

#include "query/sites/lines.h"

/* Adds at least one site, or fails. They are not yet checked or merged. */
bool label_sites(struct question *question, const struct named_function *function, const char *name,
		 site_vec *sites);

#endif
