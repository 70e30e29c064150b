/* These are failures with BPF's maps, and programs that the verifier refuses. */
#include "failures.h"

#include <linux/bpf.h>

#define LOAD(...) \
	load((struct bpf_insn[]){ __VA_ARGS__ }, sizeof((struct bpf_insn[]){ __VA_ARGS__ }))
#define RETURN { .code = BPF_JMP | BPF_EXIT }

/* An initialiser need not clear the rest of a union, and the kernel wants zeros there. */
static union bpf_attr attributes;

static long bpf(int command)
{
	long result = syscall(SYS_bpf, command, &attributes, sizeof(attributes));

	memset(&attributes, 0, sizeof(attributes));
	return result;
}

static long make_map(int type, unsigned key_size)
{
	attributes.map_type = type;
	attributes.key_size = key_size;
	attributes.value_size = 8;
	attributes.max_entries = 1;
	return bpf(BPF_MAP_CREATE);
}

static long on_element(int command, long map, uint32_t key)
{
	attributes.map_fd = map;
	attributes.key = (uintptr_t)&key;
	attributes.value = command == BPF_MAP_DELETE_ELEM ? 0 : (uintptr_t)page;
	return bpf(command);
}

static long load(const struct bpf_insn *program, size_t size)
{
	attributes.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attributes.insns = (uintptr_t)program;
	attributes.insn_cnt = size / sizeof(*program);
	attributes.license = (uintptr_t)"GPL";
	attributes.log_level = 1;
	attributes.log_buf = (uintptr_t)page;
	attributes.log_size = sizeof(page);
	return bpf(BPF_PROG_LOAD);
}

FAILURE(bpf_array_key, EINVAL)
{
	return make_map(BPF_MAP_TYPE_ARRAY, 8);
}

FAILURE(bpf_array_delete, EINVAL)
{
	return on_element(BPF_MAP_DELETE_ELEM, MUST(make_map(BPF_MAP_TYPE_ARRAY, 4)), 0);
}

FAILURE(bpf_hash_missing, ENOENT)
{
	return on_element(BPF_MAP_LOOKUP_ELEM, MUST(make_map(BPF_MAP_TYPE_HASH, 4)), 0);
}

FAILURE(bpf_hash_full, E2BIG)
{
	long map = MUST(make_map(BPF_MAP_TYPE_HASH, 4));

	MUST(on_element(BPF_MAP_UPDATE_ELEM, map, 0));
	return on_element(BPF_MAP_UPDATE_ELEM, map, 1);
}

FAILURE(bpf_map_id, ENOENT)
{
	attributes.map_id = 1 << 30;
	return bpf(BPF_MAP_GET_FD_BY_ID);
}

FAILURE(bpf_no_exit, EINVAL)
{
	return LOAD({ .code = BPF_ALU64 | BPF_MOV | BPF_K });
}

FAILURE(bpf_no_result, EACCES)
{
	return LOAD(RETURN);
}

FAILURE(bpf_past_context, EACCES)
{
	return LOAD({ .code = BPF_LDX | BPF_MEM | BPF_W, .src_reg = BPF_REG_1, .off = 1000 },
		    RETURN);
}

/* A socket filter may not call this helper. */
FAILURE(bpf_helper, EINVAL)
{
	return LOAD({ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_xdp_adjust_head }, RETURN);
}
