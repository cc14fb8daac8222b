# `make help` lists the targets. Any flag of claimcheck can be set as CLAIMCHECK_<FLAG>.

# Static, so that the same binary runs in the nodes; and one set of flags, so that all builds share a cache.
export CGO_ENABLED := 0
GO_FLAGS := -trimpath
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS = -s -w -X github.com/claimcheck/claimcheck/internal/buildinfo.version=$(VERSION)

# These reach claimcheck as variables, so no shell ever reads a label expression.
ifdef K8S
e2e matrix report: export CLAIMCHECK_KUBERNETES := $(K8S)
endif
ifdef LABELS
e2e matrix: export CLAIMCHECK_LABEL_FILTER := $(LABELS)
endif

.PHONY: help build e2e matrix
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/claimcheck
	go build $(GO_FLAGS) -ldflags '$(LDFLAGS)' -o bin/claimcheck ./cmd/claimcheck
