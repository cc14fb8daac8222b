package config

import (
	"cmp"
	"fmt"
	"strconv"
	"time"
)

const smallestScale, largestScale = 0.01, 1000

// UsualWait is the limit of one wait at scale 1. It is longer than the kubelet's slowest periodic sync, which comes every 90 s.
const UsualWait = 2 * time.Minute

// Scale stretches every wait. Zero is as 1.
type Scale float64

func parseScale(text string) (Scale, error) {
	scale, err := strconv.ParseFloat(text, 64)
	if inRange := scale >= smallestScale && scale <= largestScale; err != nil || !inRange {
		return 1, fmt.Errorf("it is not a number from %v to %v; 2 doubles every wait", smallestScale, largestScale)
	}
	return Scale(scale), nil
}

// Of stretches a wait.
func (s Scale) Of(wait time.Duration) time.Duration {
	return time.Duration(float64(wait) * float64(cmp.Or(s, 1)))
}

// AtLeast is Of for a clean-up. A scale below 1 makes specs fail sooner, and must not make them leave things behind.
func (s Scale) AtLeast(wait time.Duration) time.Duration { return max(s, 1).Of(wait) }

// Times is a larger scale, up to the largest.
func (s Scale) Times(factor Scale) Scale { return min(cmp.Or(s, 1)*factor, largestScale) }

func (s Scale) String() string { return strconv.FormatFloat(float64(s), 'g', -1, 64) }
