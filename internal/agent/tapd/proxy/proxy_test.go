package proxy_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

type (
	request = csi.NodePublishVolumeRequest
	reply   = csi.NodePublishVolumeResponse
)

func TestUnknownFieldsMetadataAndTheDeadlinePassThrough(t *testing.T) {
	g, r := NewWithT(t), newRig(t)
	unknown := protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "from a later CSI")
	deadline := time.Now().Add(time.Hour)
	r.publish = func(ctx context.Context, got *request) (*reply, error) {
		seen, _ := ctx.Deadline()
		_ = grpc.SetHeader(ctx, metadata.Pairs("trace", metadata.ValueFromIncomingContext(ctx, "trace")[0]))
		_ = grpc.SetTrailer(ctx, metadata.Pairs("deadline", seen.Sub(deadline).Round(time.Minute).String()))
		answer := &reply{}
		answer.ProtoReflect().SetUnknown(got.ProtoReflect().GetUnknown())
		return answer, nil
	}
	ctx, cancel := context.WithDeadline(metadata.AppendToOutgoingContext(t.Context(), "trace", "7"), deadline)
	defer cancel()
	sent := &request{VolumeId: "ours"}
	sent.ProtoReflect().SetUnknown(unknown)
	var header, trailer metadata.MD
	answer, err := csi.NewNodeClient(r.tapped).NodePublishVolume(ctx, sent, grpc.Header(&header), grpc.Trailer(&trailer))
	g.Expect(err).To(Succeed())
	g.Expect([]byte(answer.ProtoReflect().GetUnknown())).To(Equal(unknown))
	g.Expect([][]string{header["trace"], trailer["deadline"]}).To(Equal([][]string{{"7"}, {"0s"}}))
}

func TestAStatusKeepsItsDetails(t *testing.T) {
	g, r := NewWithT(t), newRig(t)
	refusal, err := status.New(codes.NotFound, "no such volume").WithDetails(wrapperspb.String("detail"))
	g.Expect(err).To(Succeed())
	r.publish = func(context.Context, *request) (*reply, error) { return nil, refusal.Err() }
	g.Expect(r.call(t.Context(), "ours")).To(MatchError(refusal.Err()))
	g.Expect(r.recorded()).To(ConsistOf(And(HaveField("Code", "NotFound"), HaveField("Message", "no such volume"), HaveField("Details", 1),
		HaveField("Node", "worker"), HaveField("Driver", "driver.example"))))
}

func TestAnOpenCallIsInTheRecordAndCanBeCancelled(t *testing.T) {
	g, r := NewWithT(t), newRig(t)
	arrived, ended := make(chan struct{}), make(chan error)
	r.publish = func(ctx context.Context, _ *request) (*reply, error) {
		close(arrived)
		<-ctx.Done()
		ended <- ctx.Err()
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _ = r.call(ctx, "ours") }()
	<-arrived
	g.Expect(r.recorded()).To(ConsistOf(HaveField("Code", "")))
	cancel()
	g.Expect(<-ended).To(MatchError(context.Canceled))
	g.Eventually(r.recorded, time.Minute).Should(ConsistOf(HaveField("Code", "Canceled")))
}

func TestUnknownServicesAndStreamsPassThrough(t *testing.T) {
	g, r := NewWithT(t), newRig(t)
	client := grpc_health_v1.NewHealthClient(r.tapped)
	_, err := client.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "absent"})
	g.Expect(status.Code(err)).To(Equal(codes.NotFound))
	g.Expect(client.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})).To(HaveField("Status", grpc_health_v1.HealthCheckResponse_SERVING))

	watch, err := client.Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	g.Expect(err).To(Succeed())
	g.Expect(watch.Recv()).To(HaveField("Status", grpc_health_v1.HealthCheckResponse_SERVING))
	r.health.Shutdown()
	g.Expect(watch.Recv()).To(HaveField("Status", grpc_health_v1.HealthCheckResponse_NOT_SERVING))
}

func TestTheRecordHasKeysAndDigestsAndNoValue(t *testing.T) {
	g, r := NewWithT(t), newRig(t)
	const value, token, option = "correct-horse", "a-pod's-token", "battery-staple"
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	r.publish = func(context.Context, *request) (*reply, error) {
		return nil, status.Errorf(codes.PermissionDenied, "neither %s, %s nor %s", value, encoded, token)
	}
	_, err := csi.NewNodeClient(r.tapped).NodePublishVolume(t.Context(), &request{VolumeId: "ours", Secrets: map[string]string{"login": value},
		VolumeContext: map[string]string{"csi.storage.k8s.io/serviceAccount.tokens": token, "copy": value, "apiKey": option, "share": "/export"},
		VolumeCapability: &csi.VolumeCapability{AccessType: &csi.VolumeCapability_Mount{
			Mount: &csi.VolumeCapability_MountVolume{MountFlags: []string{"discard", "password=" + option}}}}})
	g.Expect(err).To(MatchError(ContainSubstring(value)), "the caller should get the driver's own words")

	call := r.recorded()[0]
	g.Expect(call.Secrets).To(Equal(map[string]string{"login": key.Digest(value)}))
	g.Expect(call.Inspected().MountFlags).To(Equal([]string{"discard", "password=[redacted]"}))
	files, _ := filepath.Glob(filepath.Join(r.dir, "*.jsonl"))
	saved, err := os.ReadFile(files[0])
	g.Expect(err).To(Succeed())
	g.Expect(string(saved)).To(ContainSubstring("/export"))
	for _, secret := range []string{value, encoded[:12], token, option} {
		g.Expect(string(saved)).NotTo(ContainSubstring(secret))
	}
}

// The difference between the two is what the tap adds to a call.
func BenchmarkCall(b *testing.B) {
	r := newRig(b)
	const pod, volume = "0b9d7c1e-5a54-4a6f-8f0e-3c2f6f1f2a11", "pvc-6e1f0c52-9d3b-4c57-b1a4-7f0d2a9c8e33"
	sent := &request{VolumeId: "ours", TargetPath: "/var/lib/kubelet/pods/" + pod + "/volumes/kubernetes.io~csi/" + volume + "/mount",
		Secrets: map[string]string{"username": "storage-admin", "password": "correct-horse-battery"},
		VolumeContext: map[string]string{"csi.storage.k8s.io/pod.name": "database-0", "csi.storage.k8s.io/pod.uid": pod, "csi.storage.k8s.io/pv/name": volume,
			"storage.kubernetes.io/csiProvisionerIdentity": "1700000000000-8081-driver.example"},
		VolumeCapability: &csi.VolumeCapability{AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{FsType: "xfs", MountFlags: []string{"discard"}}}}}
	run := func(conn *grpc.ClientConn) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				if _, err := csi.NewNodeClient(conn).NodePublishVolume(b.Context(), sent); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	b.Run("direct", run(r.direct))
	b.Run("tapped", run(r.tapped))
}
