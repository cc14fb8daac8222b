// Package redact keeps credentials out of what claimcheck writes: the values that this process knows, and whatever is written like one.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mask stands where a secret value was.
const Mask = "[redacted]"

// shortestAnywhere is the length below which a value is masked only as a whole word, as it is part of too many others.
const shortestAnywhere = 6

// knowledge is what a process has learnt.
type knowledge struct {
	forms  []string
	words  []*regexp.Regexp
	unread []string
}

var (
	mu    sync.Mutex
	known knowledge
)

// Add makes a value secret, in plain text and in the encodings that logs and API objects use.
func Add(value string) {
	mu.Lock()
	defer mu.Unlock()
	known.add(value)
}

func (k *knowledge) add(value string) {
	// A file's last newline is often part of a Secret, and not of what a driver prints.
	switch value = strings.TrimSpace(value); {
	case value == "":
		return
	case len(value) < shortestAnywhere:
		either := regexp.QuoteMeta(value) + "|" + regexp.QuoteMeta(base64.RawStdEncoding.EncodeToString([]byte(value)))
		k.words = append(k.words, regexp.MustCompile(`(^|[^\pL\pN])(?:`+strings.ToValidUTF8(either, ".")+`)($|[^\pL\pN])`))
		return
	}
	k.forms = append(k.forms, formsOf(value)...)
	// Longest first, or masking a user name would spoil the match for a password that contains it.
	slices.SortFunc(k.forms, func(a, b string) int { return len(b) - len(a) })
}

// AddUnread names a Secret that the driver is given and this process could not read.
// Any word of the driver's could be its value, so from then on Text masks the driver's error messages whole.
func AddUnread(name string) {
	mu.Lock()
	defer mu.Unlock()
	if !slices.Contains(known.unread, name) {
		known.unread = append(known.unread, name)
	}
}

// Unread lists what AddUnread was given.
func Unread() []string {
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(known.unread)
}

// Finds reports whether the text has the value in any of the forms that Text would mask.
func Finds(text, value string) bool {
	value = strings.TrimSpace(value)
	return value != "" && slices.ContainsFunc(formsOf(value), func(form string) bool { return strings.Contains(text, form) })
}

func formsOf(value string) []string {
	inJSON, _ := json.Marshal(value)
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	quoted := unquote(strconv.Quote(value))
	found := []string{value, strings.ToLower(value), hex.EncodeToString([]byte(value)),
		url.QueryEscape(value), url.PathEscape(value), url.User(value).String(), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"),
		unquote(string(inJSON)), quoted, unquote(strconv.Quote(quoted)), strings.ReplaceAll(value, "'", "''")}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		found = append(found, encoding.EncodeToString([]byte(value)))
		// Within a longer base64 text, the value can start at any of three offsets.
		for skip := range min(3, len(value)) {
			if whole := (len(value) - skip) / 3 * 3; whole >= 6 {
				found = append(found, encoding.EncodeToString([]byte(value[skip:skip+whole])))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

const grpcError = `rpc error: code = \w+ desc = `

// driverMessage follows gRPC's code, or what Kubernetes says before the words of a provisioner or a mount that has none.
var driverMessage = regexp.MustCompile(`(?i)((?:StorageClass "[^"]*": |failed for volume "[^"]*" : |VolumeFailedDelete \(x\d+\): )(?:` + grpcError + `)?|` + grpcError + `).*`)

// Text masks every credential in text.
func Text(text string) string {
	mu.Lock()
	defer mu.Unlock()
	text = known.mask(text)
	if len(known.unread) > 0 {
		text = driverMessage.ReplaceAllString(text, "${1}"+Mask)
	}
	return replaceShapes(text, func(string) string { return Mask })
}

func (k *knowledge) mask(text string) string {
	for _, form := range k.forms {
		text = strings.ReplaceAll(text, form, Mask)
	}
	for _, word := range k.words {
		text = word.ReplaceAllString(text, "${1}"+Mask+"${2}")
	}
	return text
}
