package results

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable puts text from a results file on one line, and spells out the
// characters that would steer a terminal or reverse the text around them.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Brief is the printable start of text: its first line, with the second if it only leads up to that, cut to suit a list.
func Brief(text string) string {
	const limit = 300
	line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if strings.HasSuffix(line, ":") {
		next, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
		line += " " + next
	}
	if runes := []rune(line); len(runes) > limit {
		line = string(runes[:limit]) + "…"
	}
	return Printable(line)
}

// Plural counts things whose plural ends in s: "1 spec", "2 specs".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
