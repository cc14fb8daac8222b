package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// plainly names a credential even in the middle of a sentence.
	plainly = `passw(?:or)?d|passphrase|passcode|` +
		`(?:api|access|secret|private|account|user|auth|crypt|encryption|master|licen[sc]e|admin|client|shared|signing|ssh)[-_.]?key|` +
		`(?:api|access|auth|bearer|session|refresh|client|chap)[-_.]?(?:token|secret)`
	// perhaps does so as the name of a setting, and is also a word of ordinary messages.
	perhaps = plainly + `|secret|token|credential|signature|authorization|(?:\b|_)(?:pass|pwd?|psk|sig|sas|chap|auth|creds?)(?:\b|_)`

	plainName = `[\w./-]*(?:` + plainly + `)[\w.-]*`
	anyName   = `[\w./-]*(?:` + perhaps + `)[\w.-]*`

	// A quote may have been escaped once or more on its way into a log.
	quote  = `\\*"`
	quoted = `"(?P<value>(?:[^"\\\n]|\\.)*)"|\\+"(?P<value>.*?)\\+"|'(?P<value>(?:[^'\n]|'')*)'`
	value  = `(?:` + quoted + `|(?P<value>[^\s"',\\{[][^\s"',\\]*))`
)

// shapes are the ways in which a credential is written. The group "value" is the credential, and "name" what it is called.
var shapes = compile(
	`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<value>.*?)(?:-----END|$)`,
	`\b(?P<value>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
	`(?:authorization\W{1,6}(?:basic|bearer|token)|\bbearer) (?P<value>[\w.~+/=-]{8,})`,
	// In a URL, a URL inside another, and an address with no scheme, which an image with a digest is not.
	`://[^\s/:@"']*:(?P<value>[^\s"']*)@`, `https?://(?P<value>[^\s/:@"']+)@`,
	`%3A%2F%2F[\w.~-]*%3A(?P<value>[\w.~%-]+)%40`,
	`(?:^|[\s"'=])[\w.-]+:(?P<value>[^\s@/"']+)@[\w.-]+(?:$|[^\w.:-]|:\d{1,5}\b)`,
	// mount.cifs and smbclient.
	`\buser(?:name)?=[^\s%,"']+%(?P<value>[^\s,"']+)`,
	// The short flags of curl, sshpass and mysql.
	`(?:^|\s)(?:-u|--user)[ =]*['"]?[^\s:'"]+:(?P<value>[^\s'"]+)`,
	`\b(?:sshpass|mysql|mariadb|login)\b[^\n;|&]*? -p ?`+value,
	// A mount option or a setting on a line of its own, as in YAML, has no other end than the line's.
	`(?m)^\s*- '?-*(?P<name>`+anyName+`)=(?P<value>.+)`,
	`(?m)^[ \t-]*(?P<name>`+plainName+`|[\w./-]*(?:`+perhaps+`)s?): +(?P<value>[^\s{[|>].*)`,
	`(?P<name>`+anyName+`|\bkey)=`+value,
	`(?P<name>`+anyName+`)%3D(?P<value>[\w.~%+-]+)`,
	`(?:^|\s)--(?P<name>`+anyName+`|key) +(?:`+quoted+`|(?P<value>[^\s"'-]\S*))`,
	`(?m)^\s*- --(?P<name>`+anyName+`)\n\s*- (?P<value>[^\s-].*)`,
	// JSON, Go's maps and structs, and prose.
	quote+`(?P<name>`+anyName+`)`+quote+`: ?(?:`+quoted+`)`,
	`[\s[{,(](?P<name>`+anyName+`):`+value,
	`(?P<name>`+plainName+`) ?[:=] `+value,
	// A pod's environment, and a map in protobuf's text.
	`\b(?:name|key)`+`(?:`+quote+`)?: ?(?:`+quote+`)?(?P<name>`+anyName+`)(?:`+quote+`)?[\s,]+(?:`+quote+`)?value(?:`+quote+`)?: ?(?:`+quoted+`|(?P<value>\S.*))`,
)

var (
	// hint is in every text that has one of the shapes, and far cheaper to look for.
	hint = regexp.MustCompile(`(?i)pass|pw|key|secret|token|cred|sig|auth|psk|sas|chap|bearer|eyJ|[@%]|-[up]`)
	// reference ends the name of a setting that only says where a credential is, or that of a source file.
	reference = regexp.MustCompile(`(?i)(name|namespace|ref|refs|file|path|dir|seconds|mode|type|method|pull-secret|\.go)$`)
	// placeholder stands for a value, or says that there is none.
	placeholder = regexp.MustCompile(`^(?i:|true|false|null|nil|<nil>|map\[.*|\*\*\*stripped\*\*\*|\$[({].*|` + regexp.QuoteMeta(Mask) + `)$`)
)

func compile(expressions ...string) (compiled []*regexp.Regexp) {
	for _, expression := range expressions {
		compiled = append(compiled, regexp.MustCompile("(?i)"+expression))
	}
	return compiled
}

// replaceShapes replaces each value that is written like a credential.
func replaceShapes(text string, replace func(value string) string) string {
	if !hint.MatchString(text) {
		return text
	}
	for _, shape := range shapes {
		var out strings.Builder
		done := 0
		for _, match := range shape.FindAllStringSubmatchIndex(text, -1) {
			nameStart, nameEnd := group(shape, match, "name")
			start, end := group(shape, match, "value")
			if !reference.MatchString(text[nameStart:nameEnd]) && !placeholder.MatchString(text[start:end]) {
				out.WriteString(text[done:start] + replace(text[start:end]))
				done = end
			}
		}
		text = out.String() + text[done:]
	}
	return text
}

// group finds the one of several groups of a name that took part in a match.
func group(shape *regexp.Regexp, match []int, name string) (start, end int) {
	for i, other := range shape.SubexpNames() {
		if other == name && match[2*i] >= 0 {
			return match[2*i], match[2*i+1]
		}
	}
	return 0, 0
}

var (
	credentialName = regexp.MustCompile(`(?i)` + perhaps + `|key$`)
	// generated has the letters of a random key, and none of the signs of a path or an address.
	generated = regexp.MustCompile(`^[A-Za-z0-9+/]{24,}={0,2}$`)
)

// Learn makes secret whatever is written like a credential in the text, so that it is masked where it turns up alone.
func Learn(text string) {
	replaceShapes(text, func(value string) string {
		Add(value)
		if plain, err := url.PathUnescape(value); err == nil {
			Add(plain)
		}
		return value
	})
}

func looksGenerated(value string) bool {
	lacks := func(kind string) bool { return !strings.ContainsAny(value, kind) }
	return generated.MatchString(value) && !strings.HasPrefix(value, "/") &&
		!slices.ContainsFunc([]string{"0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}, lacks)
}

// IsCredential reports whether a setting has the name or the look of one.
func IsCredential(name, value string) bool {
	return looksGenerated(value) || credentialName.MatchString(name) && !reference.MatchString(name) && !placeholder.MatchString(value)
}

// LearnSetting makes a setting's value secret if its name or its look is a credential's, and otherwise any that is inside it.
func LearnSetting(name, value string) {
	if IsCredential(name, value) {
		Add(value)
	}
	Learn(value)
}

// shellSyntax is what could make a word run a command, and the single quotes in which it cannot.
var shellSyntax = regexp.MustCompile("'[^']*'|[;|&`$()<>\n]")

// Command is Text for a shell line that a user has to judge: no mask hides what it would run.
func Command(line string) string {
	for word := range strings.FieldsSeq(line) {
		if word = strings.Trim(word, `'"`); looksGenerated(word) {
			Add(word)
		}
	}
	var out strings.Builder
	done := 0
	for _, at := range shellSyntax.FindAllStringIndex(line, -1) {
		if line[at[0]] != '\'' {
			out.WriteString(Text(line[done:at[0]]) + line[at[0]:at[1]])
			done = at[1]
		}
	}
	return out.String() + Text(line[done:])
}
