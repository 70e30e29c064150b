/* The map of bpf/guard.h, which all the traces on a machine share. */
#ifndef QUERY_ENGINE_BPF_GUARD_MAP_H
#define QUERY_ENGINE_BPF_GUARD_MAP_H

#include "query/engine/bpf/objects.h"

/*
 * Makes MAP_GUARD the map that other traces on this machine have, or a new one if there are none.
 * Hold the lock of kprobe_events, so that two traces do not each make one.
 */
bool guard_map_join(struct bpf_objects *objects);

#endif
