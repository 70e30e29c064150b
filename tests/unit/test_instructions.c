/* The bytes, texts and targets in the tables are from binutils' objdump. */
#include "tests/unit/unit.h"

#include "indexer/code/instructions.h"

struct listing {
	const char *text, *hex;
	enum flow flow;
	int64_t distance;
};

static const struct listing x86_64_code[] = {
	{ "push %rbp", "55", FLOW_ON, 0 },
	{ "mov %rsp,%rbp", "4889e5", FLOW_ON, 0 },
	{ "endbr64", "f30f1efa", FLOW_FILLER, 0 },
	{ "mov 0x8(%rsp),%rax", "488b442408", FLOW_ON, 0 },
	{ "mov 0x1234(%rip),%rax", "488b0534120000", FLOW_ON, 0 },
	{ "mov %gs:0x28,%rax", "65488b042528000000", FLOW_ON, 0 },
	{ "mov 0x0(%r13),%eax", "418b4500", FLOW_ON, 0 },
	{ "mov (%r12),%eax", "418b0424", FLOW_ON, 0 },
	{ "lea 0x100(%rax,%rbx,8),%rcx", "488d8cd800010000", FLOW_ON, 0 },
	{ "movabs $0x1122334455667788,%rax", "48b88877665544332211", FLOW_ON, 0 },
	{ "movabs 0x1122334455667788,%eax", "a18877665544332211", FLOW_ON, 0 },
	{ "mov $0x1,%ax", "66b80100", FLOW_ON, 0 },
	{ "movw $0x1,0x8(%rdi)", "66c747080100", FLOW_ON, 0 },
	{ "movq $0x1,0x8(%rdi)", "48c7470801000000", FLOW_ON, 0 },
	{ "add $0x1000,%rax", "480500100000", FLOW_ON, 0 },
	{ "imul $0x3e8,%eax,%ebx", "69d8e8030000", FLOW_ON, 0 },
	{ "testb $0x1,(%rdi)", "f60701", FLOW_ON, 0 },
	{ "testl $0x1,(%rdi)", "f70701000000", FLOW_ON, 0 },
	{ "testw $0x1,(%rdi)", "66f7070100", FLOW_ON, 0 },
	{ "negl (%rdi)", "f71f", FLOW_ON, 0 },
	{ "lock cmpxchg %rcx,(%rdx)", "f0480fb10a", FLOW_ON, 0 },
	{ "rep movsb %ds:(%rsi),%es:(%rdi)", "f3a4", FLOW_ON, 0 },
	{ "btl $0x3,(%rdi)", "0fba2703", FLOW_ON, 0 },
	{ "shld $0x4,%rax,%rbx", "480fa4c304", FLOW_ON, 0 },
	{ "enter $0x10,$0x0", "c8100000", FLOW_ON, 0 },
	{ "mov %cr3,%rax", "0f20d8", FLOW_ON, 0 },
	{ "swapgs", "0f01f8", FLOW_ON, 0 },
	{ "lfence", "0faee8", FLOW_ON, 0 },
	{ "crc32 %rax,%rbx", "f2480f38f1d8", FLOW_ON, 0 },
	{ "palignr $0x4,%xmm1,%xmm2", "660f3a0fd104", FLOW_ON, 0 },
	{ "vzeroupper", "c5f877", FLOW_ON, 0 },
	{ "vpxor %ymm1,%ymm2,%ymm3", "c5edefd9", FLOW_ON, 0 },
	{ "vpshufb (%rax),%ymm2,%ymm3", "c4e26d0018", FLOW_ON, 0 },
	{ "rorx $0x3,%rax,%rbx", "c4e3fbf0d803", FLOW_ON, 0 },
	{ "vpshufd $0x1,%ymm1,%ymm2", "c5fd70d101", FLOW_ON, 0 },
	{ "ud2", "0f0b", FLOW_ON, 0 },
	{ "call .+256", "e8fb000000", FLOW_ON, 0 },
	{ "call *%rax", "ffd0", FLOW_ON, 0 },
	{ "nop", "90", FLOW_FILLER, 0 },
	{ "xchg %ax,%ax", "6690", FLOW_FILLER, 0 },
	{ "nopl (%rax,%rax,1)", "0f1f0400", FLOW_FILLER, 0 },
	{ "cs nopw 0x100(%rax,%rax,1)", "2e660f1f840000010000", FLOW_FILLER, 0 },
	{ "int3", "cc", FLOW_FILLER, 0 },
	{ "je .+16", "740e", FLOW_BRANCH, 16 },
	{ "jne .-126", "7580", FLOW_BRANCH, -126 },
	{ "jg .+4096", "0f8ffa0f0000", FLOW_BRANCH, 4096 },
	{ "jb .-4096", "0f82faefffff", FLOW_BRANCH, -4096 },
	{ "loop .-4", "e2fa", FLOW_BRANCH, -4 },
	{ "jrcxz .+8", "e306", FLOW_BRANCH, 8 },
	{ "jmp .+0", "ebfe", FLOW_JUMP, 0 },
	{ "jmp .+129", "eb7f", FLOW_JUMP, 129 },
	{ "jmp .-74565", "e9b6dcfeff", FLOW_JUMP, -74565 },
	{ "jmp *%rax", "ffe0", FLOW_INDIRECT, 0 },
	{ "notrack jmp *0x100(,%rax,8)", "3eff24c500010000", FLOW_INDIRECT, 0 },
	{ "ret", "c3", FLOW_STOP, 0 },
	{ "ret $0x8", "c20800", FLOW_STOP, 0 },
	{ "iretq", "48cf", FLOW_STOP, 0 },
};

static const struct listing i386_code[] = {
	{ "inc %eax", "40", FLOW_ON, 0 },
	{ "dec %edi", "4f", FLOW_ON, 0 },
	{ "mov 0x11223344,%eax", "a144332211", FLOW_ON, 0 },
	{ "mov $0x1,%eax", "b801000000", FLOW_ON, 0 },
	{ "mov %fs:0x10,%edx", "648b1510000000", FLOW_ON, 0 },
	{ "pusha", "60", FLOW_ON, 0 },
	{ "jne .-512", "0f85fafdffff", FLOW_BRANCH, -512 },
	{ "jmp *(%eax)", "ff20", FLOW_INDIRECT, 0 },
	{ "ret", "c3", FLOW_STOP, 0 },
};

static const struct listing arm64_code[] = {
	{ "stp x29, x30, [sp, #-16]!", "fd7bbfa9", FLOW_ON, 0 },
	{ "paciasp", "3f2303d5", FLOW_ON, 0 },
	{ "bl .+256", "40000094", FLOW_ON, 0 },
	{ "blr x1", "20003fd6", FLOW_ON, 0 },
	{ "nop", "1f2003d5", FLOW_FILLER, 0 },
	{ "b .+8", "02000014", FLOW_JUMP, 8 },
	{ "b .-134217728", "00000016", FLOW_JUMP, -134217728 },
	{ "b .+134217724", "ffffff15", FLOW_JUMP, 134217724 },
	{ "b.ne .-4", "e1ffff54", FLOW_BRANCH, -4 },
	{ "b.eq .+1048572", "e0ff7f54", FLOW_BRANCH, 1048572 },
	{ "cbz x0, .+32", "000100b4", FLOW_BRANCH, 32 },
	{ "cbnz w1, .-1048576", "01008035", FLOW_BRANCH, -1048576 },
	{ "tbz w0, #3, .+32764", "e0ff1b36", FLOW_BRANCH, 32764 },
	{ "tbnz x0, #63, .-32768", "0000fcb7", FLOW_BRANCH, -32768 },
	{ "br x16", "00021fd6", FLOW_INDIRECT, 0 },
	{ "braaz x1", "3f081fd6", FLOW_INDIRECT, 0 },
	{ "ret", "c0035fd6", FLOW_STOP, 0 },
	{ "retaa", "ff0b5fd6", FLOW_STOP, 0 },
};

static void check_listings(const char *name, const struct listing *listings, size_t count,
			   struct arena *arena)
{
	const struct arch *arch = arch_named(name);
	const struct instruction_set *set = instruction_set_of(arch);

	check(name, set);
	for (const struct listing *want = listings; want < listings + count; want++) {
		struct buffer code = { .arena = arena };
		uint64_t byte;

		for (const char *hex = want->hex; *hex; hex += 2) {
			check(want->text, parse_number(arena_strndup(arena, hex, 2), 16, &byte));
			put_byte(&code, (uint8_t)byte);
		}
		for (size_t size = 0; size < code.size; size++)
			check(want->text,
			      !set->decode((struct bytes){ code.at, size }, arch).length);
		put_text(&code, "what follows");

		struct instruction got = set->decode(buffer_bytes(&code), arch);

		check(want->text, got.length == strlen(want->hex) / 2);
		check(want->text, got.flow == want->flow);
		if (want->flow == FLOW_BRANCH || want->flow == FLOW_JUMP)
			check(want->text, got.distance == want->distance);
	}
}

static void decodes_x86_64(void **state)
{
	check_listings("x86_64", x86_64_code, COUNT_OF(x86_64_code), *state);
}

static void decodes_i386(void **state)
{
	check_listings("i386", i386_code, COUNT_OF(i386_code), *state);
}

static void decodes_arm64(void **state)
{
	check_listings("arm64", arm64_code, COUNT_OF(arm64_code), *state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(decodes_x86_64),
		TEST(decodes_i386),
		TEST(decodes_arm64),
	};

	return cmocka_run_group_tests_name("instructions", tests, NULL, NULL);
}
