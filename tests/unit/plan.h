/* Traces that are planned and decoded without a kernel, for the tests and the fuzzers. */
#ifndef TESTS_UNIT_PLAN_H
#define TESTS_UNIT_PLAN_H

#include "query/decode/decode.h"
#include "query/engine/bpf/plan.h"
#include "query/engine/tracefs/lines.h"
#include "tests/simulator/vm.h"

struct plan {
	event_vec defined;
	traced_site_vec sites;
	trace_probe_vec probes;
};

/* The options of a question that a trace asks. */
#define TRACE_OPTIONS ((struct question_options){ .backend = BACKEND_TRACEFS, .max_probes = 128 })

/* Opens one of the indexes that tests/released keeps as text, from the top directory, or aborts. */
void indexes_of_release(struct indexes *indexes, const char *name);

/* A failure leaves the plan as it was. */
bool plan_define(struct question *question, const char *definition, struct plan *plan);

/* Plans what has been defined. `where` may be NULL. */
bool plan_probes(struct question *question, const char *where, const char *group,
		 struct plan *plan);

/* Those of a kernel that runs where it was linked. Release them with addresses_free(). */
void addresses_as_linked(struct addresses *addresses, struct question *question);

/* The values of a site whose probe has been laid out, in the byte order of the indexes. */
struct datum site_decode(const struct traced_site *site, struct bytes record,
			 struct addresses *addresses, struct arena *arena);

/* From the defined events. `where` may be NULL. */
bool plan_sites(struct question *question, struct plan *plan, const char *where);

/* Compiles the sites, and gives the programs a machine with their maps. Release that with
 * vm_free(). */
bool plan_programs(struct question *question, struct plan *plan, struct bpf_plan *programs,
		   struct vm *vm);

#endif
