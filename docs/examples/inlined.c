/*
 * inlined 'FUNCTION PARAMETER': prints the parameter at each call of the function, at every copy
 * that the compiler inlined. It is for vmlinux on x86-64, from Linux 5.15 on, and ends at Ctrl-C.
 *
 *	clang -g -O2 -target bpf -I/usr/include/x86_64-linux-gnu -c inlined.bpf.c
 *	cc -o inlined inlined.c $(pkg-config --cflags --libs probedex libbpf)
 *	sudo ./inlined 'add_wchar amt'
 */
#include <bpf/libbpf.h>
#include <probedex.h>
#include <stdio.h>
#include <string.h>

#include "inlined.h"

/* False if the value is not a register or a constant, with a few reads after it. */
static bool make_recipe(const struct probedex_value *value, struct recipe *recipe)
{
	static const char *const pt_regs[] = { "r15", "r14",	 "r13", "r12", "bp",	"bx", "r11",
					       "r10", "r9",	 "r8",	"ax",  "cx",	"dx", "si",
					       "di",  "orig_ax", "ip",	"cs",  "flags", "sp" };

	*recipe = (struct recipe){ .slot = -1,
				   .constant = value->constant,
				   .reads = value->offset_count,
				   .bytes = value->bytes,
				   .bits = value->bits,
				   .shift = value->shift };
	for (size_t i = 0; i < value->offset_count && i < MAX_READS; i++)
		recipe->offsets[i] = value->offsets[i];
	for (int i = 0; i < (int)(sizeof(pt_regs) / sizeof(*pt_regs)); i++)
		if (value->base == PROBEDEX_BASE_REGISTER && !strcmp(value->base_name, pt_regs[i]))
			recipe->slot = i;
	return recipe->reads <= MAX_READS && !value->user_reads && !value->count &&
	       !value->is_string && (recipe->slot >= 0 || value->base == PROBEDEX_BASE_CONSTANT);
}

static bool attach(struct bpf_object *object, const struct probedex_site *site, __u32 number)
{
	LIBBPF_OPTS(bpf_kprobe_opts, options, .offset = site->attach_offset, .bpf_cookie = number);
	struct recipe recipe;

	return site->values[0] && make_recipe(site->values[0], &recipe) &&
	       !bpf_map__update_elem(bpf_object__find_map_by_name(object, "recipes"), &number,
				     sizeof(number), &recipe, sizeof(recipe), BPF_ANY) &&
	       bpf_program__attach_kprobe_opts(bpf_object__next_program(object, NULL),
					       site->attach_symbol, &options);
}

static int print_hit(void *sites, void *data, size_t size)
{
	const struct hit *hit = data;
	const struct probedex_site *site = ((const struct probedex_site **)sites)[hit->site];
	const struct probedex_value *value = site->values[0];
	__u64 sign = 1ULL << (value->bits - 1);

	(void)size;
	printf("%s %s=", site->position->symbol, value->name);
	if (hit->faulted)
		puts("(fault)");
	else if (value->is_signed)
		printf("%lld\n", (long long)((hit->value ^ sign) - sign));
	else
		printf("%llu\n", hit->value);
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	struct probedex_options options = { .size = sizeof(options), .max_probes = MAX_SITES };
	const struct probedex_site *const *sites;
	struct probedex *probedex;

	if (probedex_open(NULL, &probedex) ||
	    probedex_resolve(probedex, argc == 2 ? argv[1] : "", &options, &sites)) {
		fprintf(stderr, "%s\n", probedex_message(probedex));
		return 1;
	}
	for (const char *const *warning = probedex_warnings(probedex); *warning; warning++)
		fprintf(stderr, "warning: %s\n", *warning);

	struct bpf_object *object = bpf_object__open("inlined.bpf.o");
	__u32 count = 0;

	if (!object || bpf_object__load(object))
		return 1;
	for (; sites[count]; count++)
		if (!attach(object, sites[count], count))
			fprintf(stderr, "warning: the calls in %s will be missed\n",
				sites[count]->position->symbol);

	struct ring_buffer *ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "hits"),
						    print_hit, (void *)sites, NULL);

	fprintf(stderr, "tracing %u sites\n", count);
	while (ring && ring_buffer__poll(ring, -1) >= 0)
		continue;
	return 1;
}
