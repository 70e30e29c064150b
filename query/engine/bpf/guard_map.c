#include "query/engine/bpf/guard_map.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "schema/base/text.h"

/* Every version of probedex must find the guard by this name, and use it in the same way. */
#define GUARD_NAME "probedex_guard"

static bool is_guard(int map)
{
	struct bpf_map_info info = { 0 };

	return bpf_obj_get_info_by_fd(map, &info, &(uint32_t){ sizeof(info) }) == 0 &&
	       info.type == BPF_MAP_TYPE_PERCPU_ARRAY && info.value_size == sizeof(uint64_t) &&
	       text_is(info.name, GUARD_NAME);
}

/* Gives the guard's file, or -1. Then errno is ENOENT if there is no guard. */
static int find_guard(void)
{
	for (uint32_t id = 0; bpf_map_get_next_id(id, &id) == 0;) {
		int map = bpf_map_get_fd_by_id(id);

		/* The map has just gone, or a security module keeps it for its owner. */
		if (map < 0)
			continue;
		if (is_guard(map))
			return map;
		close(map);
	}
	return -1;
}

bool guard_map_join(struct bpf_objects *objects)
{
	int map = find_guard();

	if (map < 0 && errno == ENOENT)
		map = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, GUARD_NAME, sizeof(uint32_t),
				     sizeof(uint64_t), 1, NULL);
	objects->maps[MAP_GUARD] = map;
	return bpf_objects_keep(objects, map, "the BPF map that keeps traces from deadlock");
}
