/*
 * The guard keeps programs from deadlocking on the locks of their own maps.
 *
 * Three helpers take spinlocks: the ring's output, and the update and deletion in a hash map. The
 * kernel may reach a probe or a tracepoint while such a helper has its lock, as in
 * _raw_spin_unlock_irqrestore() or lock:contention_end, and then runs a second program within the
 * first. If that one took the same lock, the CPU would wait for itself. If it took the lock of
 * another trace, two CPUs could wait for each other.
 *
 * So each CPU has a word in MAP_GUARD, a map that all of probedex's traces on the machine share.
 * A program marks the word while it calls one of those helpers, and calls none if it finds a mark.
 * The helpers hold their locks with interrupts off. An ordinary interrupt can therefore come only
 * while no lock is held, and tasks, soft interrupts and hard interrupts each have their own mark.
 * An NMI or a trap can come at any time, so it makes all three and yields to any.
 *
 * The other helpers that programs call take no lock. Lookups, stacks and cgroups use RCU, the time
 * is that of the clock for NMIs, and a read that faults fails at once. All maps are allocated
 * beforehand, and the ring wakes nobody.
 */
#ifndef QUERY_BPF_GUARD_H
#define QUERY_BPF_GUARD_H

#include "query/bpf/compiler.h"

/*
 * Goes to `nested` if no lock may be taken now. Otherwise guard_leave() must follow, on every path.
 * It clobbers R0 to R5.
 */
void guard_enter(struct compiler *compiler, struct label nested);

/* The code keeps R0, and clobbers R1 and R2. */
void guard_leave(struct compiler *compiler);

/*
 * Each changes a hash map under the guard, and leaves the helper's result in R0. The key and the
 * value are at offsets of the scratch memory. `flags` is BPF_ANY or the like.
 */
void guarded_update(struct compiler *compiler, enum map map, long key, long value, int32_t flags,
		    struct label nested);
void guarded_delete(struct compiler *compiler, enum map map, long key, struct label nested);

#endif
