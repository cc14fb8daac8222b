//go:build linux

package service_test

import (
	"testing"

	"github.com/kubernetes-csi/csi-test/v5/pkg/sanity"
)

func TestSanity(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	config := sanity.NewTestConfig()
	config.Address = "unix://" + r.path("a.sock")
	config.TargetPath, config.StagingPath = r.path("target"), r.path("staging")
	config.IdempotentCount = 2
	sanity.Test(t, config)
	r.expectNothingLeft()
}
