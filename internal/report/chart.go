package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
)

const (
	// chartStart is the left end of the axis, in seconds. It is logarithmic, since a few operations wait out a back-off.
	chartStart = 0.01
	// mostDots is how many of an operation's times are drawn.
	mostDots = 60
)

// chart shows how the times of each operation are spread. Positions are percentages of its width.
type chart struct {
	Lines []chartLine
	Ticks []chartTick
}

type chartLine struct {
	Name            string
	Count           int
	Median, Slowest string
	MedianAt        string
	Dots            []string
}

type chartTick struct{ At, Label string }

// newChart leaves out the specs that did not pass, whose times are those of something broken.
func newChart(cells []cell) (c chart) {
	var bind, start, remove []float64
	for _, cell := range cells {
		if cell.Outcome == results.Passed {
			bind, start, remove = append(bind, cell.Timings.Bind...), append(start, cell.Timings.Start...), append(remove, cell.Timings.Delete...)
		}
	}
	slowest := slices.Max(slices.Concat(bind, start, remove, []float64{1}))
	decades := math.Ceil(math.Log10(slowest / chartStart))
	position := func(seconds float64) string {
		return fmt.Sprintf("%.1f%%", 100*math.Log10(max(seconds, chartStart)/chartStart)/decades)
	}
	for decade := range min(int(decades), 8) + 1 {
		seconds := chartStart * math.Pow10(decade)
		c.Ticks = append(c.Ticks, chartTick{position(seconds), fmt.Sprintf("%gs", seconds)})
	}
	add := func(name string, times []float64) {
		if len(times) == 0 {
			return
		}
		slices.Sort(times)
		n := len(times)
		median := (times[(n-1)/2] + times[n/2]) / 2
		line := chartLine{Name: name, Count: n, Median: duration(median), Slowest: duration(times[n-1]), MedianAt: position(median)}
		dots := min(n, mostDots)
		for i := range dots {
			line.Dots = append(line.Dots, position(times[i*(n-1)/max(dots-1, 1)]))
		}
		c.Lines = append(c.Lines, line)
	}
	add("Bind a claim", bind)
	add("Start a pod", start)
	add("Delete a volume", remove)
	return c
}
