package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// Usage is what a run took of the machine. What is read from /proc is zero where there is none.
type Usage struct {
	// Processes and Cluster are the most bytes seen: in claimcheck's processes together, and in the nodes of any one cluster.
	Processes, Cluster int64
	// Busy is the share of the cores' time that was not idle.
	Busy float64
}

func sample(ctx context.Context) (stop func() Usage) {
	ctx, cancel := context.WithCancel(ctx)
	var usage Usage
	var samplers sync.WaitGroup
	keepPeak := func(peak *int64, every time.Duration, read func() int64) {
		samplers.Go(func() {
			for ctx.Err() == nil {
				*peak = max(*peak, read())
				select {
				case <-ctx.Done():
				case <-time.After(every):
				}
			}
		})
	}
	keepPeak(&usage.Processes, 2*time.Second, func() int64 { return descendantsMemory(strconv.Itoa(os.Getpid())) })
	keepPeak(&usage.Cluster, 8*time.Second, func() int64 {
		stats, _ := engine.Docker(ctx, "stats", "--no-stream", "--format={{.Name}} {{.MemUsage}}")
		return largestCluster(stats)
	})
	idleBefore, allBefore := processorTime()
	return func() Usage {
		idle, all := processorTime()
		cancel()
		samplers.Wait()
		if all > allBefore {
			usage.Busy = 1 - float64(idle-idleBefore)/float64(all-allBefore)
		}
		return usage
	}
}

// descendantsMemory counts a page that processes share only once.
func descendantsMemory(pid string) (bytes int64) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			rollup, _ := os.ReadFile("/proc/" + child + "/smaps_rollup")
			_, rest, _ := strings.Cut(string(rollup), "\nPss:")
			var kib int64
			_, _ = fmt.Sscan(rest, &kib)
			bytes += kib<<10 + descendantsMemory(child)
		}
	}
	return bytes
}

// largestCluster adds up lines such as "claimcheck-1-29-0a1b-worker 1.2GiB / 23GiB".
func largestCluster(stats string) (bytes int64) {
	clusters := map[string]int64{}
	for line := range strings.Lines(stats) {
		var node, used string
		_, _ = fmt.Sscan(line, &node, &used)
		if size, err := resource.ParseQuantity(strings.TrimSuffix(used, "B")); err == nil && strings.HasPrefix(node, "claimcheck-") {
			name := strings.TrimSuffix(strings.TrimSuffix(node, "-worker"), "-control-plane")
			clusters[name] += size.Value()
			bytes = max(bytes, clusters[name])
		}
	}
	return bytes
}

func processorTime() (idle, all int64) {
	stat, _ := os.ReadFile("/proc/stat")
	var user, nice, system, waiting, hard, soft int64
	_, _ = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &waiting, &hard, &soft)
	return idle + waiting, user + nice + system + idle + waiting + hard + soft
}
