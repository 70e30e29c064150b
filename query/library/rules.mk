# libprobedex is the command's own core, and what makes them public.

VERSION := $(shell sed -n 's/^.define PROBEDEX_VERSION "\(.*\)"/\1/p' schema/format.h)
SONAME = libprobedex.so.1
LIBRARY_PACKAGES = sqlite3 libzstd
OBJCOPY ?= objcopy

LIBRARY_OBJECTS = $(LIBRARY) $(CORE) $(SCHEMA)

# Once they are linked into one, only the public functions need to stay global.
$(BUILD)/libprobedex.o: $(LIBRARY_OBJECTS)
	$(CC) -nostdlib -r -o $@ $^
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/libprobedex.a: $(BUILD)/libprobedex.o
	rm -f $@
	$(AR) rcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/libprobedex.o query/library/exports.map
	$(link) -shared -Wl,-soname,$(SONAME),--version-script,query/library/exports.map \
		$(call libraries,$(LIBRARY_PACKAGES))

$(BUILD)/libprobedex.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

all: $(BUILD)/libprobedex.a $(BUILD)/libprobedex.so
$(LIBRARY): | check-query

define PKG_CONFIG_FILE
prefix=$(PREFIX)
libdir=$(LIBDIR)
includedir=$${prefix}/include

Name: probedex
Description: A Linux kernel's inlined functions, lines, variables and types, from an index
Version: $(VERSION)
Requires.private: $(LIBRARY_PACKAGES)
Cflags: -I$${includedir}
Libs: -L$${libdir} -lprobedex
endef
