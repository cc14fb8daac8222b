package mountopt

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// FUSESubtype marks the FUSE client's mounts.
	FUSESubtype = "claimcheck-nfs"

	fuseType         = "fuse." + FUSESubtype
	optionsSeparator = "?"
)

var (
	fuseOwnOptions = []string{"user_id", "group_id", "allow_other", "max_read"}
	octalEscape    = regexp.MustCompile(`\\[0-3][0-7]{2}`)
)

// IsNFS reports whether a file system type is the kernel's NFS client or the FUSE one.
func IsNFS(fsType string) bool {
	return fsType == "nfs" || fsType == "nfs4" || fsType == fuseType
}

// DescribeMount returns the source string of a FUSE mount. It carries the options in effect, spelt
// as the kernel's client spells them, because FUSE cannot show a file system's own options.
func DescribeMount(source Source, o Options, minorVersion uint32) string {
	recovery := "hard"
	if o.Soft {
		recovery = "soft"
	}
	return fmt.Sprintf("%s%svers=4.%d,rsize=%d,wsize=%d,%s,proto=tcp,port=%d,timeo=%d,retrans=%d,sec=sys",
		source, optionsSeparator, minorVersion, o.TransferSize, o.TransferSize, recovery, o.Port, o.Timeout/decisecond, o.Retransmits)
}

// InEffect returns the options of the NFS mount at mountPoint, given the text of /proc/mounts.
func InEffect(procMounts, mountPoint string) ([]string, error) {
	// Later mounts cover earlier ones.
	for _, line := range slices.Backward(strings.Split(procMounts, "\n")) {
		fields := strings.Split(line, " ")
		if len(fields) < 4 || unescape(fields[1]) != path.Clean(mountPoint) {
			continue
		}
		source, fsType, options := unescape(fields[0]), fields[2], strings.Split(fields[3], ",")
		switch {
		case !IsNFS(fsType):
			return nil, fmt.Errorf("%s is a mount of type %s, not NFS", mountPoint, fsType)
		case fsType == fuseType:
			return fuseOptions(source, options)
		default:
			return options, nil
		}
	}
	return nil, fmt.Errorf("nothing is mounted at %s", mountPoint)
}

func fuseOptions(source string, shown []string) ([]string, error) {
	separator := strings.LastIndex(source, optionsSeparator)
	if separator < 0 {
		return nil, fmt.Errorf("the mount's source %q carries no options", source)
	}
	generic := slices.DeleteFunc(shown, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return slices.Contains(fuseOwnOptions, name)
	})
	return append(generic, strings.Split(source[separator+1:], ",")...), nil
}

func unescape(field string) string {
	return octalEscape.ReplaceAllStringFunc(field, func(escape string) string {
		code, _ := strconv.ParseUint(escape[1:], 8, 8) // The pattern admits only valid bytes.
		return string([]byte{byte(code)})
	})
}
