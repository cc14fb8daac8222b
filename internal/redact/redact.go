// Package redact keeps the secret values that this process has made out of what it writes.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"sync"
)

// Mask stands where a secret value was.
const Mask = "[redacted]"

var (
	mu    sync.Mutex
	forms []string
)

// Add makes a value secret, in plain text and in the encodings that logs and API objects use.
func Add(value string) {
	if value == "" {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	forms = append(forms, value, hex.EncodeToString([]byte(value)), base64.RawStdEncoding.EncodeToString([]byte(value)))
	// Within a longer base64 text, the value can start at any of three offsets.
	for skip := range min(3, len(value)) {
		if whole := (len(value) - skip) / 3 * 3; whole >= 6 {
			forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(value[skip:skip+whole])))
		}
	}
}

// Text masks every secret value in text.
func Text(text string) string {
	mu.Lock()
	defer mu.Unlock()
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, Mask)
	}
	return text
}
