/* One program serves every site. Its cookie says which site it is at. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "inlined.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_SITES);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct recipe));
} recipes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} hits SEC(".maps");

int read_value(__u64 *registers);

SEC("kprobe")
int read_value(__u64 *registers)
{
	__u32 site = bpf_get_attach_cookie(registers);
	const struct recipe *recipe = bpf_map_lookup_elem(&recipes, &site);

	if (!recipe)
		return 0;

	struct hit hit = { site, recipe->constant, 0 };

	if (recipe->slot >= 0)
		hit.faulted = bpf_probe_read_kernel(&hit.value, 8, &registers[recipe->slot & 31]);
	for (__u32 i = 0; i < MAX_READS && i < recipe->reads; i++) {
		const char *address = (const char *)hit.value + recipe->offsets[i];
		__u32 bytes = i + 1 == recipe->reads ? recipe->bytes : 8;

		hit.faulted |= bpf_probe_read_kernel(&hit.value, ((bytes - 1) & 7) + 1, address);
	}
	hit.value = hit.value >> recipe->shift & ~0ULL >> (64 - recipe->bits);
	bpf_ringbuf_output(&hits, &hit, sizeof(hit), 0);
	return 0;
}
