package report

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/claimcheck/claimcheck/internal/results"
)

// span names the columns' versions. A range has no gap, so it never takes in a version that is not among them.
func span(columns []*column) string {
	var parts []string
	for start, end := 0, 1; start < len(columns); start, end = end, end+1 {
		for end < len(columns) && follows(columns[end-1].Title, columns[end].Title) {
			end++
		}
		switch first, last := results.Brief(columns[start].Title), results.Brief(columns[end-1].Title); end - start {
		case 1:
			parts = append(parts, first)
		case 2:
			parts = append(parts, first, last)
		default:
			parts = append(parts, first+" to "+last)
		}
	}
	return strings.Join(parts, ", ")
}

func follows(earlier, later string) bool {
	a, errA := version.ParseGeneric(earlier)
	b, errB := version.ParseGeneric(later)
	return errA == nil && errB == nil && a.Major() == b.Major() && a.Minor()+1 == b.Minor()
}

func columnsOf(cells []cell) (columns []*column) {
	for _, c := range cells {
		columns = append(columns, c.Column)
	}
	return columns
}
