//go:build !linux

package devices

import "errors"

func makeNodes() error     { return errors.ErrUnsupported }
func release() error       { return errors.ErrUnsupported }
func awaitPowerCut() error { return errors.ErrUnsupported }
func keepFiles() error     { return errors.ErrUnsupported }
