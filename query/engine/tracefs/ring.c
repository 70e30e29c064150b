#include "query/engine/tracefs/ring.h"

#include <errno.h>
#include <kbuffer.h>
#include <time.h>
#include <tracefs.h>

bool ring_open(struct ring *ring, struct tracefs_instance *instance, struct arena *arena,
	       struct error *error)
{
	for (uint32_t number = 0;
	     tracefs_dir_exists(instance, arena_printf(arena, "per_cpu/cpu%u", number)); number++) {
		struct cpu_buffer cpu = { .number = number,
					  .file = tracefs_cpu_open(instance, (int)number, true) };

		/* A CPU that has never been online has no buffer. */
		if (!cpu.file && errno == ENODEV)
			continue;
		if (!cpu.file)
			return fail(error, ERROR_KERNEL,
				    "cannot open the trace buffer of CPU %u: %m", number);
		cpu.page = allocated(kbuffer_alloc(
			ring->word == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? KBUFFER_ENDIAN_BIG
							       : KBUFFER_ENDIAN_LITTLE));
		cpu.bytes = arena_zalloc(arena, (size_t)tracefs_cpu_read_size(cpu.file));
		vec_push(arena, &ring->cpus, cpu);
	}
	return ring->cpus.count || fail(error, ERROR_KERNEL, "the tracefs instance has no buffers");
}

void ring_close(struct ring *ring)
{
	vec_each (cpu, &ring->cpus) {
		tracefs_cpu_close(cpu->file);
		kbuffer_free(cpu->page);
	}
	ring->cpus.count = 0;
}

static void take(struct cpu_buffer *cpu, const void *data, unsigned long long time)
{
	cpu->next = (struct bytes){ data, data ? (size_t)kbuffer_event_size(cpu->page) : 0 };
	cpu->time = time;
}

static void fill(struct ring *ring, struct cpu_buffer *cpu)
{
	while (!cpu->next.at) {
		unsigned long long time = 0;
		int got = tracefs_cpu_read(cpu->file, cpu->bytes, true);

		if (got < 0 && errno != EAGAIN && errno != EINTR && errno != ENODEV)
			ring->failure = errno;
		if (got <= 0 || kbuffer_load_subbuffer(cpu->page, cpu->bytes) < 0)
			return;
		ring->overrun |= kbuffer_missed_events(cpu->page) != 0;

		const void *data = kbuffer_read_event(cpu->page, &time);

		take(cpu, data, time);
	}
}

void ring_refill(struct ring *ring)
{
	vec_each (cpu, &ring->cpus)
		fill(ring, cpu);
}

void ring_await(struct ring *ring, struct cpu_buffer *cpu, const struct kernel *kernel,
		uint64_t until)
{
	for (bool late = false; !late && !cpu->next.at && !ring->failure;) {
		/* The clock comes first, so that the last look is after that time. */
		late = kernel_clock(kernel) >= until;
		if (!late)
			nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
		fill(ring, cpu);
	}
}

struct cpu_buffer *ring_earliest(struct ring *ring, uint64_t until)
{
	struct cpu_buffer *earliest = NULL;

	vec_each (cpu, &ring->cpus)
		if (cpu->next.at && cpu->time <= until && (!earliest || cpu->time < earliest->time))
			earliest = cpu;
	return earliest;
}

void ring_advance(struct ring *ring, struct cpu_buffer *cpu)
{
	unsigned long long time = 0;
	const void *data = kbuffer_next_event(cpu->page, &time);

	take(cpu, data, time);
	fill(ring, cpu);
}
