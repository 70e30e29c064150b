/*
 * Taking a trace's events out of the kernel, and those that killed runs left. A trace's events are
 * made and removed under the lock on kprobe_events, and in between it holds open what keeps them
 * from being removed: the buffers of its instance, or its perf events. So whatever can be removed
 * was left by a run that was killed.
 */
#ifndef QUERY_ENGINE_LEFTOVERS_H
#define QUERY_ENGINE_LEFTOVERS_H

#include "query/store/question.h"
#include "query/tracefs/kprobe_events.h"

/* A trace's group of events is named by one of these and a number. */
#define INSTANCE_PREFIX "probedex_trace_"
#define BPF_GROUP_PREFIX "probedex_bpf_"

/* Removes a group of events, and its instance if it has one. */
bool group_remove(const struct kprobe_events *file, const char *name, struct error *error);

void leftovers_clear(struct question *question, const struct kprobe_events *file);

#endif
