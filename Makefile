# make demo          prove a lock in C and the queued spinlock, replay both proofs, and break a lock
# make test          formatting, lints, the Rust tests, and `make verify`
# make browser       test the page of `explain --html` in headless Chromium
# make verify        build the proofs, audit them, and replay every certificate against its source
# make certificates  regenerate certificates/ from certificates/index.tsv
# make conformance   check the tables of expected results in SHARED; ONLY picks sections, REPLAY=all replays every proof
# make kernel        fetch Linux's qspinlock.c, prove it for three and four CPUs, replay both proofs, and break it
# make bench         measure; ONLY picks sections

CARGO ?= cargo
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SHARED ?= ../shared
TARGET := $(or $(CARGO_TARGET_DIR),target)
DEBUG := $(TARGET)/debug/sracert
RELEASE := $(TARGET)/release/sracert
# A build in one piece takes a third less work than an incremental one, and runs faster.
WHOLE := $(addprefix --config profile.dev.package.sracert.,incremental=false codegen-units=1)
# The proof cache of the tests stays out of the home folder.
TEST_CACHE := SRACERT_CACHE=$(abspath $(TARGET))/tmp/coq-cache

.PHONY: demo test lint rust-tests browser verify proofs replay certificates conformance kernel bench debug release coq clang xz chromium corpus-libraries
.NOTPARALLEL:

demo: coq clang release
	$(RELEASE) check examples/c/spinlock.c --cert $(TARGET)/spinlock.cert
	$(RELEASE) verify $(TARGET)/spinlock.cert --source examples/c/spinlock.c
	$(RELEASE) check examples/c11/qspinlock.sra -D N=3 --cert $(TARGET)/qspinlock.cert
	$(RELEASE) verify $(TARGET)/qspinlock.cert --source examples/c11/qspinlock.sra
	$(RELEASE) check examples/c/ttas.c -D ROUNDS=0 -D BUG=2; test $$? = 1

# The unit tests take longest to compile, on one core. The lints have a folder of their own, and use the time that is left over.
test: coq clang
	+@nice -n 19 $(MAKE) --no-print-directory lint & lints=$$!; \
	  $(MAKE) --no-print-directory rust-tests verify; status=$$?; wait $$lints && exit $$status

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --target-dir $(TARGET)/lint --all-targets -- -D warnings

rust-tests: coq clang
	$(TEST_CACHE) $(CARGO) test --locked $(WHOLE)

browser: chromium
	$(CARGO) test --locked $(WHOLE) --test explain -- --ignored

verify: proofs replay

proofs: coq debug
	compiled=$$($(TEST_CACHE) $(DEBUG) proofs --jobs $(JOBS)) && \
	  $(MAKE) --no-print-directory -f coq.mk BUILD=$(TARGET)/coq COMPILED="$$compiled"

# Each row of the index gives a script its name, source, verdict and options, as $0, $1, $2 and the rest.
EACH_ROW := tail -n +2 certificates/index.tsv | xargs -L1 -P$(JOBS) sh -c

replay: coq debug
	@$(TEST_CACHE); export SRACERT_CACHE; $(EACH_ROW) '\
	  said=$$($(DEBUG) verify certificates/$$0.cert --source $$1 --jobs 1); status=$$?; \
	  case "$$status $$said" in "0 "*" $$2 "*) echo "$$said" | head -n 1;; *) echo "$$said"; echo "$$0: expected $$2"; exit 1;; esac'

certificates: release
	@$(EACH_ROW) '\
	  source=$$1; verdict=$$2; shift 2; \
	  said=$$($(RELEASE) check $$source "$$@" --jobs 1 --cert certificates/$$0.cert --json); \
	  case "$$said" in *\"verdict\":\"$$verdict\",\"certified\":true*) echo "$$0: $$verdict";; *) echo "$$said"; exit 1;; esac'

conformance:
ifeq ($(wildcard $(SHARED)/programs),)
	@echo "Skipping the conformance tables: there are none in $(SHARED)."
else
	@$(MAKE) --no-print-directory coq clang corpus-libraries
	$(TEST_CACHE) SRACERT_SHARED=$(abspath $(SHARED)) SRACERT_REPLAY=$(REPLAY) \
	  $(CARGO) test --locked --release --test conformance -- $(ONLY)
endif

KERNEL := $(TARGET)/kernel
HARNESS := examples/kernel/harness.c -I $(KERNEL)/linux

# Checks the harness with the macros $2, which must give the exit code $3, and replays the certificate as $1.
define kernel-case
$(RELEASE) check $(HARNESS) $2 --mixed-size widen --hangs --cert $(KERNEL)/$1.cert; test $$? = $3
$(RELEASE) verify $(KERNEL)/$1.cert --source $(HARNESS) $2
endef

kernel: coq clang release $(KERNEL)/linux
	@cat $(KERNEL)/linux/version
	$(call kernel-case,three-for-ever,-D N=3 -D ROUNDS=0,0)
	$(call kernel-case,four-once,-D N=4 -D LINK_RELEASES=0,0)
	$(call kernel-case,four-without-wmb,-D N=4 -D LINK_RELEASES=0 -D WMB=0,1)

$(KERNEL)/linux: | xz
	examples/kernel/fetch.sh $@

bench: coq clang corpus-libraries
	SRACERT_SHARED=$(abspath $(SHARED)) $(CARGO) bench --locked --bench figures -- $(ONLY)

debug:
	$(CARGO) build --locked $(WHOLE)

release:
	$(CARGO) build --locked --release

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

# Unless the command or the file $1 is there, installs Debian's package $2, or else asks for $3.
define need
@command -v $1 >/dev/null || test -f $1 || { \
  command -v apt-get >/dev/null && \
  echo "$1 is missing. Installing it with: $(strip $(SUDO) apt-get) install $2" && \
  { $(SUDO) apt-get update; $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y $2; }; } || { \
  echo "Please install $3, so that $1 is found (Debian's package is $2)." >&2; exit 1; }
endef

coq:
	$(call need,coqc,coq,Coq 8.16)

clang:
	$(call need,$(or $(CLANG),clang),clang,clang 14 or later)

xz:
	$(call need,xz,xz-utils,XZ Utils)

# What the C and C++ programs of the conformance tables include. Cargo fetches the crates.
corpus-libraries:
	$(call need,/usr/include/ck_ring.h,libck-dev,Concurrency Kit)
	$(call need,/usr/include/boost/lockfree/spsc_queue.hpp,libboost1.81-dev,Boost)

chromium:
	$(call need,chromium,chromium,Chromium)
