package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/internal/cluster"
	"github.com/claimcheck/claimcheck/internal/images"
)

const bootLogsTimeout = 30 * time.Second

// Kind provides new kind clusters.
type Kind struct {
	Images *images.Builder
	Source images.Source
	// Keep leaves the clusters running.
	Keep bool
}

func (k Kind) cluster(request Request) cluster.Cluster {
	return cluster.Cluster{Name: request.Name, Cache: k.Images.Cache, Log: request.Log}
}

// Acquire builds what is missing and boots a cluster.
func (k Kind) Acquire(ctx context.Context, request Request) (Target, error) {
	c := k.cluster(request)
	target := Target{Kubeconfig: c.Kubeconfig(), Disposable: !k.Keep}
	if err := c.CheckNameIsFree(ctx); err != nil {
		return target, err
	}
	source, why, err := k.Images.Choose(ctx, k.Source, request.Node)
	if err != nil {
		return target, err
	}
	request.Log.Say(fmt.Sprintf("images: %s (%s)", source, why))
	set, err := k.Images.Prepare(ctx, source, request.Node)
	if err != nil {
		return target, err
	}
	target.Description, err = c.Up(ctx, cluster.Options{
		Version: request.Node.Version, Profile: request.Profile, Images: set, Executable: k.Images.Executable})
	if err != nil && ctx.Err() == nil && request.EvidenceDir != "" {
		err = errors.Join(err, saveBootLogs(ctx, c, request))
	}
	return target, err
}

func saveBootLogs(ctx context.Context, c cluster.Cluster, request Request) error {
	ctx, cancel := context.WithTimeout(ctx, bootLogsTimeout)
	defer cancel()
	if err := os.MkdirAll(request.EvidenceDir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(request.EvidenceDir, "boot-"+request.Profile.Name+".log")
	request.Log.Say("saving the nodes' logs in " + path)
	return os.WriteFile(path, []byte(c.Logs(ctx)), 0o644)
}

// Release removes the cluster, or with Keep says how to reach it.
func (k Kind) Release(ctx context.Context, request Request) error {
	c := k.cluster(request)
	if !k.Keep {
		return c.Down(ctx)
	}
	exists, err := c.Exists(context.WithoutCancel(ctx))
	if exists {
		request.Log.Say(fmt.Sprintf("kept %s. Its kubeconfig is %s. Remove it with: claimcheck cluster down --name %s", c.Name, c.Kubeconfig(), c.Name))
	}
	return err
}

// Flags name the version and the images.
func (k Kind) Flags(node images.Node) []string {
	flags := []string{"--kubernetes", node.Version.Minor}
	if node.Custom != "" {
		flags = []string{"--node-image", node.Custom}
	}
	if k.Source != images.Auto {
		flags = append(flags, "--images", string(k.Source))
	}
	return flags
}
