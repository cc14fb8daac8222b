package target

import (
	"context"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// Examine is Discover for a first driver config. It only reads, and so needs fewer permissions than a run.
// With no class named, it takes the cluster's only one.
func Examine(ctx context.Context, settings config.ForTarget) (Target, error) {
	client, err := Connect(ctx, settings)
	if err != nil {
		return Target{}, err
	}
	ctx, cancel := poll.Within(ctx, settings.Scale.AtLeast(discoverTimeout))
	defer cancel()
	s, err := takeSurvey(ctx, client, settings.Config.Workload)
	if err != nil {
		return Target{}, err
	}
	if classes := s.userClasses(); settings.StorageClass == "" && len(classes) == 1 {
		settings.StorageClass = classes[0].Name
	}
	t, err := infer(settings, s)
	t.Config.DriverPods = selectorsOf(s.podsOf(t.Class.Provisioner))
	return t, err
}
