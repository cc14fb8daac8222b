// Package cloud lists the changes that only a cloud or a Windows node could show.
package cloud

import (
	. "github.com/claimcheck/claimcheck/fixtures"
)

const needsAWS = "needs the EC2 API, which the in-tree plugin calls, and claimcheck's clusters reach no cloud"

var (
	_ = NotCovered("cloud/aws-attach-device-name", `An EBS attach no longer fails with "requested device X but found Y"`, ChangedIn117.SeePull(85675), needsAWS)
	_ = NotCovered("cloud/aws-describe-calls", "Attaching and detaching EBS volumes makes fewer DescribeVolumes calls", ChangedIn117.SeePull(84181), needsAWS)
	_ = NotCovered("cloud/aws-attach-after-detach", "An EBS volume can be attached straight after a detach", ChangedIn117.SeePull(83567), needsAWS)
	_ = NotCovered("cloud/openstack-descriptor-leak", "The OpenStack provider leaks no file descriptor", ChangedIn117.SeePull(82873),
		"needs OpenStack's API, which the in-tree provider calls, and claimcheck's clusters reach no cloud")
	_ = NotCovered("cloud/windows-gce-flush", "A GCE disk's cache is flushed when Windows unmounts it", ChangedIn117.SeePull(83591),
		"needs a Windows node with a GCE disk, and kind's nodes are Linux containers")
)
