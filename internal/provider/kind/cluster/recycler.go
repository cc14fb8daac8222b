package cluster

import (
	"context"
	"regexp"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

const recyclerImagePattern = `(registry\.k8s\.io|k8s\.gcr\.io)/(build-image/)?debian-base:([a-z]+-)?v[0-9]+\.[0-9]+\.[0-9]+|busybox:1\.[0-9]+`

// supplyRecyclerImage gives an image of ours the name of the image that the controller
// manager's built-in recycler pod asks for, so that the pod runs unchanged in a
// sealed cluster. The name varies by patch release, so it is read from the binary.
func (b *boot) supplyRecyclerImage(ctx context.Context) error {
	var found string
	if err := poll.Until(ctx, "the name of the recycler's image in kube-controller-manager", func() (err error) {
		const script = `LC_ALL=C grep -aoE "$1" "/proc/$(pgrep --oldest '^kube-controller')/exe"`
		found, err = b.controlPlane().Exec(ctx, "sh", "-c", script, "sh", recyclerImagePattern)
		return err
	}); err != nil {
		return err
	}
	command := append([]string{"ctr", "--namespace=k8s.io", "images", "tag", "--force", b.Images.Recycler.Name}, recyclerImageNames(found)...)
	for _, node := range b.nodes() {
		if _, err := node.Exec(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}

// recyclerImageNames lists each name that the matches could stand for. Strings
// in a Go binary have no terminator, so trailing digits may belong to the next one.
func recyclerImageNames(matches string) []string {
	var names []string
	for _, match := range regexp.MustCompile(recyclerImagePattern).FindAllString(matches, -1) {
		if tag, err := name.NewTag(match); err == nil && tag.RegistryStr() == name.DefaultRegistry {
			match = "docker.io/library/" + match
		}
		for ; match[len(match)-1] != '.'; match = match[:len(match)-1] {
			names = append(names, match)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
