package run

import (
	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/spec/catalog"
)

// schedule runs up to procs specs at once, and then, one by one, those that have to be alone.
// It calls easing once the last of the first kind has started.
func schedule(specs []catalog.Spec, procs int, easing func(), run func(catalog.Spec)) {
	var together errgroup.Group
	together.SetLimit(procs)
	for _, spec := range specs {
		if !spec.Alone {
			together.Go(func() error {
				run(spec)
				return nil
			})
		}
	}
	easing()
	_ = together.Wait()
	for _, spec := range specs {
		if spec.Alone {
			run(spec)
		}
	}
}
