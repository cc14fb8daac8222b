package target

import (
	"context"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// Examine gathers what a first driver config should say. It only reads, and so needs fewer permissions than a run.
func Examine(ctx context.Context, options Options) (driverconfig.Findings, error) {
	var none driverconfig.Findings
	client, err := options.Connect(ctx)
	if err != nil {
		return none, err
	}
	ctx, cancel := poll.Within(ctx, discoverTimeout)
	defer cancel()
	s, err := takeSurvey(ctx, client, options.Config.Workload)
	if err != nil {
		return none, err
	}
	if classes := s.userClasses(); options.StorageClass == "" && len(classes) == 1 {
		options.StorageClass = classes[0].Name
	}
	t, err := infer(options, s)
	if err != nil {
		return none, err
	}
	return driverconfig.Findings{StorageClass: t.Class.Name, Attach: t.Attach, Expansion: t.Expansion, Remarks: t.Assumptions,
		DriverPods: selectorsOf(s.podsOf(t.Class.Provisioner))}, nil
}
