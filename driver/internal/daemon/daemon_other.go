//go:build !linux

package daemon

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("the reference driver runs only on Linux")

// Controller needs Linux.
func Controller(context.Context, Options) error { return errNotLinux }

// Node needs Linux.
func Node(context.Context, Options) error { return errNotLinux }

// CryptHelper needs Linux.
func CryptHelper(context.Context, Options) error { return errNotLinux }

// Release needs Linux.
func Release(context.Context, Options) error { return errNotLinux }

// EncryptionBackend needs Linux.
func EncryptionBackend() (string, error) { return "", errNotLinux }
