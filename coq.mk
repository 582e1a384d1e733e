# Builds all of coq/ in BUILD, and fails if any proof has a hole or rests on an assumption. `make proofs` runs it.

SOURCES := $(sort $(shell find coq -name '*.v'))
COPIES := $(SOURCES:coq/%=$(BUILD)/%)
MODULES := $(subst /,.,$(SOURCES:coq/%.v=Sracert/%))
ROOT := -Q $(BUILD) Sracert
HOLES := \b(Admitted|admit|give_up|Axioms?|Parameters?|Conjectures?|native_compute|bypass_check)\b|Unset[[:space:]]+(Guard|Positivity|Universe)

# What a deleted source left behind could still be imported.
ORPHANS := $(filter-out $(COPIES),$(shell find $(BUILD) -name '*.v' 2>/dev/null))
$(if $(ORPHANS),$(shell rm -r $(BUILD)))

.DELETE_ON_ERROR:

# coqchk checks every proof again, with the kernel alone. It ends with four lists, an entry a line: the axioms of all
# that is loaded, and what relies on each kind of check being off. It takes the standard library as checked, and so
# lists the fields of one sealed module there, which have proofs. Any other entry is an assumption.
$(BUILD)/audit.txt: $(COPIES:.v=.vo) coq.mk
	@if grep -nE '$(HOLES)' $(SOURCES); then echo "These are holes in the proofs." >&2; exit 1; fi
	@echo coqchk
	@coqchk -silent -o -bytecode-compiler yes $(ROOT) $(addprefix -norec ,$(MODULES)) >$@ 2>&1 || { cat $@; exit 1; }
	@grep -q '^\* Axioms:' $@
	@if grep -E '^ +[^ ]' $@ | grep -v ' Coq\.ssr\.ssrunder\.'; then echo "These are assumptions." >&2; exit 1; fi
	@echo "$(words $(SOURCES)) Coq files checked, with no assumptions."

$(BUILD)/%.v: coq/%.v
	@mkdir -p $(@D) && cp $< $@

$(BUILD)/%.vo: $(BUILD)/%.v
	@echo coqc $*.v
	@coqc -q -noglob $(ROOT) $<

$(BUILD)/dependencies.mk: $(COPIES)
	@coqdep $(ROOT) $^ >$@

include $(BUILD)/dependencies.mk
