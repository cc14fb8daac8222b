// Package mountopt reads and writes the descriptions of NFS mounts: sources, options and /proc/mounts.
package mountopt

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// DefaultPort is where NFS servers listen.
const DefaultPort = 2049

const (
	decisecond      = 100 * time.Millisecond
	pageSize        = 4096
	maxTransferSize = 1 << 20
)

// Flag is a set of the mount flags that the kernel enforces for any file system.
type Flag uint

// The flags of mount(8) by the same names.
const (
	ReadOnly Flag = 1 << iota
	NoSUID
	NoDev
	NoExec
	Sync
	DirSync
	NoAtime
	NoDirAtime
	StrictAtime
)

var (
	settingFlags = map[string]Flag{
		"ro": ReadOnly, "nosuid": NoSUID, "nodev": NoDev, "noexec": NoExec, "sync": Sync, "dirsync": DirSync,
		"noatime": NoAtime, "nodiratime": NoDirAtime, "strictatime": StrictAtime,
	}
	clearingFlags = map[string]Flag{
		"rw": ReadOnly, "suid": NoSUID, "dev": NoDev, "exec": NoExec, "async": Sync,
		"atime": NoAtime, "diratime": NoDirAtime, "relatime": NoAtime | StrictAtime,
	}
	errUnknown = errors.New("unknown or unsupported option")
)

// Options are the options of nfs(5) that the FUSE client supports.
type Options struct {
	Flags Flag
	// MinorVersions are the NFSv4 minor versions to offer, best first.
	MinorVersions []uint32
	Soft          bool
	Port          int
	Timeout       time.Duration // timeo
	Retransmits   int           // retrans
	// Retry is how long mounting waits for a server that cannot be reached.
	Retry time.Duration
	// TransferSize is the smaller of rsize and wsize, since FUSE has one limit for both.
	TransferSize int
}

// Parse reads a comma-separated list, in which later options override earlier ones.
// With sloppy, it skips those that it does not know.
func Parse(list string, sloppy bool) (Options, error) {
	o := Options{
		MinorVersions: []uint32{2, 1},
		Port:          DefaultPort,
		Timeout:       time.Minute,
		Retransmits:   2,
		Retry:         2 * time.Minute,
		TransferSize:  maxTransferSize,
	}
	for option := range strings.SplitSeq(list, ",") {
		err := o.apply(option)
		if sloppy && errors.Is(err, errUnknown) {
			continue
		}
		if err != nil {
			return Options{}, fmt.Errorf("mount option %q: %w", option, err)
		}
	}
	return o, nil
}

func (o *Options) apply(option string) error {
	if name, value, ok := strings.Cut(option, "="); ok {
		return o.applyValue(name, value)
	}
	switch option {
	case "hard", "soft":
		o.Soft = option == "soft"
	case "tcp", "fg", "noac", "cto", "intr", "nolock", "noresvport", "noacl": // The client always works this way.
	case "", "defaults", "auto", "noauto", "nofail", "_netdev": // These speak to mount(8).
	default:
		if settingFlags[option]|clearingFlags[option] == 0 {
			return errUnknown
		}
		o.Flags = o.Flags&^clearingFlags[option] | settingFlags[option]
	}
	return nil
}

func (o *Options) applyValue(name, value string) (err error) {
	var number int
	switch name {
	case "vers", "nfsvers":
		err = o.setVersion(value)
	case "minorversion":
		err = o.setVersion("4." + value)
	case "proto":
		err = only("tcp", value)
	case "sec":
		err = only("sys", value)
	case "lookupcache":
		err = only("none", value)
	case "port":
		if o.Port, err = parseNumber(value, 0, math.MaxUint16); o.Port == 0 {
			o.Port = DefaultPort
		}
	case "timeo":
		number, err = parseNumber(value, 1, 6000)
		o.Timeout = time.Duration(number) * decisecond
	case "retrans":
		o.Retransmits, err = parseNumber(value, 0, 1000)
	case "retry":
		number, err = parseNumber(value, 0, 10000)
		o.Retry = time.Duration(number) * time.Minute
	case "rsize", "wsize":
		if number, err = parseNumber(value, 0, math.MaxInt32); number > 0 {
			o.TransferSize = min(o.TransferSize, max(pageSize, number-number%pageSize))
		}
	default:
		err = errUnknown
	}
	return err
}

func (o *Options) setVersion(version string) error {
	switch version {
	case "4", "4.2":
		o.MinorVersions = []uint32{2, 1}
	case "4.1":
		o.MinorVersions = []uint32{1}
	default:
		return fmt.Errorf("NFS version %s is not supported: this client speaks 4.1 and 4.2", version)
	}
	return nil
}

// GiveUpAfter is how long a soft mount tries a call. It is zero for a hard mount, which never gives up.
func (o Options) GiveUpAfter() time.Duration {
	if !o.Soft {
		return 0
	}
	return o.Timeout * time.Duration(o.Retransmits+1)
}

func only(supported, value string) error {
	if value != supported {
		return fmt.Errorf("only %s is supported", supported)
	}
	return nil
}

func parseNumber(text string, lowest, highest int) (int, error) {
	number, err := strconv.Atoi(text)
	if err != nil || number < lowest || number > highest {
		return 0, fmt.Errorf("want a number from %d to %d", lowest, highest)
	}
	return number, nil
}
