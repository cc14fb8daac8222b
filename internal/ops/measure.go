package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/internal/node"
)

func number(printed string, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(printed, 10, 64)
}

// DeviceSize measures the raw device from inside the pod, in bytes.
func (p *Pod) DeviceSize(ctx context.Context) (int64, error) {
	return number(p.run(ctx, "measuring the raw device", nil, isDevice+`blockdev --getsize64 "$1"`, p.Device))
}

// FilesystemSize measures the volume's filesystem from inside the pod, in bytes.
func (p *Pod) FilesystemSize(ctx context.Context) (int64, error) {
	return number(p.run(ctx, "measuring the filesystem", nil, `echo $(( $(stat -f -c '%b * %S' .) ))`))
}

// Mount reads how the volume is mounted in the pod.
func (p *Pod) Mount(ctx context.Context) (node.Mount, error) {
	printed, err := p.Shell(ctx, node.ListMounts)
	if err != nil {
		return node.Mount{}, err
	}
	mounts, err := node.ParseMounts(printed)
	mount, found := mounts.At(p.Dir)
	if err == nil && !found {
		err = errors.New("nothing is mounted at " + p.Dir + " in pod " + p.Name)
	}
	return mount, err
}

// Files lists every file and folder in the volume, hidden ones too, but not lost+found, which only root can read.
func (p *Pod) Files(ctx context.Context) (files []string, err error) {
	printed, err := p.Shell(ctx, `find . -path ./lost+found -prune -o -print`)
	found := strings.Split(printed, "\n")
	if err == nil && !slices.Contains(found, ".") {
		err = errors.New("pod " + p.Name + " printed no listing")
	}
	for _, file := range found {
		if file != "." {
			files = append(files, strings.TrimPrefix(file, "./"))
		}
	}
	slices.Sort(files)
	return files, err
}

// ByteCount prints in the units in which users ask for a volume.
type ByteCount int64

func (b ByteCount) String() string {
	if b < 1<<30 {
		return fmt.Sprintf("%dMi", b>>20)
	}
	return fmt.Sprintf("%.2fGi", float64(b)/(1<<30))
}

// LeastFilesystem allows for a filesystem's own metadata, which in a small one is mostly its journal.
func LeastFilesystem(volume resource.Quantity) int64 {
	return max(volume.Value()/2, min(volume.Value()/100*85, volume.Value()-128<<20))
}
