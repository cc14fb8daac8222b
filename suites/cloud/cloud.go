// Package cloud holds the specs on what v1.17 changed in the in-tree cloud providers.
package cloud

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// The fix is in the provider's own copy of the helper that makes a subpath's folders. The kubelet makes them with
// the original, which had the same fault, so that is the one that a cluster can show.
var _ = Spec("cloud/openstack-descriptor-leak", "The kubelet's twin of the OpenStack provider's mount helper leaks no file descriptor",
	ChangedIn117.Needs(CSIDriver, capability.NodeAccess).OnlyWith(Feature(versions.OpenStackProvider)).SeePull(82873, 79534), func(ctx SpecContext, t *Target) {
		inside.ExpectFoldersClosed(ctx, t)
		t.Observe("the kubelet's copy of the helper closes its folders; the provider's own copy is not run")
	})

var _ = NotCovered("cloud/windows-gce-flush", "A GCE disk's cache is flushed when Windows unmounts it", ChangedIn117.SeePull(83591),
	"needs a Windows node with a GCE disk, and kind's nodes are Linux containers")
