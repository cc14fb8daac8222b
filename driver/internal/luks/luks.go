//go:build linux

// Package luks opens encrypted images: with dm-crypt where the kernel has it, and otherwise with
// qemu-storage-daemon.
package luks

import (
	"context"
	"errors"
	"os/exec"
	"strconv"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/devmapper"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

// ErrWrongPassphrase means that the passphrase opens no key slot.
var ErrWrongPassphrase = errors.New("the passphrase does not open the volume")

// Image is an encrypted backing file.
type Image struct {
	Path string
	// Tag is unique on the host, and names whatever is made for the image.
	Tag string
	// Mode is that of the plaintext device.
	Mode loop.Mode
}

// Backend is one way of decrypting.
type Backend interface {
	// Name is "dm-crypt" or "userspace".
	Name() string
	// Format writes a new header, which destroys what the image held.
	Format(ctx context.Context, image Image, passphrase string) error
	// Open returns the plaintext device. Call done once it is mounted, or will not be.
	Open(ctx context.Context, image Image, passphrase string) (plain device.Block, done func(), err error)
	// Grow brings the plaintext device up to the size of the image.
	Grow(ctx context.Context, image Image, plain device.Block, passphrase string) error
	// Close undoes whatever part of Open was done.
	Close(ctx context.Context, image Image) error
}

// Detect picks the backend for this kernel.
func Detect(helperDir string) Backend {
	if devmapper.HasCrypt() {
		return dmCrypt{}
	}
	return NewUserspace(helperDir)
}

// Verify checks a passphrase against the image's header.
func Verify(ctx context.Context, image Image, passphrase string) error {
	return cryptsetup(ctx, passphrase, "open", "--test-passphrase", image.Path)
}

func format(ctx context.Context, image Image, passphrase string, options ...string) error {
	const sectorBytes = 512
	args := append([]string{
		"luksFormat", "--batch-mode", "--cipher=aes-xts-plain64", "--key-size=512", "--hash=sha256",
		"--offset=" + strconv.Itoa(store.LUKSHeaderBytes/sectorBytes),
		// The default spends seconds on every use of the passphrase, and these volumes hold test data.
		"--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000",
	}, options...)
	return cryptsetup(ctx, passphrase, append(args, image.Path)...)
}

func cryptsetup(ctx context.Context, passphrase string, args ...string) error {
	const exitBadPassphrase = 2
	err := tool.RunWithInput(ctx, passphrase, "cryptsetup", append([]string{"--key-file=-"}, args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitBadPassphrase {
		return ErrWrongPassphrase
	}
	return err
}
