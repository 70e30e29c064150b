/* The functions whose returns --why probes. */
#ifndef QUERY_EXPLAIN_RETURNS_H
#define QUERY_EXPLAIN_RETURNS_H

#include "query/events/event.h"
#include "query/explain/results.h"
#include "query/target/kernel.h"

/* Makes a return probe for the function that has a position. False if that takes none. */
bool return_probe_of(struct question *question, const struct position *function,
		     struct probe *probe);

typedef VEC(struct position) position_vec;

/*
 * Each hit of the events has the values `result` and `stack`. With ATTACH_MANY_RETURNS it also has
 * `function`, and `previous`, which is where the task's return before this one went.
 */
struct probed_returns {
	string_vec symbols; /* sorted */
	u64_vec addresses;  /* in the running kernel, of those that one link probes */
	string_vec caught;  /* the notrace functions whose returns have debug registers */
	bool holds_modules; /* the link has some of modules, which cannot be unloaded meanwhile */
	bool is_complete;   /* they are all that can fail and take a probe, or all such that ran */
	event_vec events;
};

/* Fails with ERROR_UNSUPPORTED, and a clause, unless one link can probe many returns. */
bool can_link_returns(struct question *question, const struct kernel *kernel);

/*
 * Probes nearly all that can return an error, with a link. `top` may be NULL. It gets a probe of
 * its own, so that its hits are in order with those of other events there.
 */
bool probe_all_returns(struct question *question, const struct kernel *kernel, bool with_modules,
		       const struct position *top, struct probed_returns *probed);

struct called_function {
	struct position position;
	uint64_t address; /* in the running kernel */
};

typedef VEC(struct called_function) called_function_vec;

/* Probes the returns of the given functions, and gives `top` a probe of its own as above. */
bool probe_some_returns(struct question *question, const called_function_vec *functions,
			bool by_link, const struct position *top, struct probed_returns *probed);

/* Whether the current trace's debug registers could catch the returns of a notrace function. */
bool can_be_caught(struct question *question, const struct position *function);

/* Catches the returns of notrace functions, the last first, while debug registers are left. */
bool probe_returns_by_breakpoints(struct question *question, const position_vec *functions,
				  struct probed_returns *probed);

/* The module may be NULL. */
bool is_probed(const struct probed_returns *probed, const char *symbol, const struct module *module,
	       uint64_t address);

#endif
