/*
 * The engine that computes in the kernel. Each probe is a kprobe event without arguments, with a
 * BPF program attached that filters its hits and writes their values to a ring buffer.
 */
#ifndef QUERY_ENGINE_BPF_ENGINE_H
#define QUERY_ENGINE_BPF_ENGINE_H

#include "query/engine/engine.h"

/* `common` lacks only its operations. The engine lives in its question's memory. */
struct engine *bpf_engine_new(struct engine common);

/* Fails if the running kernel would not let this process use it. */
bool bpf_engine_is_usable(const struct kernel *kernel, struct question *question);

#endif
