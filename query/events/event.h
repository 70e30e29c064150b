/* An event: a name, its fields, and a probe at each of its sites. It is plain data. */
#ifndef QUERY_EVENTS_EVENT_H
#define QUERY_EVENTS_EVENT_H

#include "query/events/resolved.h"
#include "query/kprobe/anchors.h"
#include "query/show/traced_argument.h"
#include "query/sites/position.h"

#define DEFAULT_GROUP "probe"
#define UNSURE_FIELD "unsure"

/* The kernel wants the same names and formats at all the sites of an added event. */
struct field {
	const char *name;
	struct format format;
	const char *c_type; /* or "" */
	const struct argument *argument;
	uint32_t size;
	bool unnamed; /* the kernel gives it this name by itself */
};

struct probe {
	struct site site;
	struct place place; /* only its text, as a name for messages, unless it is a kprobe */
	VEC(const struct resolved *) values; /* for each field; NULL where the site has none */
	struct position unindexed;	     /* what kallsyms says, if the site has no module */
};

struct event {
	const char *group, *name;
	const char *point, *arguments;	 /* as the user would write them */
	const struct expression *filter; /* of its definition, or NULL */
	bool of_glob;			 /* which has an event for each function */
	bool on_return;
	enum event_role role;
	VEC(struct field) fields;
	VEC(struct probe) probes;
	bool has_gaps;	 /* so it has a field that says which are missing */
	bool has_unsure; /* so it ends with a field that says which hits may be another line's */
};

typedef VEC(struct event) event_vec;

struct position probe_position(struct question *question, const struct probe *probe);

/* One for each of the fields of an event that is traced. */
traced_argument_vec probe_arguments(struct arena *arena, const struct event *event,
				    const struct probe *probe);

/* The line that adds a probe of an event that is not traced. */
struct kprobe_line event_line(struct arena *arena, const struct event *event,
			      const struct probe *probe);
const char *event_line_text(struct arena *arena, const struct event *event,
			    const struct probe *probe);

#endif
