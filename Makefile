# `make help` lists the targets. Any flag of claimcheck can be set as CLAIMCHECK_<FLAG>.

# Static, so that the same binary runs in the nodes; and one set of flags, so that builds, tests and linters share a cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(shell go env GOFLAGS)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS = -s -w -X github.com/claimcheck/claimcheck/internal/sys/buildinfo.version=$(VERSION)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
REPORTS ?= jobs/*

# These reach claimcheck as variables, so no shell ever reads a label expression. It refuses an empty one.
ifneq ($(origin K8S),undefined)
e2e matrix soak report: export CLAIMCHECK_KUBERNETES := $(K8S)
endif
ifneq ($(origin LABELS),undefined)
e2e matrix upgrade: export CLAIMCHECK_LABEL_FILTER := $(LABELS)
endif

.PHONY: help build host e2e matrix upgrade soak faults soak-faults bench docs versions report test test-cluster test-hosts lint dist
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/claimcheck
	go build -ldflags '$(LDFLAGS)' -o bin/claimcheck ./cmd/claimcheck

host: ## Make sure that a container engine answers
	@hack/setup-host.sh

e2e: build ## Run the specs on one version [K8S=1.29] [LABELS=...]
	@bin/claimcheck list >/dev/null
	@hack/setup-host.sh
	bin/claimcheck run

matrix: build ## Run the specs on several versions [K8S=1.17-1.29] [LABELS=...]
	@bin/claimcheck list --versions "$${CLAIMCHECK_KUBERNETES:-all}" >/dev/null
	@hack/setup-host.sh
	bin/claimcheck matrix

upgrade: export CLAIMCHECK_FROM = $(or $(FROM),1.33)
upgrade: export CLAIMCHECK_TO = $(or $(TO),1.34)
upgrade: build ## Upgrade a cluster in place, and judge its volumes [FROM=1.33] [TO=1.34]
	@bin/claimcheck upgrade --dry-run >/dev/null
	@hack/setup-host.sh
	bin/claimcheck upgrade

soak: export CLAIMCHECK_DURATION = $(or $(DURATION),5m)
soak: build ## Play random histories on one version [K8S=1.29] [DURATION=5m]
	@bin/claimcheck soak --dry-run >/dev/null
	@hack/setup-host.sh
	bin/claimcheck soak

soak-faults: build host ## See how soon a soak finds each fault, and write docs/soak-faults.md [FAULTS=a,b] [RESUME=1]
	go build -o bin/faults ./hack/faults
	bin/faults -soak $(if $(RESUME),-resume) "$$FAULTS"

faults: build host ## See each seeded fault caught, and write docs/faults.md [FAULTS=a,b]
	go build -o bin/faults ./hack/faults
	bin/faults "$$FAULTS"

bench: build host ## Time the baseline, the default and the floor, on an idle machine; or compare [AGAINST=commit] [ONLY=core]
	go build -o bin/bench ./hack/bench
	@bin/bench -against "$$AGAINST" -only "$$ONLY"

docs: build ## Write the manual's reference pages and deploy/rbac.yaml from the code
	bin/claimcheck list --commands >docs/commands.md
	bin/claimcheck list --config-keys >docs/config-keys.md
	bin/claimcheck list --capabilities >docs/capabilities.md
	bin/claimcheck rbac >deploy/rbac.yaml
	bin/claimcheck list --output markdown >docs/behaviours.md

versions: build ## Print the minors of a range as JSON [K8S=all]
	@bin/claimcheck list --versions '$(or $(K8S),all)' --output json

report: build ## Merge report folders into report/ [REPORTS=jobs/*] [K8S=...]
	bin/claimcheck report $(REPORTS) --out report

test: ## Run every test that needs no cluster
	go test $(TEST_FLAGS) -skip '^TestConformance$$' ./...

test-cluster: build host ## Test claimcheck itself against real clusters; needs root
	go test $(TEST_FLAGS) -tags cluster -count 1 -timeout 2h ./test/...

test-hosts: build host ## Run in VMs what this host cannot, and `make e2e` and `make test` as an ordinary user; needs root and QEMU [ONLY=WithCgroup] [ENGINE=/opt/docker] [SPECS=a,b]
	go test -v $(TEST_FLAGS) -tags cluster,hosts -count 1 -timeout 12h -run '^TestHost$(ONLY)' ./test/...

lint: ## Run go vet, golangci-lint, apidiff, actionlint and shellcheck
	go vet -tags cluster,hosts ./...
	hack/tool.sh golangci-lint run --build-tags cluster,hosts
	hack/apidiff.sh
	hack/tool.sh shellcheck .ci/run hack/*.sh internal/images/node/entrypoint internal/images/node/kubelet-cgroups internal/images/vm/boot test/testdata/stock-vm-boot
	hack/tool.sh actionlint

dist: ## Build the release archives and their checksums in dist/ [PLATFORMS=linux-amd64 ...]
	hack/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)
