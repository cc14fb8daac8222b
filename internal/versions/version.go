package versions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Version is one minor release of Kubernetes.
type Version struct {
	// Minor is such as 1.29.
	Minor string `json:"minor"`
	// Stock is kind's node image, pinned by digest. It is empty beyond the table.
	Stock string `json:"stock"`
	// Packaged is the patch release that can be built from packages, if any.
	Packaged string `json:"packaged"`
	Basis    Basis  `json:"basis"`
}

// Basis is what the table's word on a version rests on.
type Basis string

// The specs have run on a version that is Seen. One that is Read is known from upstream's source and release notes.
const (
	Seen Basis = "seen"
	Read Basis = "read"
)

var (
	minorPattern   = regexp.MustCompile(`^v?1\.([1-9]\d{0,2})$`)
	releasePattern = regexp.MustCompile(`^v?(1\.\d+)\.\d+`)
)

// BeyondTable reports whether v is newer than the table, and so runs with the newest expectations.
func (v Version) BeyondTable() bool { return v.Stock == "" }

// Compare orders versions, oldest first.
func (v Version) Compare(other Version) int { return minorNumber(v.Minor) - minorNumber(other.Minor) }

func (v Version) atLeast(minor string) bool { return minorNumber(v.Minor) >= minorNumber(minor) }

func minorNumber(minor string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(minor, "1."))
	return n
}

func known() string {
	all := data().Versions
	return all[0].Minor + " to " + all[len(all)-1].Minor
}

// OfRelease finds the minor of an exact version, such as v1.29.4 or
// v1.35.0-rc.1. One that is newer than the table is accepted.
func OfRelease(release string) (Version, error) {
	match := releasePattern.FindStringSubmatch(strings.TrimSpace(release))
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a Kubernetes version such as v1.29.4", release)
	}
	return ParseOpen(match[1])
}

// ParseOpen reads a minor version, and accepts one that is newer than the table.
func ParseOpen(text string) (Version, error) {
	text = strings.TrimSpace(text)
	match := minorPattern.FindStringSubmatch(text)
	if match == nil {
		if release := releasePattern.FindStringSubmatch(text); release != nil {
			return Version{}, fmt.Errorf("%q names a patch release; give the minor, %s, and choose a patch with --node-image", text, release[1])
		}
		return Version{}, fmt.Errorf("%q is not a Kubernetes version; give a minor from %s, such as %s", text, known(), Default())
	}
	wanted := Version{Minor: "1." + match[1]}
	all := data().Versions
	if i := slices.IndexFunc(all, func(v Version) bool { return v.Minor == wanted.Minor }); i >= 0 {
		return all[i], nil
	}
	if !wanted.atLeast(all[0].Minor) {
		return Version{}, fmt.Errorf("unknown Kubernetes version %s; claimcheck knows %s", wanted.Minor, known())
	}
	return wanted, nil
}

// Parse reads a minor version that is in the table.
func Parse(text string) (Version, error) {
	v, err := ParseOpen(text)
	if err == nil && v.BeyondTable() {
		err = fmt.Errorf("unknown Kubernetes version %s; claimcheck knows %s, and runs a newer one from an image given with --node-image", v.Minor, known())
	}
	return v, err
}

// Select reads a list of versions and ranges, such as "1.17-1.20,1.29" or "all".
// The result is sorted and has no repeats.
func Select(expression string) ([]Version, error) {
	chosen := map[Version]bool{}
	for item := range strings.SplitSeq(expression, ",") {
		if strings.TrimSpace(item) == "all" {
			item = All()[0].Minor + "-" + Newest().Minor
		}
		// Ranges copied from prose have an en dash.
		from, to, isRange := strings.Cut(strings.ReplaceAll(item, "–", "-"), "-")
		if !isRange {
			to = from
		}
		first, err := Parse(from)
		if err != nil {
			return nil, err
		}
		last, err := Parse(to)
		if err != nil {
			return nil, err
		}
		if !last.atLeast(first.Minor) {
			return nil, fmt.Errorf("the range %q runs backwards; write %s-%s", item, last.Minor, first.Minor)
		}
		for _, v := range data().Versions {
			if v.atLeast(first.Minor) && last.atLeast(v.Minor) {
				chosen[v] = true
			}
		}
	}
	return slices.DeleteFunc(All(), func(v Version) bool { return !chosen[v] }), nil
}

// Newest is the last version in the table.
func Newest() Version { return All()[len(All())-1] }
