#include "tests/unit/plan.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "query/engine/bpf/maps.h"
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

bool plan_sites(struct question *question, struct plan *plan, const char *where)
{
	plan->sites = traced_sites_of(question, &plan->defined);
	return traced_sites_filter(question, &(string_vec){ &where, where ? 1 : 0, 0 },
				   &plan->sites);
}

bool plan_probes(struct question *question, const char *where, const char *group, struct plan *plan)
{
	if (!plan_sites(question, plan, where) ||
	    !probes_plan(question, &plan->sites, &plan->probes))
		return false;
	vec_each (probe, &plan->probes) {
		probe_make_line(question->arena, probe);
		probe->line.group = group;
		probe->line.event = arena_printf(question->arena, "e%td", probe - plan->probes.at);
	}
	return question_intact(question);
}

void addresses_as_linked(struct addresses *addresses, struct question *question)
{
	static const struct kernel kernel = { .root = "/nonexistent" };
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	addresses_init(addresses, &kernel, question);
	addresses->load_map =
		(struct load_map){ .kernel = &kernel,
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

bool plan_programs(struct question *question, struct plan *plan, struct bpf_plan *programs,
		   struct vm *vm)
{
	static const struct kernel kernel = { .root = "/nonexistent" };
	static const struct trace_options options = { .dry_run = true };
	struct engine engine = {
		.question = question, .kernel = &kernel, .options = &options, .sites = &plan->sites
	};

	*programs = (struct bpf_plan){ 0 };
	*vm = (struct vm){ .arena = question->arena };
	if (!bpf_plan_make(&engine, programs))
		return false;

	bpf_map_plan_vec maps = bpf_maps_plan(&engine, programs);
	const struct buffer *constants = &programs->data.constants;

	vec_each (map, &maps)
		vm_make_map(vm, map->map, map->type, map->key_size, map->value_size, map->entries);
	vm_make_map(vm, MAP_GUARD, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), sizeof(uint64_t), 1);
	vm_make_map(vm, MAP_SHARED, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
		    sizeof(struct bpf_shared) + constants->size, 1);

	struct bpf_shared *shared = vm_look_up(vm, MAP_SHARED, &(uint32_t){ 0 });

	shared->enabled = true;
	if (constants->size)
		memcpy(shared + 1, constants->at, constants->size);
	return true;
}
