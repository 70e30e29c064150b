/*
 * The text is built from its end. Each round takes one step towards the root:
 *
 *	at the root of a mount that is mounted somewhere	go to that mount point
 *	at the root of a namespace's first mount		the path is whole
 *	at the root of a mount that is detached			put "FILESYSTEM:" before it all
 *	at another dentry that is its own parent		the same
 *	anywhere else						put "/NAME" before it, and go up
 *
 * The fourth is for what has no place in the tree, such as a pipe or a socket.
 */
#include "query/bpf/path.h"

#include "query/expr/snippets.h"

enum { MOST_STEPS = 64, END = MAX_STRING - 2, LONGEST_FILESYSTEM = 32 };

#define DENTRY "((struct dentry *)dentry)"
#define MOUNT "((struct mount *)mount)"

/* A name that is being looked up is not hashed either, but it has no inode yet. */
#define IS_DELETED                                                                             \
	"!" DENTRY "->d_hash.pprev && " DENTRY "->d_inode && dentry != (unsigned long)" DENTRY \
	"->d_parent"

struct walk {
	struct compiler *compiler;
	bool (*compile)(struct compiler *, const struct term *, unsigned);
	struct snippets snippets;
	long dentry, mount, start, length; /* temporaries; `start` is the text's offset */
	long marks;			   /* a temporary with PATH_CUT and PATH_DELETED */
	struct label cut;
	bool ok;
};

/* Leaves the snippet's number in R0. */
static void compute(struct walk *walk, const char *snippet)
{
	const struct term *term = walk->ok ? snippet_term(&walk->snippets, snippet) : NULL;

	walk->ok = term && walk->compile(walk->compiler, term, 64);
}

static void assign(struct walk *walk, long temporary, const char *snippet)
{
	compute(walk, snippet);
	asm_store(walk->compiler->out, 8, REG_SCRATCH, temporary, R0);
}

static void jump_if(struct walk *walk, const char *snippet, struct label to)
{
	compute(walk, snippet);
	asm_jump_if(walk->compiler->out, R0, BPF_JNE, 0, to);
}

/* Moves the start back by R2 bytes, and leaves its address in R1. One byte always stays free. */
static void make_room(struct walk *walk)
{
	struct assembler *out = walk->compiler->out;

	asm_load(out, 8, R1, REG_SCRATCH, walk->start);
	asm_operate(out, BPF_SUB, R1, R2);
	asm_jump_if(out, R1, BPF_JGT, END, walk->cut);
	asm_store(out, 8, REG_SCRATCH, walk->start, R1);
	asm_operate(out, BPF_ADD, R1, REG_SCRATCH);
	asm_operate_with(out, BPF_ADD, R1, (int32_t)SCRATCH(path) + 1);
}

static void prepend_character(struct walk *walk, char character)
{
	asm_constant(walk->compiler->out, R2, 1);
	make_room(walk);
	asm_store_constant(walk->compiler->out, 1, R1, 0, character);
}

/* Prepends as many bytes as the temporary `length` says, from the address in R0. */
static void prepend_text(struct walk *walk)
{
	struct assembler *out = walk->compiler->out;

	asm_move(out, R3, R0);
	asm_load(out, 8, R2, REG_SCRATCH, walk->length);
	asm_jump_if(out, R2, BPF_JGT, MAX_COMPONENT, walk->cut);
	make_room(walk);
	asm_call(out, BPF_FUNC_probe_read);
	asm_jump_if(out, R0, BPF_JNE, 0, walk->compiler->fault);
}

static void prepend_name(struct walk *walk)
{
	assign(walk, walk->length, DENTRY "->d_name.len");
	compute(walk, DENTRY "->d_name.name");
	prepend_text(walk);
}

static void prepend_filesystem(struct walk *walk)
{
	struct assembler *out = walk->compiler->out;
	struct label named = asm_label(out);

	jump_if(walk, "begun", named);
	prepend_name(walk);
	asm_place(out, named);
	prepend_character(walk, ':');
	compute(walk, DENTRY "->d_sb->s_type->name");
	asm_move(out, R3, R0);
	asm_address(out, R1, REG_SCRATCH, SCRATCH(text));
	asm_constant(out, R2, LONGEST_FILESYSTEM);
	asm_call(out, BPF_FUNC_probe_read_str);
	asm_jump_if(out, R0, BPF_JSLE, 0, walk->compiler->fault);
	asm_add(out, R0, -1, R1);
	asm_store(out, 8, REG_SCRATCH, walk->length, R0);
	asm_address(out, R0, REG_SCRATCH, SCRATCH(text));
	prepend_text(walk);
}

static void compile_rounds(struct walk *walk, struct label top, struct label outside)
{
	struct assembler *out = walk->compiler->out;
	struct label round = asm_label(out), within = asm_label(out), next = asm_label(out);

	asm_constant(out, REG_KEPT, 0);
	asm_place(out, round);
	jump_if(walk, "!mount || dentry != (unsigned long)" MOUNT "->mnt.mnt_root", within);
	jump_if(walk, "mount == (unsigned long)" MOUNT "->mnt_parent", top);
	assign(walk, walk->dentry, MOUNT "->mnt_mountpoint");
	assign(walk, walk->mount, MOUNT "->mnt_parent");
	asm_jump(out, next);
	asm_place(out, within);
	jump_if(walk, "dentry == (unsigned long)" DENTRY "->d_parent", outside);
	prepend_name(walk);
	prepend_character(walk, '/');
	assign(walk, walk->dentry, DENTRY "->d_parent");
	asm_place(out, next);
	asm_operate_with(out, BPF_ADD, REG_KEPT, 1);
	asm_jump_if(out, REG_KEPT, BPF_JLT, MOST_STEPS, round);
}

/*
 * A mount has no namespace after `umount -l`, and an error in its place if only the kernel uses
 * it. One that is not yet attached has an anonymous namespace, which kernels mark in two ways.
 */
static void jump_if_attached(struct walk *walk, struct label attached)
{
	static const char *const tests[] = { "!" MOUNT "->mnt_ns->is_anon", MOUNT "->mnt_ns->seq" };
	struct label detached = asm_label(walk->compiler->out);
	const char *is_named = "1";

	for (size_t i = COUNT_OF(tests); walk->ok && i--;)
		if (snippet_term(&walk->snippets, tests[i]))
			is_named = tests[i];
	jump_if(walk, "!" MOUNT "->mnt_ns || " MOUNT "->mnt_ns < 0", detached);
	jump_if(walk, is_named, attached);
	asm_place(walk->compiler->out, detached);
}

static const struct term *kept(struct compiler *compiler, long temporary)
{
	return term_new(compiler->question->arena,
			(struct term){ .kind = TERM_KEPT, .number = (uint64_t)temporary });
}

/* Leaves in R0 the address that is so many bytes before the text. */
static void point_at_text(struct walk *walk, int before)
{
	struct assembler *out = walk->compiler->out;

	asm_load(out, 8, R0, REG_SCRATCH, walk->start);
	asm_operate_with(out, BPF_AND, R0, MAX_STRING - 1);
	asm_operate(out, BPF_ADD, R0, REG_SCRATCH);
	asm_operate_with(out, BPF_ADD, R0, (int32_t)SCRATCH(path) + 1 - before);
}

static void add_mark(struct walk *walk, int32_t mark)
{
	struct assembler *out = walk->compiler->out;

	asm_load(out, 8, R0, REG_SCRATCH, walk->marks);
	asm_operate_with(out, BPF_OR, R0, mark);
	asm_store(out, 8, REG_SCRATCH, walk->marks, R0);
}

static void mark_if_deleted(struct walk *walk)
{
	struct label linked = asm_label(walk->compiler->out);

	jump_if(walk, "!(" IS_DELETED ")", linked);
	add_mark(walk, PATH_DELETED);
	asm_place(walk->compiler->out, linked);
}

/* Leaves in R0 the address of the text, or of its marks if it has any. */
static void finish_text(struct walk *walk)
{
	struct assembler *out = walk->compiler->out;
	struct label done = asm_label(out);

	point_at_text(walk, 0);
	asm_load(out, 8, R1, REG_SCRATCH, walk->marks);
	asm_jump_if(out, R1, BPF_JEQ, 0, done);
	point_at_text(walk, 1);
	asm_store(out, 1, R0, 0, R1);
	asm_place(out, done);
}

/* Only a path that is shown gets marks. A filter compares the text alone. */
static void compile_walk(struct walk *walk)
{
	struct compiler *compiler = walk->compiler;
	struct assembler *out = compiler->out;
	struct label top = asm_label(out), whole = asm_label(out), outside = asm_label(out),
		     built = asm_label(out);

	asm_store_constant(out, 8, REG_SCRATCH, walk->marks, 0);
	if (compiler->may_cut)
		mark_if_deleted(walk);
	asm_store_constant(out, 8, REG_SCRATCH, walk->start, END);
	asm_store_constant(out, 1, REG_SCRATCH, SCRATCH(path) + 1 + END, 0);
	compile_rounds(walk, top, outside);
	asm_jump(out, walk->cut);
	asm_place(out, top);
	jump_if_attached(walk, whole);
	asm_place(out, outside);
	prepend_filesystem(walk);
	asm_place(out, whole);
	jump_if(walk, "begun", built);
	prepend_character(walk, '/');
	asm_jump(out, built);
	asm_place(out, walk->cut);
	if (!compiler->may_cut)
		asm_jump(out, compiler->unknown);
	add_mark(walk, PATH_CUT);
	asm_place(out, built);
	finish_text(walk);
}

bool compile_path(struct compiler *compiler, const struct term *path,
		  bool (*compile)(struct compiler *, const struct term *, unsigned))
{
	uint32_t temporaries = compiler->temporaries;
	struct walk walk = { .compiler = compiler,
			     .compile = compile,
			     .snippets = snippets_of_kernel(compiler->question),
			     .cut = asm_label(compiler->out),
			     .ok = true };

	walk.dentry = compiler_temporary(compiler);
	walk.mount = compiler_temporary(compiler);
	walk.start = compiler_temporary(compiler);
	walk.length = compiler_temporary(compiler);
	walk.marks = compiler_temporary(compiler);
	snippets_define(&walk.snippets, "dentry", kept(compiler, walk.dentry));
	snippets_define(&walk.snippets, "mount", kept(compiler, walk.mount));
	snippets_define(&walk.snippets, "begun",
			term_plus(compiler->question->arena, kept(compiler, walk.start), -END));
	if (!compile(compiler, path->left, 64))
		return false;
	asm_store(compiler->out, 8, REG_SCRATCH, walk.dentry, R0);
	if (!compile(compiler, path->right, 64))
		return false;
	asm_store(compiler->out, 8, REG_SCRATCH, walk.mount, R0);
	compile_walk(&walk);
	compiler->temporaries = temporaries;
	return walk.ok;
}
