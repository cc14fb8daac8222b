//go:build linux

package luks

import (
	"context"
	"fmt"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/devmapper"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

// dmCrypt stacks image, loop device and mapping.
type dmCrypt struct{}

func (dmCrypt) Name() string { return "dm-crypt" }

func (dmCrypt) Format(ctx context.Context, image Image, passphrase string) error {
	return format(ctx, image, passphrase, "--type=luks2", "--sector-size=512")
}

func (dmCrypt) Open(ctx context.Context, image Image, passphrase string) (device.Block, func(), error) {
	cipher, err := loop.Attach(ctx, image.Path, image.Tag, loop.Mode{ReadOnly: image.Mode.ReadOnly})
	if err != nil {
		return device.Block{}, nil, err
	}
	// From here on the mapping holds the loop device.
	defer cipher.Close()
	access := "--allow-discards"
	if image.Mode.ReadOnly {
		access = "--readonly"
	}
	if err := cryptsetup(ctx, passphrase, "open", access, cipher.Path, image.Tag); err != nil {
		return device.Block{}, nil, err
	}
	mapping, err := findMapping(image)
	if err != nil {
		return device.Block{}, nil, err
	}
	return mapping.Block, func() {}, nil
}

func (dmCrypt) Grow(ctx context.Context, image Image, _ device.Block, passphrase string) error {
	mapping, err := findMapping(image)
	if err != nil {
		return err
	}
	cipher, err := device.Under(mapping.KernelName)
	if err != nil {
		return err
	}
	if err := loop.Refresh(cipher); err != nil {
		return err
	}
	return cryptsetup(ctx, passphrase, "resize", image.Tag)
}

func (dmCrypt) Close(ctx context.Context, image Image) error {
	if mappings, err := devmapper.List(image.Tag); err != nil || len(mappings) == 0 {
		return err
	}
	if _, err := findMapping(image); err != nil {
		return err
	}
	return tool.Run(ctx, "cryptsetup", "close", image.Tag)
}

// findMapping also makes the nodes that cryptsetup looks for, which a restarted container lacks.
func findMapping(image Image) (devmapper.Mapping, error) {
	mappings, err := devmapper.List(image.Tag)
	if err != nil {
		return devmapper.Mapping{}, err
	}
	if len(mappings) == 0 {
		return devmapper.Mapping{}, fmt.Errorf("there is no mapping %s", image.Tag)
	}
	mapping := mappings[0]
	if cipher, err := device.Under(mapping.KernelName); err == nil {
		if err := cipher.EnsureNode(); err != nil {
			return mapping, err
		}
	}
	return mapping, mapping.EnsureNode()
}
