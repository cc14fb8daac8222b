package cluster

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// diskLabel tells a cluster's volumes apart.
const diskLabel = "io.claimcheck.disk"

const mtuOption = "com.docker.network.driver.mtu"

// diskPaths stand for a cluster's volumes in kind's config.
type diskPaths struct {
	store string
	// vars has each node's /var.
	vars []string
}

// createNetwork and createDisks take no interrupt: a creation that was cut short could finish after Down has looked.
func (b *boot) createNetwork(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if made, err := engine.Docker(ctx, "network", "ls", "--quiet", "--filter=label="+ownerLabel+"="+b.Name); err != nil || made != "" {
		return err
	}
	// Not --internal, which would also cut off the API server's port. The nodes seal themselves.
	create := []string{"network", "create", b.label(), "--opt=com.docker.network.bridge.enable_ip_masquerade=" + strconv.FormatBool(b.Open)}
	// The engine's own MTU, as behind a VPN, holds for its default bridge alone. An engine may have no such bridge.
	if mtu, _ := engine.Docker(ctx, "network", "inspect", `--format={{index .Options "`+mtuOption+`"}}`, "bridge"); mtu != "" {
		create = append(create, "--opt="+mtuOption+"="+mtu)
	}
	_, err := engine.Docker(ctx, append(create, b.Name)...)
	if err != nil && strings.Contains(err.Error(), "already exists") {
		b.Keep()
		return fmt.Errorf("%w, or a Docker network does; choose another --name", ErrExists)
	}
	return err
}

// createDisks makes volumes, and not folders of the user's, since the engine can remove what root wrote there.
// kind would give each node an unlabelled one, which nothing could trace if a crash took the node's container.
func (b *boot) createDisks(ctx context.Context) error {
	b.disks.vars = make([]string, len(b.nodes()))
	disks := []step{b.disk("store", driver.StorePath, &b.disks.store)}
	for i, node := range b.nodes() {
		disks = append(disks, b.disk(string(node), "/var", &b.disks.vars[i]))
	}
	return together(disks...)(ctx)
}

func (b *boot) disk(name, mountPoint string, path *string) step {
	return func(ctx context.Context) error {
		ctx = context.WithoutCancel(ctx)
		volume, err := engine.Docker(ctx, "volume", "ls", "--quiet", "--filter=label="+ownerLabel+"="+b.Name, "--filter=label="+diskLabel+"="+name)
		if err == nil && volume == "" {
			if volume, err = engine.Docker(ctx, "volume", "create", b.label(), "--label="+diskLabel+"="+name); err == nil {
				// This never runs. Creating it fills the volume from the image, and keeps `docker volume prune` from taking that for unused.
				_, err = engine.Docker(ctx, "create", b.label(), "--network=none", "--volume="+volume+":"+mountPoint, "--", b.Images.Node)
			}
		}
		*path = volumePrefix + volume
		return err
	}
}
