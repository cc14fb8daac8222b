// Package spelling finds what a user probably meant to type.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the work on a word that is no slip of the keyboard anyway.
const longest = 100

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), longest)]), strings.ToLower(b))
}

// Nearest returns the candidate that is most like the word. There has to be one.
func Nearest(word string, candidates []string) string {
	return slices.MinFunc(candidates, func(a, b string) int { return distance(word, a) - distance(word, b) })
}

// Resembles reports whether the word is likely a misspelling of the other.
func Resembles(word, other string) bool {
	return distance(word, other) <= max(2, len(other)/5)
}
