#include "tests/unit/plan.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "query/events/define.h"

static bool restore(const char *dump, const char *path)
{
	FILE *file = fopen(dump, "r");
	sqlite3 *database = NULL;
	char *sql = NULL;
	size_t size = 0;
	bool ok = file && getdelim(&sql, &size, '\0', file) > 0 && !sqlite3_open(path, &database) &&
		  !sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL) &&
		  !sqlite3_exec(database, sql, NULL, NULL, NULL);

	sqlite3_close(database);
	free(sql);
	if (file)
		fclose(file);
	return ok;
}

void indexes_of_release(struct indexes *indexes, const char *name)
{
	struct error error = { .message = "cannot restore it; run this from the top directory" };

	indexes_init(indexes);

	char *path = arena_strdup(indexes->arena, P_tmpdir "/probedex-XXXXXX");
	const char *dump =
		arena_printf(indexes->arena, "tests/released/27d7747/indexes/%s.sql", name);
	int file = mkstemp(path);
	bool ok = file >= 0 && !close(file) && restore(dump, path) &&
		  indexes_add(indexes, store_open(path, &error), &error);

	unlink(path);
	if (!ok) {
		fprintf(stderr, "%s: %s\n", dump, error.message);
		abort();
	}
}

bool plan_define(struct question *question, const char *definition, struct plan *plan)
{
	struct definition *parsed = arena_new(question->arena, struct definition);
	uint32_t before = plan->defined.count;

	if (definition_parse(arena_strdup(question->arena, definition), question->arena, parsed,
			     question->error) &&
	    events_define(question, parsed, &plan->defined))
		return true;
	plan->defined.count = before;
	return false;
}

bool plan_sites(struct question *question, struct plan *plan, const struct expression *filter)
{
	plan->sites = traced_sites_of(question, &plan->defined);
	return traced_sites_filter(question, filter, &plan->sites);
}

bool plan_probes(struct question *question, const char *where, const char *group, bool shared,
		 struct plan *plan)
{
	const struct expression *filter =
		where ? filter_parse(where, true, question->arena, question->error) : NULL;

	if ((where && !filter) || !plan_sites(question, plan, filter) ||
	    !probes_plan(question, &plan->sites, &plan->probes))
		return false;
	plan->events = (shared ? events_share : events_one_each)(
		question, &(struct event_naming){ .group = group, .prefix = "e" }, &plan->probes);
	return question_intact(question);
}

void addresses_as_linked(struct addresses *addresses, struct question *question)
{
	static const struct kernel kernel = { .root = "/nonexistent" };
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	addresses_init(addresses, &kernel, question);
	addresses->layout = (struct layout){ .kernel = &kernel,
					     .has_vmlinux = vmlinux != NULL,
					     .vmlinux_start = vmlinux ? vmlinux->object.base : 0 };
	addresses->loaded = true;
}

struct datum site_decode(const struct traced_site *site, struct bytes record,
			 struct addresses *addresses, struct arena *arena)
{
	const struct arch *arch = addresses->trace->indexes->arch;

	return decode_value(&(struct decoder){ .record = record,
					       .slots = site->slots,
					       .word = arch->word,
					       .big_endian = arch->big_endian,
					       .time = 1,
					       .addresses = addresses,
					       .arena = arena },
			    &site->values);
}
