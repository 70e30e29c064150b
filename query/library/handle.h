/* What the library's functions share. */
#ifndef QUERY_LIBRARY_HANDLE_H
#define QUERY_LIBRARY_HANDLE_H

#include "query/events/resolved.h"
#include "query/library/probedex.h"
#include "query/target/load_map.h"

struct probedex {
	struct kernel kernel;
	struct indexes indexes;

	/* Calls take turns with them, since the last call's results may be this one's arguments. */
	struct question questions[2];
	struct question *question; /* of the last call */
	bool was_tried, is_open;
	const char *const *warnings;

	struct question lasting; /* holds the load map, once that has been read */
	struct load_map load_map;
	bool has_load_map;
};

/* One call of the library. */
struct call_of_library {
	struct probedex *handle;
	const struct probedex_options *given; /* or NULL */
	bool (*work)(struct call_of_library *call);
	void *place; /* of the caller's pointer to the result, or NULL */
	bool is_live;

	/* For `work`, as it needs them: */
	struct question *question;
	struct probedex_options options;
	const char *text;
	const char *const *texts;
	uint64_t address;
	uint32_t flags;

	const void *result;
	bool returned, ok; /* of `work` */
};

/* Ends the last call's results, and does the work. */
enum probedex_status library_call(struct call_of_library *call);

/* Fails, for a program that was built with a later header. */
bool lacks_option(struct error *error);

/* Ends a vector of pointers with NULL, and gives it as a list. */
#define list_of(arena, vec)                 \
	__extension__({                     \
		vec_push(arena, vec, NULL); \
		(vec)->at;                  \
	})

const struct probedex_position *export_position(struct arena *arena,
						const struct position *position);

/* `resolved` is NULL if the site has no value; then the caller says why. */
struct probedex_value *export_value(struct question *question, const char *name, const char *type,
				    const struct resolved *resolved);

#endif
