# `make` builds build/probedex and build/probedex-index. It honours CC, CFLAGS,
# CPPFLAGS and LDFLAGS. BUILD names another directory to build in.
# The targets for installing and packaging are in scripts/package/rules.mk.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wold-style-definition -Wundef -Wvla -Wwrite-strings -Wpointer-arith
# xxHash is compiled in, so the query tool does not load it.
BASE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DXXH_INLINE_ALL -I. -I$(BUILD) $(WARNINGS)

QUERY_PACKAGES = sqlite3 libzstd json-c
TRACE_PACKAGES = $(QUERY_PACKAGES) libtracefs libtraceevent
INDEXER_PACKAGES = sqlite3 libzstd libdw libelf glib-2.0 zlib libdebuginfod
system_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))

# STATIC=1 makes the query tool self-contained.
libraries = $(if $(filter 1,$(STATIC)),-static $(shell $(PKG_CONFIG) --static --libs $(1)),$(shell $(PKG_CONFIG) --libs $(1)))
QUERY_LIBS = $(call libraries,$(QUERY_PACKAGES))
TRACE_LIBS = $(call libraries,$(TRACE_PACKAGES))
INDEXER_LIBS = -pthread $(shell $(PKG_CONFIG) --libs $(INDEXER_PACKAGES))

objects_in = $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/main.c,$(sort $(wildcard $(1)/*.c $(1)/*/*.c))))
SCHEMA := $(call objects_in,schema)
TRACE := $(call objects_in,query/trace) $(BUILD)/query/commands/trace.o
HANDOVER := $(BUILD)/query/commands/handover.o
QUERY := $(filter-out $(TRACE) $(HANDOVER),$(call objects_in,query))
INDEXER := $(call objects_in,indexer)

.PHONY: all bench tidy clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/probedex $(BUILD)/probedex-trace $(BUILD)/probedex-index

# probedex-trace is probedex with --trace linked in. Loading its libraries would slow every
# lookup, so the dynamic probedex hands over to it; the static one needs no other program.
$(BUILD)/probedex: $(BUILD)/query/main.o $(QUERY) $(SCHEMA) $(if $(filter 1,$(STATIC)),$(TRACE),$(HANDOVER))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(if $(filter 1,$(STATIC)),$(TRACE_LIBS),$(QUERY_LIBS))

$(BUILD)/probedex-trace: $(BUILD)/query/main.o $(QUERY) $(SCHEMA) $(TRACE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TRACE_LIBS)

$(BUILD)/probedex-index: $(BUILD)/indexer/main.o $(INDEXER) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(INDEXER_LIBS)

$(BUILD)/%.o: PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES))
$(BUILD)/query/trace/%.o: PACKAGE_FLAGS = $(call system_flags,$(TRACE_PACKAGES))
$(BUILD)/indexer/%.o: PACKAGE_FLAGS = -pthread $(call system_flags,$(INDEXER_PACKAGES))

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(PACKAGE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Changes when the flags do, so that `make STATIC=1` after `make` builds again.
$(BUILD)/flags: export FLAGS = $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(STATIC)
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" > $@

$(BUILD)/indexer/write/database.o: $(BUILD)/schema.sql.inc
$(BUILD)/schema.sql.inc: schema/schema.sql
	@mkdir -p $(@D)
	sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $< > $@

bench:
	tests/bench/run

# The module fixture needs a kernel's headers.
TIDIED := $(filter-out %/module.c,$(wildcard schema/*.c query/*.c indexer/*.c */*/*.c tests/*/*/*.c))
TIDIED := $(filter-out build/%,$(sort $(TIDIED)))
tidy: $(TIDIED:%=tidy/%)
tidy/%: $(BUILD)/schema.sql.inc FORCE
	@clang-tidy --quiet $* -- $(BASE_FLAGS) $(call system_flags,$(INDEXER_PACKAGES) $(TRACE_PACKAGES)) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000

clean:
	rm -rf $(BUILD)

include scripts/package/rules.mk
-include $(wildcard tests/*/rules.mk)
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
