package judge

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/tap"
)

func TestACallThatComesAgainHasToSucceedAgain(t *testing.T) {
	g := NewWithT(t)
	twice := func(action tap.Action, code, volume string) []tap.Call {
		const method = "/csi.v1.Controller/DeleteVolume"
		return []tap.Call{{FullMethod: method, Volume: "a", Code: tap.OK, Action: action}, {FullMethod: method, Volume: volume, Code: code}}
	}
	for _, action := range []tap.Action{tap.Repeat, tap.LoseReply} {
		g.Expect(Repeats(twice(action, "NotFound", "a"))).To(ConsistOf(HaveField("Text", ContainSubstring("again: rpc error: code = NotFound"))))
		for _, allowed := range [][]tap.Call{twice(action, tap.OK, "a"), twice(action, "Aborted", "a"), twice(action, "NotFound", "b"), twice(tap.Kill, "Internal", "a")} {
			g.Expect(Repeats(allowed)).To(BeEmpty())
		}
	}
}

func TestANameGetsOneID(t *testing.T) {
	g := NewWithT(t)
	volume := func(name, id, code string) tap.Call {
		return tap.Call{FullMethod: "/csi.v1.Controller/CreateVolume", Name: name, Volume: id, Code: code, Action: tap.Twin}
	}
	snapshot := func(id string) tap.Call {
		return tap.Call{FullMethod: "/csi.v1.Controller/CreateSnapshot", Name: "a", Volume: "1", Snapshot: id, Code: tap.OK}
	}
	fine := []tap.Call{volume("a", "1", tap.OK), volume("a", "", "Aborted"), volume("a", "", "Internal"), volume("a", "1", tap.OK), volume("b", "2", tap.OK), snapshot("s")}
	g.Expect(MadeTwice(fine)).To(BeEmpty())
	g.Expect(Ungraceful(fine)).To(ConsistOf("CreateVolume with Internal"))
	g.Expect(MadeTwice(append(fine, volume("a", "3", tap.OK), snapshot("t")))).To(HaveLen(2))
}

func TestRepliesAreHeldToTheMusts(t *testing.T) {
	const zoneA, zoneB = `[{"segments": {"acme.example/zone": "a"}}]`, `[{"segments": {"acme.example/zone": "b"}}]`
	const create = `{"capacity_range": {"required_bytes": 10, "limit_bytes": 20}, "accessibility_requirements": {"requisite": ` + zoneA + `}}`
	for _, c := range []struct{ method, request, reply, want string }{
		{"Controller/CreateVolume", create, `{"volume": {"volume_id": "v"}}`, ""},
		{"Controller/CreateVolume", create, `{"volume": {"volume_id": "v", "capacity_bytes": 20, "accessible_topology": ` + zoneA + `}}`, ""},
		{"Controller/CreateVolume", create, `{}`, "volume_id is empty"},
		{"Controller/CreateVolume", create, `{"volume": {"volume_id": "` + strings.Repeat("v", 129) + `"}}`, "129 bytes"},
		{"Controller/CreateVolume", create, `{"volume": {"volume_id": "v", "capacity_bytes": 9}}`, "at least the 10"},
		{"Controller/CreateVolume", create, `{"volume": {"volume_id": "v", "capacity_bytes": 21}}`, "limit of 20"},
		{"Controller/CreateVolume", create, `{"volume": {"volume_id": "v", "accessible_topology": ` + zoneB + `}}`, "none of the requisite"},
		{"Controller/ControllerExpandVolume", `{"capacity_range": {"required_bytes": 10}}`, `{}`, "capacity_bytes is 0"},
		{"Controller/CreateSnapshot", `{"source_volume_id": "v"}`, `{"snapshot": {"snapshot_id": "s", "source_volume_id": "v"}}`, "creation_time"},
		{"Node/NodeGetVolumeStats", `{}`, `{"usage": [{"used": -1, "unit": "BYTES"}]}`, "negative"},
		{"Node/NodeGetInfo", `{}`, `{"node_id": "n", "accessible_topology": {"segments": {"zone": "a b"}}}`, "not in CSI's form"},
		{"Identity/GetPluginInfo", `{}`, `{"name": "acme_", "vendor_version": "1"}`, "no domain name"},
	} {
		call := tap.Call{FullMethod: "/csi.v1." + c.method, Request: []byte(c.request), Reply: []byte(c.reply), Code: tap.OK}
		want := BeEmpty()
		if c.want != "" {
			want = ConsistOf(HaveField("Text", ContainSubstring(c.want)))
		}
		NewWithT(t).Expect(Replies([]tap.Call{call}, []string{"VOLUME_ACCESSIBILITY_CONSTRAINTS"})).To(want, c.reply)
	}
	NewWithT(t).Expect(Replies([]tap.Call{{Code: "Code(99)", Details: 1}}, nil)).To(HaveLen(3))
}

func TestEveryDutyIsAMethodOfCSI(t *testing.T) {
	for service, byCapability := range duties {
		for _, methods := range byCapability {
			for _, method := range methods {
				request, _ := tap.NewMessages("/csi.v1." + service + "/" + method)
				NewWithT(t).Expect(request).NotTo(BeNil(), method)
			}
		}
	}
}
