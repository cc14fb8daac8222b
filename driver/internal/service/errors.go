//go:build linux

package service

import (
	"errors"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/sparse"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// answer returns the response, or else the error with the code that CSI asks for.
func answer[T any](response *T, err error) (*T, error) {
	if err == nil {
		return response, nil
	}
	if _, hasCode := status.FromError(err); hasCode {
		return nil, err
	}
	code := codes.Internal
	switch {
	case errors.Is(err, luks.ErrWrongPassphrase):
		return nil, wrongCredentials(err.Error())
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrNoSnapshot):
		code = codes.NotFound
	case errors.Is(err, store.ErrBusy), errors.Is(err, loop.ErrInUse), errors.Is(err, sparse.ErrRestless):
		code = codes.Aborted
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		code = codes.ResourceExhausted
	case errors.Is(err, unix.EFBIG):
		code = codes.OutOfRange
	}
	return nil, status.Error(code, err.Error())
}

// absentIsDone is for calls that undo something: there is nothing to undo on a volume that is gone.
func absentIsDone(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
