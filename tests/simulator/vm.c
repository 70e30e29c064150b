#include "tests/simulator/vm.h"

#include <assert.h>
#include <errno.h>
#include <sys/mman.h>

#include "query/bpf/machine.h"

/* What a helper leaves in the registers that it may clobber, and what the stack starts with. */
#define POISON UINT64_C(0xa5a5a5a5a5a5a5a5)

static bool read_byte(const void *context, uint64_t address, uint8_t *byte)
{
	const struct moment *moment = context;

	if (address - moment->memory_start >= moment->memory.size)
		return false;
	*byte = moment->memory.at[address - moment->memory_start];
	return true;
}

static bool read_leaf(const void *context, const struct term *term, uint64_t *number)
{
	const struct moment *moment = context;

	if (term->kind == TERM_REGISTER && term->number < MOMENT_REGISTERS)
		*number = moment->registers[term->number];
	else if (term->kind == TERM_CONTEXT && term->number == CONTEXT_PID)
		*number = moment->pid;
	else if (term->kind == TERM_CONTEXT && term->number == CONTEXT_CPU)
		*number = 0;
	else
		return false;
	return true;
}

struct machine_state moment_state(const struct moment *moment)
{
	return (struct machine_state){ .word = 8,
				       .leaf = read_leaf,
				       .read = read_byte,
				       .task_name = moment->task_name,
				       .context = moment };
}

void vm_make_map(struct vm *vm, enum map map, enum bpf_map_type type, size_t key_size,
		 size_t value_size, size_t entries)
{
	vm->maps[map] =
		(struct vm_map){ .type = type,
				 .key_size = key_size,
				 .value_size = map == MAP_PROGRAMS ? sizeof(void *) : value_size,
				 .most_entries = entries };
}

/* A program that probedex starts marks itself in MAP_THREADS, so that must outlast a fork. */
static void *new_value(enum map map, size_t size)
{
	if (map == MAP_THREADS)
		return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return allocated(calloc(1, size));
}

void vm_free(struct vm *vm)
{
	for (enum map map = 0; map < MAPS; map++) {
		vec_each (entry, &vm->maps[map].entries) {
			if (map == MAP_THREADS)
				munmap(entry->value, vm->maps[map].value_size);
			else
				free(entry->value);
		}
	}
	*vm = (struct vm){ .arena = vm->arena };
}

static struct vm_entry *find_entry(const struct vm_map *map, const void *key)
{
	vec_each (entry, &map->entries)
		if (memcmp(entry->key, key, map->key_size) == 0)
			return entry;
	return NULL;
}

static void *add_entry(struct vm *vm, enum map number, const void *key)
{
	struct vm_map *map = &vm->maps[number];

	vec_push(vm->arena, &map->entries,
		 (struct vm_entry){ arena_copy(vm->arena, key, map->key_size),
				    new_value(number, map->value_size) });
	return vec_last(&map->entries)->value;
}

void *vm_look_up(struct vm *vm, enum map number, const void *key)
{
	const struct vm_map *map = &vm->maps[number];
	const struct vm_entry *entry = find_entry(map, key);
	bool is_array = map->type == BPF_MAP_TYPE_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_ARRAY;

	assert(map->type);
	if (entry)
		return entry->value;
	return is_array && *(const uint32_t *)key < map->most_entries ? add_entry(vm, number, key)
								      : NULL;
}

int vm_update(struct vm *vm, enum map number, const void *key, const void *value, uint64_t flags)
{
	const struct vm_map *map = &vm->maps[number];
	void *own = vm_look_up(vm, number, key);

	if (own && flags == BPF_NOEXIST)
		return -EEXIST;
	if (!own && map->entries.count == map->most_entries)
		return -E2BIG;
	memmove(own ? own : add_entry(vm, number, key), value, map->value_size);
	return 0;
}

static int delete_entry(struct vm_map *map, const void *key)
{
	struct vm_entry *entry = find_entry(map, key);

	if (!entry)
		return -ENOENT;
	free(entry->value);
	*entry = map->entries.at[--map->entries.count];
	return 0;
}

struct run {
	struct vm *vm;
	const struct moment *moment;
	uint64_t ip;
	uint64_t r[REG_FRAME + 1];
	const struct bpf_insn *next;
};

static void *pointer(uint64_t number)
{
	return (void *)(uintptr_t)number;
}

/* A map's values are in the kernel's memory too. */
static bool read_kernel(const struct run *run, uint64_t address, uint8_t *byte)
{
	const struct vm_map *scratch = &run->vm->maps[MAP_SCRATCH];

	vec_each (entry, &scratch->entries) {
		if (address - (uintptr_t)entry->value < scratch->value_size) {
			*byte = *(const uint8_t *)pointer(address);
			return true;
		}
	}
	return read_byte(run->moment, address, byte);
}

/* As in the kernel, a fault leaves zeros. */
static int64_t probe_read(const struct run *run, uint8_t *to, uint64_t size, uint64_t from,
			  bool is_string)
{
	for (uint64_t i = 0; i < size; i++) {
		if (!read_kernel(run, from + i, &to[i])) {
			memset(to, 0, size);
			return -EFAULT;
		}
		if (is_string && (!to[i] || i + 1 == size)) {
			to[i] = 0;
			return (int64_t)i + 1;
		}
	}
	return 0;
}

static uint64_t get_stack(const struct run *run, uint8_t *to, uint64_t size)
{
	const u64_vec *callers = &run->moment->callers;
	uint64_t used = sizeof(run->ip);

	memset(to, 0, size);
	memcpy(to, &run->ip, sizeof(run->ip));
	for (uint32_t i = callers->count; i-- && used < size; used += sizeof(uint64_t))
		memcpy(to + used, &callers->at[i], sizeof(uint64_t));
	return used;
}

static uint64_t call_helper(struct run *run, int32_t helper)
{
	const struct moment *moment = run->moment;
	struct vm *vm = run->vm;
	const uint64_t *r = run->r;
	const struct assembler *const *program;

	switch (helper) {
	case BPF_FUNC_map_lookup_elem:
		return (uintptr_t)vm_look_up(vm, (enum map)r[1], pointer(r[2]));
	case BPF_FUNC_map_update_elem:
		return (uint64_t)vm_update(vm, (enum map)r[1], pointer(r[2]), pointer(r[3]), r[4]);
	case BPF_FUNC_map_delete_elem:
		return (uint64_t)delete_entry(&vm->maps[r[1]], pointer(r[2]));
	case BPF_FUNC_probe_read:
	case BPF_FUNC_probe_read_kernel:
	case BPF_FUNC_probe_read_str:
		return (uint64_t)probe_read(run, pointer(r[1]), (uint32_t)r[2], r[3],
					    helper == BPF_FUNC_probe_read_str);
	case BPF_FUNC_ringbuf_output:
		vec_push(vm->arena, &vm->ring,
			 (struct bytes){ arena_copy(vm->arena, pointer(r[2]), r[3]), r[3] });
		return 0;
	case BPF_FUNC_get_current_comm:
		strncpy(pointer(r[1]), moment->task_name, r[2]);
		return 0;
	case BPF_FUNC_get_current_pid_tgid:
		return (uint64_t)moment->pid << 32 | moment->pid;
	case BPF_FUNC_ktime_get_ns:
		return moment->time;
	case BPF_FUNC_get_stack:
		return get_stack(run, pointer(r[2]), r[3]);
	case BPF_FUNC_tail_call:
		program = vm_look_up(vm, (enum map)r[2], &(uint32_t){ (uint32_t)r[3] });
		if (program)
			run->next = (*program)->code.at;
		return 0;
	default:
		/* The CPU, the user and the like are all 0. So is the task, whose reads then fault.
		 */
		return 0;
	}
}

static uint64_t operate(struct bpf_insn insn, uint64_t a, uint64_t b)
{
	unsigned bits = BPF_CLASS(insn.code) == BPF_ALU64 ? 64 : 32;

	if (BPF_OP(insn.code) == BPF_END)
		return __builtin_bswap64(a) >> (64 - insn.imm);
	a = low_bits(a, bits);
	b = low_bits(b, bits);

	uint64_t shift = b % bits;
	const uint64_t results[] = {
		[BPF_ADD >> 4] = a + b,
		[BPF_SUB >> 4] = a - b,
		[BPF_MUL >> 4] = a * b,
		[BPF_DIV >> 4] = b ? a / b : 0,
		[BPF_OR >> 4] = a | b,
		[BPF_AND >> 4] = a & b,
		[BPF_LSH >> 4] = a << shift,
		[BPF_RSH >> 4] = a >> shift,
		[BPF_NEG >> 4] = -a,
		[BPF_MOD >> 4] = b ? a % b : a,
		[BPF_XOR >> 4] = a ^ b,
		[BPF_MOV >> 4] = b,
		[BPF_ARSH >> 4] = (uint64_t)(sign_extend(a, bits) >> shift),
	};

	return low_bits(results[BPF_OP(insn.code) >> 4], bits);
}

static bool is_taken(struct bpf_insn insn, uint64_t a, uint64_t b)
{
	int64_t x = (int64_t)a, y = (int64_t)b;
	const bool results[] = {
		[BPF_JA >> 4] = true,	 [BPF_JEQ >> 4] = a == b,  [BPF_JGT >> 4] = a > b,
		[BPF_JGE >> 4] = a >= b, [BPF_JSET >> 4] = a & b,  [BPF_JNE >> 4] = a != b,
		[BPF_JSGT >> 4] = x > y, [BPF_JSGE >> 4] = x >= y, [BPF_JLT >> 4] = a < b,
		[BPF_JLE >> 4] = a <= b, [BPF_JSLT >> 4] = x < y,  [BPF_JSLE >> 4] = x <= y,
	};

	return results[BPF_OP(insn.code) >> 4];
}

static uint64_t load_wide(struct run *run, struct bpf_insn insn)
{
	uint64_t high = (uint32_t)run->next++->imm;

	if (insn.src_reg == BPF_PSEUDO_MAP_VALUE)
		return (uintptr_t)vm_look_up(run->vm, (enum map)insn.imm, &(uint32_t){ 0 });
	return high << 32 | (uint32_t)insn.imm;
}

static void access_memory(struct run *run, struct bpf_insn insn)
{
	static const size_t sizes[] = {
		[BPF_B >> 3] = 1, [BPF_H >> 3] = 2, [BPF_W >> 3] = 4, [BPF_DW >> 3] = 8
	};
	size_t size = sizes[BPF_SIZE(insn.code) >> 3];
	bool loads = BPF_CLASS(insn.code) == BPF_LDX;
	void *at = pointer(run->r[loads ? insn.src_reg : insn.dst_reg] + (uint64_t)insn.off);
	uint64_t stored =
			 BPF_CLASS(insn.code) == BPF_ST ? (uint64_t)insn.imm : run->r[insn.src_reg],
		 old = 0;

	memcpy(&old, at, size);
	if (BPF_MODE(insn.code) == BPF_XADD)
		stored += old;
	if (loads)
		run->r[insn.dst_reg] = old;
	else
		memcpy(at, &stored, size);
}

static void call(struct run *run, int32_t helper)
{
	const struct bpf_insn *after = run->next;

	run->r[R0] = call_helper(run, helper);

	/* A program that is jumped to starts with the context in R1, as the first did. */
	for (enum reg reg = run->next == after ? R1 : R2; reg <= R5; reg++)
		run->r[reg] = POISON;
}

void vm_run(struct vm *vm, const struct assembler *program, const struct moment *moment,
	    uint64_t ip)
{
	const struct arch *arch = arch_named("x86_64");
	const struct bpf_machine *machine = bpf_machine_of(arch);
	uint64_t saved[21] = { 0 }, stack[64];
	struct run run = { .vm = vm, .moment = moment, .ip = ip, .next = program->code.at };

	for (uint64_t number = 0; number < MOMENT_IP; number++)
		saved[bpf_register_offset(machine, arch_register(arch, number)) / 8] =
			moment->registers[number];
	saved[bpf_register_offset(machine, machine->instruction_pointer) / 8] = ip;
	memset(stack, (uint8_t)POISON, sizeof(stack));
	run.r[R1] = (uintptr_t)saved;
	run.r[REG_FRAME] = (uintptr_t)(stack + COUNT_OF(stack));
	for (struct bpf_insn insn; (insn = *run.next++).code != (BPF_JMP | BPF_EXIT);) {
		uint64_t *to = &run.r[insn.dst_reg];
		uint64_t operand =
			BPF_SRC(insn.code) == BPF_X ? run.r[insn.src_reg] : (uint64_t)insn.imm;
		unsigned class = BPF_CLASS(insn.code);

		assert(class != BPF_JMP32);
		if (class == BPF_ALU || class == BPF_ALU64)
			*to = operate(insn, *to, operand);
		else if (class == BPF_LD)
			*to = load_wide(&run, insn);
		else if (class != BPF_JMP)
			access_memory(&run, insn);
		else if (BPF_OP(insn.code) == BPF_CALL)
			call(&run, insn.imm);
		else if (is_taken(insn, *to, operand))
			run.next += insn.off;
	}
}
