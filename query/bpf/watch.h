/* The programs that keep a copy of a watched object, so that a write shows what it replaced. */
#ifndef QUERY_BPF_WATCH_H
#define QUERY_BPF_WATCH_H

#include "query/bpf/compiler.h"

/* The addresses of the object's bytes as they were before the write, and as they are after it. */
const struct term *watched_before(struct arena *arena);
const struct term *watched_after(struct arena *arena);

/* This runs for every write, whoever makes it. It goes to `skip` if the write has been seen. */
void compile_watch_update(struct compiler *compiler, struct label skip);

/* Leaves in R0 an address within the instruction that wrote. */
void compile_store_address(struct compiler *compiler);

/* This program is run once. It takes the first copy of the object, and starts the watch. */
void watch_start_program(struct compiler *compiler, uint32_t copy, uint64_t address);

#endif
