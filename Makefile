# `make` builds probedex, probedex-trace, probedex-decode, probedex-export, probedex-fetch,
# probedex-index, libprobedex and probedex-sqlite.so in build/.
# It honours CC, CFLAGS, CPPFLAGS and LDFLAGS. BUILD names another directory to build in.
# STATIC=1 links the first three statically, and TRACE=0 leaves out --trace.
# The targets for installing and packaging are in scripts/package/rules.mk.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wold-style-definition -Wundef -Wvla -Wwrite-strings -Wpointer-arith
BASE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DXXH_INLINE_ALL -I. -I$(BUILD) $(WARNINGS) \
	-fPIC -fvisibility=hidden -ffunction-sections -fdata-sections

# Each library as pkg-config names it, and the oldest version that has what is used.
# README.md states the same versions.
QUERY_PACKAGES = sqlite3:3.31 libzstd:1.4 libxxhash:0.8 json-c:0.14
TRACING_PACKAGES = libtracefs:1.6 libtraceevent:1.6 libbpf:1.0
DECODING_PACKAGES = capstone:4.0
EXPORTING_PACKAGES = libelf:0.183 glib-2.0:2.58 libarchive:3.4
FETCHING_PACKAGES = libcurl:7.85 libsodium:1.0.18
INDEXER_PACKAGES = sqlite3:3.31 libzstd:1.4 libxxhash:0.8 libdw:0.183 libelf:0.183 \
	libdebuginfod:0.183 glib-2.0:2.58 zlib:1.2 liblzma:5.4 libarchive:3.4

names = $(foreach package,$(1),$(firstword $(subst :, ,$(package))))
system_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(call names,$(1))))
# libbpf brings libelf into a static link, and Debian 13's libelf.a calls these functions without
# having them. They run only when an ELF file is opened, and probedex never has libbpf open one.
LIBELF_GAPS = eu_search_tree_init eu_search_tree_fini eu_tsearch eu_tfind eu_tdelete
FILL_LIBELF_GAPS = $(LIBELF_GAPS:%=-Wl,--defsym=%=abort)
static_flags = -static $(if $(filter libbpf,$(call names,$(1))),$(FILL_LIBELF_GAPS))
# The second argument is 1 for a static link. xxHash is compiled in, so no program loads it.
libraries = $(if $(filter 1,$(2)),$(call static_flags,$(1))) $(shell $(PKG_CONFIG) --libs $(if $(filter 1,$(2)),--static) \
	$(filter-out libxxhash,$(call names,$(1))))
QUERY_LIBS = $(call libraries,$(QUERY_PACKAGES),$(STATIC))
TRACING_LIBS = $(call libraries,$(QUERY_PACKAGES) $(TRACING_PACKAGES),$(STATIC))
DECODING_LIBS = $(call libraries,$(QUERY_PACKAGES) $(DECODING_PACKAGES),$(STATIC))
EXPORTING_LIBS = $(call libraries,$(QUERY_PACKAGES) $(EXPORTING_PACKAGES))
INDEXER_LIBS = -pthread $(call libraries,$(INDEXER_PACKAGES))

# A folder is linked whole or not at all.
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/main.c,$(sort $(wildcard $(1:%=%/*.c)))))
query_objects = $(call objects_of,$(1:%=query/%))
SCHEMA := $(call objects_of,schema schema/*)
INDEXER := $(call objects_of,indexer indexer/*)
CORE := $(call query_objects,syntax store sites term types scope expr show filter kprobe bpf events \
	target tracefs discovery)
LIBRARY := $(call query_objects,library)
QUERY := $(CORE) $(call query_objects,compare decode sql output cli)
TRACING := $(call query_objects,plan engine engine/tracefs engine/bpf trace tally flow explain output/trace cli/trace)
DECODING := $(call query_objects,oops output/oops cli/oops)
EXPORTING := $(call query_objects,export cli/export)
FETCHING := $(BUILD)/query/fetch/main.o $(call query_objects,fetch)
QUERY_PROGRAM := $(BUILD)/query/main.o $(QUERY) $(SCHEMA)

# probedex-trace, -decode and -export are probedex with more linked in. Loading their libraries would
# slow every lookup, so the dynamic probedex hands over to them. The static one traces by itself, but
# Capstone would double its size.
ifeq ($(TRACE),0)
PROGRAMS = probedex probedex-decode probedex-export probedex-fetch probedex-index
STATIC_OBJECTS =
STATIC_PACKAGES = $(QUERY_PACKAGES)
else
PROGRAMS = probedex probedex-trace probedex-decode probedex-export probedex-fetch probedex-index
STATIC_OBJECTS = $(TRACING)
STATIC_PACKAGES = $(QUERY_PACKAGES) $(TRACING_PACKAGES)
endif

.PHONY: all bench tidy clean check-query check-tracing check-decoding check-exporting check-fetching check-indexer FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS:%=$(BUILD)/%)

link = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $(filter %.o,$^)

ifeq ($(STATIC),1)
$(BUILD)/probedex: $(BUILD)/static/probedex $(BUILD)/variant
	cp -f $< $@
else
$(BUILD)/probedex: $(QUERY_PROGRAM) $(BUILD)/variant
	$(link) $(QUERY_LIBS)
endif

# Those in static/ are static whatever STATIC says, and share their objects with the others.
$(BUILD)/static/probedex: $(QUERY_PROGRAM) $(STATIC_OBJECTS) $(BUILD)/variant
	@mkdir -p $(@D)
	$(link) $(call libraries,$(STATIC_PACKAGES),1)

$(BUILD)/probedex-trace: $(QUERY_PROGRAM) $(TRACING) $(BUILD)/variant
	$(link) $(TRACING_LIBS)

$(BUILD)/probedex-decode: $(BUILD)/variant
$(BUILD)/static/probedex-decode: private override STATIC = 1
$(BUILD)/probedex-decode $(BUILD)/static/probedex-decode: $(QUERY_PROGRAM) $(DECODING)
	@mkdir -p $(@D)
	$(link) $(DECODING_LIBS)

$(BUILD)/probedex-export: $(QUERY_PROGRAM) $(EXPORTING)
	$(link) $(EXPORTING_LIBS)

$(BUILD)/probedex-fetch: $(FETCHING) $(CORE) $(SCHEMA)
	$(link) $(call libraries,$(LIBRARY_PACKAGES) $(FETCHING_PACKAGES))

$(BUILD)/probedex-index: $(BUILD)/indexer/main.o $(INDEXER) $(SCHEMA)
	$(link) $(INDEXER_LIBS)

$(BUILD)/%.o: PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES))
$(DECODING): PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES) $(DECODING_PACKAGES))
$(EXPORTING): PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES) $(EXPORTING_PACKAGES))
$(FETCHING): PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES) $(FETCHING_PACKAGES))
$(TRACING): PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES) $(TRACING_PACKAGES))
$(BUILD)/indexer/%.o: PACKAGE_FLAGS = -pthread $(call system_flags,$(INDEXER_PACKAGES))

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(PACKAGE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Each of these files changes when its settings do, so that what depends on them is built again.
$(BUILD)/flags: export SETTINGS = $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
$(BUILD)/variant: export SETTINGS = $(STATIC) $(PROGRAMS)
$(BUILD)/flags $(BUILD)/variant: FORCE
	@mkdir -p $(@D)
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" > $@

# A program is built without the libraries that only the others need.
$(QUERY_PROGRAM): | check-query
$(TRACING): | check-query check-tracing
$(DECODING): | check-query check-decoding
$(EXPORTING): | check-query check-exporting
$(FETCHING): | check-query check-fetching
$(BUILD)/indexer/main.o $(INDEXER): | check-indexer
check-query: NEEDED = $(QUERY_PACKAGES)
check-indexer: NEEDED = $(INDEXER_PACKAGES)
check-decoding: NEEDED = $(DECODING_PACKAGES)
check-exporting: NEEDED = $(EXPORTING_PACKAGES)
check-fetching: NEEDED = $(FETCHING_PACKAGES)
check-tracing: NEEDED = $(TRACING_PACKAGES)
check-tracing: OTHERWISE = , or build all but --trace with: make TRACE=0
check-query check-indexer check-tracing check-decoding check-exporting check-fetching:
	@command -v $(PKG_CONFIG) >/dev/null || { echo "$(PKG_CONFIG) is needed; install it" >&2; exit 1; }
	@status=0; for package in $(NEEDED); do \
		name=$${package%:*} oldest=$${package#*:}; \
		$(PKG_CONFIG) --atleast-version=$$oldest $$name && continue; \
		found=$$($(PKG_CONFIG) --modversion $$name 2>/dev/null) || found=none; \
		echo "$$name $$oldest or later is needed, and $(PKG_CONFIG) finds $$found;" \
			"install its development package$(OTHERWISE)" >&2; \
		status=1; \
	done; exit $$status

$(BUILD)/indexer/write/database.o: $(BUILD)/schema.sql.inc
$(BUILD)/schema.sql.inc: schema/schema.sql
	@mkdir -p $(@D)
	sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $< > $@

bench:
	tests/bench/run

# The module fixture needs a kernel's headers.
TIDIED := $(filter-out %/module.c,$(wildcard schema/*.c query/*.c indexer/*.c */*/*.c */*/*/*.c))
TIDIED := $(filter-out build/%,$(sort $(TIDIED)))
tidy: $(TIDIED:%=tidy/%)
tidy/%: $(BUILD)/schema.sql.inc FORCE
	@clang-tidy-19 --quiet $* -- $(BASE_FLAGS) -Iquery/library $(call system_flags,$(INDEXER_PACKAGES) $(QUERY_PACKAGES) $(TRACING_PACKAGES) $(DECODING_PACKAGES) $(FETCHING_PACKAGES)) \
		-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000

clean:
	rm -rf $(BUILD)

include query/library/rules.mk query/extension/rules.mk scripts/package/rules.mk
-include $(wildcard tests/simulator/rules.mk) $(filter-out tests/simulator/%,$(wildcard tests/*/rules.mk))
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
