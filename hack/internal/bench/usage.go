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

func sample(ctx context.Context, binary string) (stop func() Usage) {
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
	keepPeak(&usage.Processes, 2*time.Second, func() int64 { return memoryOfChild(binary) })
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

// memoryOfChild is that of the program and of all that it has started. The sampler's own `docker stats` is a child too, and does not count.
func memoryOfChild(program string) (bytes int64) {
	for _, child := range childrenOf(strconv.Itoa(os.Getpid())) {
		if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.HasPrefix(string(line), program+"\x00") {
			bytes += memoryOfTree(child)
		}
	}
	return bytes
}

// memoryOfTree counts a page that processes share only once.
func memoryOfTree(pid string) (bytes int64) {
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	var kib int64
	_, _ = fmt.Sscan(rest, &kib)
	for _, child := range childrenOf(pid) {
		bytes += memoryOfTree(child)
	}
	return bytes + kib<<10
}

func childrenOf(pid string) (children []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		children = append(children, strings.Fields(string(text))...)
	}
	return children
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
