package images

import (
	"archive/tar"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	sealingEntrypoint = "/claimcheck/entrypoint"
	openArgument      = "--open-network"
)

// additions are what every node gets, whatever its image was made from.
var additions = []struct {
	source, target string
	mode           int64
}{
	{"node/entrypoint", sealingEntrypoint, 0o755},
	{"node/kubelet.conf", "/etc/systemd/system/kubelet.service.d/20-claimcheck.conf", 0o644},
	{"node/journald.conf", "/etc/systemd/journald.conf.d/claimcheck.conf", 0o644},
	{"node/kubelet-cgroups", "/claimcheck/kubelet-cgroups", 0o755},
	{"node/default-storage.yaml", "/kind/manifests/default-storage.yaml", 0o644},
}

func (b *Builder) node(ctx context.Context, source config.ImageSource, node Node) (string, error) {
	image := b.nodeImage(source, node)
	return image.tag(), b.ensure(ctx, image)
}

func (b *Builder) nodeImage(source config.ImageSource, node Node) engineImage {
	var base engineImage
	switch {
	case node.Custom != "":
		base = engineImage{name: "custom-" + node.Version.Minor, key: cache.Key(node.CustomID), what: "taking " + node.Custom,
			make: func(ctx context.Context, image engineImage, _ string) error {
				_, err := engine.Docker(ctx, "tag", node.CustomID, image.tag())
				return err
			}}
	case source == config.FromRegistry:
		base = b.stockNode(node.Version)
	default:
		base = b.packagedNode(node.Version)
	}
	return base.withAdditions(node.Open)
}

func (b *Builder) stockNode(v versions.Version) engineImage {
	return b.pulled("stock-"+v.Minor, b.stock(v.Stock))
}

func (i engineImage) withAdditions(open bool) engineImage {
	prefix, what := "node-", "adding the network seal to "
	if open {
		prefix, what = "open-node-", "preparing an unsealed node from "
	}
	inputs := []string{layout, i.key}
	for _, file := range additions {
		inputs = append(inputs, file.target, embeddedText(file.source))
	}
	return engineImage{name: prefix + i.name, key: cache.Key(inputs...), parent: &i, what: what + i.name,
		make: func(ctx context.Context, image engineImage, scratch string) error {
			entrypoint, err := ourEntrypoint(ctx, i.tag(), open)
			if err != nil {
				return err
			}
			return recipe{from: i.tag(), files: addAdditions}.commit(ctx, scratch, image.tag(), entrypoint)
		}}
}

func addAdditions(w *tar.Writer) error {
	for _, file := range additions {
		text := embeddedText(file.source)
		if err := tarfile.AddText(w, file.target, text, file.mode); err != nil {
			return err
		}
	}
	return nil
}

// ourEntrypoint puts ours ahead of the image's own, as JSON.
func ourEntrypoint(ctx context.Context, image string, open bool) (string, error) {
	out, err := engine.Docker(ctx, "image", "inspect", "--format={{json .Config.Entrypoint}}", image)
	if err != nil {
		return "", err
	}
	var entrypoint []string
	if err := json.Unmarshal([]byte(out), &entrypoint); err != nil {
		return "", err
	}
	// An image that claimcheck made can be given as --node-image. Only this run says whether it is sealed.
	entrypoint = slices.DeleteFunc(entrypoint, func(word string) bool { return word == sealingEntrypoint || word == openArgument })
	ours := []string{sealingEntrypoint}
	if open {
		ours = append(ours, openArgument)
	}
	text, err := json.Marshal(append(ours, entrypoint...))
	return string(text), err
}

// CustomNode fetches a node image of the user's own if need be, and reads its Kubernetes version.
func (b *Builder) CustomNode(ctx context.Context, image string) (Node, error) {
	if !engine.HasImage(ctx, image) {
		if err := b.Log.Step("pulling "+image, func() error {
			_, err := engine.Docker(ctx, "pull", "--quiet", "--", image)
			return err
		}); err != nil {
			return Node{}, fmt.Errorf("--node-image %s is not in the engine and cannot be pulled: %w", image, err)
		}
	}
	release, err := engine.Docker(ctx, "run", "--rm", "--network=none", "--entrypoint=cat", "--", image, "/kind/version")
	if err != nil {
		return Node{}, fmt.Errorf("--node-image %s has no /kind/version; make one with `kind build node-image`: %w", image, err)
	}
	version, err := versions.OfRelease(release)
	if err != nil {
		return Node{}, fmt.Errorf("--node-image %s: %w", image, err)
	}
	id, err := engine.Docker(ctx, "image", "inspect", "--format={{.Id}}", "--", image)
	return Node{Version: version, Custom: image, CustomID: id}, err
}
