/*
 * One question put to the indexes. Every step of the resolver takes this, and
 * what it returns lives in the question's arena or in a store.
 */
#ifndef QUERY_RESOLVE_QUERY_H
#define QUERY_RESOLVE_QUERY_H

#include "query/store/store.h"
#include "query/syntax/definition.h"

/* What to do with a site that lacks an argument which others have. */
enum missing_policy { MISSING_FILL, MISSING_SKIP, MISSING_ERROR };

struct query_options {
	const char *module;	/* -m, or NULL */
	const char *source_dir; /* -s, or NULL */
	bool no_inlines;
	bool traced; /* values are for --trace, which can compute them */
	bool live;   /* the probes are for the running kernel */
	uint32_t max_probes;
	enum missing_policy missing;
};

typedef VEC(struct store *) store_vec;
typedef VEC(const struct module *) module_vec;

struct query {
	struct arena *arena;
	store_vec stores; /* the one with vmlinux first */
	const struct arch *arch;
	uint32_t word; /* without an index, that of the running kernel */
	uint32_t capabilities;
	const struct query_options *options;

	/* Chooses among modules that share a name. May be NULL. */
	bool (*is_loaded)(const void *kernel, const struct module *module, struct arena *arena);
	const void *kernel;

	struct error *error;
	string_vec warnings;
	string_vec notes;    /* for -v */
	module_vec involved; /* whose addresses the answer holds */
};

/* The bytes in a pointer. */
static inline uint32_t query_word(const struct query *query)
{
	return query->arch ? query->arch->word : query->word;
}

/* A message that is already there is not added again. */
#define query_warn(query, ...) \
	query_say(query, &(query)->warnings, arena_printf((query)->arena, __VA_ARGS__))
#define query_note(query, ...) \
	query_say(query, &(query)->notes, arena_printf((query)->arena, __VA_ARGS__))
void query_say(struct query *query, string_vec *messages, const char *message);

void query_involve(struct query *query, const struct module *module);

/* False, with the error replaced, if a store has failed. Ask before showing or doing anything. */
bool query_intact(const struct query *query);

/* NULL if no index has vmlinux. */
const struct module *query_vmlinux(const struct query *query);

/* By its name as the kernel has it; NULL if no index has it. */
const struct module *query_module(struct query *query, const char *name);

/* By its name or path as a user gives it. */
const struct module *query_module_or_fail(struct query *query, const char *typed);

/* The module of -m, or else NULL in `*module`. False if it is not indexed. */
bool query_named_module(struct query *query, const struct module **module);

/* Adds the modules that references lead into, each once, unless a later index has their name. */
void modules_add(struct query *query, module_vec *modules, struct store *store,
		 const u64_vec *refs);

/*
 * Of the modules that have `what`: that of -m, or else vmlinux, the only one, or
 * the only loaded one. There must be at least one. NULL if that decides nothing.
 */
const struct module *module_choose(struct query *query, const module_vec *modules,
				   const char *what);

/* Warns that other modules than the chosen one have `what` too, unless -m chose. */
void module_warn_of_others(struct query *query, const module_vec *modules,
			   const struct module *chosen, const char *what);

/* Those of sorted references that lead into a module. */
u64_vec refs_within(const u64_vec *refs, const struct module *module);

#endif
