package images

import (
	"archive/tar"
	"context"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
)

// Machine returns the folder with the VM's kernel, initrd and root disk. They are made in a container, and so without root.
func (b *Builder) Machine(ctx context.Context, source config.ImageSource) (string, error) {
	return b.machine(ctx, source, embeddedText("recipes/vm.sh"))
}

func (b *Builder) machine(ctx context.Context, source config.ImageSource, script string) (string, error) {
	boot := embeddedText("vm/boot")
	steps := recipe{script: script, files: func(w *tar.Writer) error {
		return tarfile.AddText(w, "/claimcheck/boot", boot, 0o755)
	}}
	return b.debianOutput(ctx, source, "vm", b.debianKey(source, steps.script+boot), "building the VM", steps)
}
