// Package class holds the spec that shows a class to be safe for the others.
package class

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
)

var _ = Spec(catalog.TrialID, "Each claim gets a new, empty volume, apart from those of other claims and namespaces",
	InTheField, func(ctx SpecContext, t *Target) {
		t.ExpectNewVolumes(ctx)
		t.Observe("each claim gets a new, empty volume of its own")
	})
