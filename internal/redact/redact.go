// Package redact keeps the secret values that this process knows out of what it writes.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret value was.
const Mask = "[redacted]"

var (
	credential = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|key$`)
	reference  = regexp.MustCompile(`(?i)name(space)?$`)
)

var (
	mu    sync.Mutex
	forms []string
)

// Add makes a value secret, in plain text and in the encodings that logs and API objects use.
func Add(value string) {
	mu.Lock()
	defer mu.Unlock()
	forms = append(forms, formsOf(value)...)
}

// Finds reports whether the text has the value in any of the forms that Text would mask.
func Finds(text, value string) bool {
	return slices.ContainsFunc(formsOf(value), func(form string) bool { return strings.Contains(text, form) })
}

func formsOf(value string) []string {
	// A file's last newline is often part of a Secret, and not of what a driver prints.
	if value = strings.TrimSpace(value); value == "" {
		return nil
	}
	found := []string{value, hex.EncodeToString([]byte(value)), base64.RawStdEncoding.EncodeToString([]byte(value))}
	// Within a longer base64 text, the value can start at any of three offsets.
	for skip := range min(3, len(value)) {
		if whole := (len(value) - skip) / 3 * 3; whole >= 6 {
			found = append(found, base64.RawStdEncoding.EncodeToString([]byte(value[skip:skip+whole])))
		}
	}
	return found
}

// AddCredentials makes secret those of a class's parameters that are named like a credential.
func AddCredentials(parameters map[string]string) {
	for key, value := range parameters {
		if credential.MatchString(key) && !reference.MatchString(key) && value != "true" && value != "false" {
			Add(value)
		}
	}
}

// Text masks every secret value in text.
func Text(text string) string {
	mu.Lock()
	defer mu.Unlock()
	// Longest first, or masking a user name would spoil the match for a password that contains it.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, Mask)
	}
	return text
}
