package target

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/claimcheck/claimcheck/driver"
)

// current is the target of this process's specs, which Ginkgo runs one at a time.
var current *Target

// Use hands this process's specs a target that their runner has discovered.
func Use(t Target) { current = &t }

// Current is the target that Use was given, or else the one that the environment names.
func Current(ctx context.Context) (Target, error) {
	if current != nil {
		return *current, nil
	}
	options, err := SettingsFromEnvironment().Options()
	for _, variable := range []string{"CONTEXT", "STORAGE_CLASS", "DRIVER_CONFIG"} {
		err = errors.Join(err, CheckNotEmpty("CLAIMCHECK_"+variable))
	}
	if err != nil {
		return Target{}, err
	}
	if options.Kubeconfig == "" {
		return Target{}, errors.New("no cluster was named, and claimcheck never picks one itself. " +
			"Run `claimcheck cluster up --write-kubeconfig FILE`, and set CLAIMCHECK_KUBECONFIG to that file's absolute path")
	}
	if !options.NamesClass() {
		options.StorageClass = driver.StorageClass
	}
	if notice := options.CommandNotice(); notice != "" {
		fmt.Fprintln(os.Stderr, notice)
	}
	t, err := Discover(ctx, options)
	if err == nil {
		Use(t)
	}
	return t, err
}
