package standin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"
)

// What a plugin prints as the kubelet calls it. The kubelet's reason follows RefusedLine.
const (
	AskedLine      = "asked for its name and versions"
	RegisteredLine = "told that it is registered"
	RefusedLine    = "told that registration failed:"
)

// plugin is as much of a CSI driver as registration takes.
type plugin struct {
	registration.UnimplementedRegistrationServer
	csi.UnimplementedNodeServer
	socket, name, version string
	out                   io.Writer
}

// serve removes the socket as it ends, which makes the kubelet forget the plugin.
func (p *plugin) serve(ctx context.Context) error {
	listener, err := net.Listen("unix", p.socket)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	registration.RegisterRegistrationServer(server, p)
	csi.RegisterNodeServer(server, p)
	defer context.AfterFunc(ctx, server.Stop)()
	_, _ = fmt.Fprintln(p.out, ReadyLine)
	if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func (p *plugin) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	_, err := fmt.Fprintln(p.out, AskedLine)
	return &registration.PluginInfo{Type: registration.CSIPlugin, Name: p.name, Endpoint: p.socket, SupportedVersions: []string{p.version}}, err
}

func (p *plugin) NotifyRegistrationStatus(_ context.Context, status *registration.RegistrationStatus) (*registration.RegistrationStatusResponse, error) {
	line := RegisteredLine
	if !status.GetPluginRegistered() {
		line = RefusedLine + " " + status.GetError()
	}
	_, err := fmt.Fprintln(p.out, line)
	return &registration.RegistrationStatusResponse{}, err
}

func (p *plugin) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	return &csi.NodeGetInfoResponse{NodeId: p.name}, nil
}
