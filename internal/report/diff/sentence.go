package diff

import (
	"slices"
	"strings"
)

// describeChange makes one sentence of two observations, if one is the other
// negated and nothing else differs. With any looser rule it could say what neither does.
func describeChange(before, after string) (sentence string, ok bool) {
	if sentence, ok := withAdverb(before, after, "now"); ok {
		return sentence, true
	}
	return withAdverb(after, before, "no longer")
}

// withAdverb puts the adverb into the positive sentence, where the negative one has its "not".
func withAdverb(negative, positive, adverb string) (string, bool) {
	words := strings.Fields(negative)
	not := slices.Index(words, "not")
	if not < 2 || not == len(words)-1 {
		return "", false
	}
	subject := strings.Join(words[:not-1], " ")
	auxiliary, next, rest := words[not-1], words[not+1], words[not+2:]
	sentence := func(middle ...string) string {
		return subject + " " + strings.Join(slices.Concat(middle, rest), " ")
	}

	var verbs []string
	switch auxiliary {
	case "is", "are":
		return sentence(auxiliary, adverb, next), sentence(auxiliary, next) == positive
	case "do":
		verbs = []string{next}
	case "does":
		verbs = []string{next + "s", next + "es", strings.TrimSuffix(next, "y") + "ies"}
		if next == "have" {
			verbs = []string{"has"}
		}
	}
	for _, verb := range verbs {
		if sentence(verb) == positive {
			return sentence(adverb, verb), true
		}
	}
	return "", false
}
