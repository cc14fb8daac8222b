package driverconfig

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 1 << 20
	// maxValues bounds a document once its aliases are expanded.
	maxValues = 10_000
)

var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	// tabbedBlank is a line with no content that the YAML parser would stumble over. Starting with a tab, it is no part of a value.
	tabbedBlank = regexp.MustCompile(`(?m)^\t[ \t]*(#.*)?$`)
	// To YAML these three are one and the same.
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// beforeValue is a line's indentation and key. Copying from a web page leaves other spaces there than the plain ones that YAML wants.
	beforeValue = regexp.MustCompile(`(?m)^[- \x{a0}\x{200b}\x{feff}]*(\w+:[ \x{a0}\x{200b}]*)?`)
	plainSpaces = strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "")
)

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, errors.New("it is larger than the limit of 1 MiB; is it the right file?")
	}
	return data, errors.Unwrap(err)
}

// plainText is UTF-8, or UTF-16 by its byte order mark. Any other byte becomes U+FFFD, which does no harm in a comment.
func plainText(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	text := tabbedBlank.ReplaceAllString(lineEnds.Replace(string(data)), "")
	if strings.ContainsRune(text, 0) {
		return "", errors.New("it is not text; save it as UTF-8")
	}
	return beforeValue.ReplaceAllStringFunc(text, plainSpaces.Replace), err
}

// parseDocument returns the file's one mapping, whose expansion is known to be small.
func parseDocument(data []byte) (*yaml.Node, error) {
	text, err := plainText(data)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explainSyntax(text, err)
		}
		switch content := document.Content[0]; {
		case content.Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts; a file describes one driver", content.Line)
		default:
			root = content
		}
	}
	switch budget := maxValues; {
	case root == nil:
		return nil, errors.New("it has no settings; `claimcheck init` writes a file to start from")
	case !fits(root, &budget):
		return nil, fmt.Errorf("with its aliases expanded it has more than the limit of %d values", maxValues)
	case root.Kind != yaml.MappingNode:
		return nil, fmt.Errorf("line %d: expected keys and values, and found %s", root.Line, quote(root))
	}
	return root, nil
}

// fits stops when the budget is spent, so it ends on an alias that contains itself too.
func fits(node *yaml.Node, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	if node.Alias != nil {
		return fits(node.Alias, budget)
	}
	for _, child := range node.Content {
		if !fits(child, budget) {
			return false
		}
	}
	return true
}

func explainSyntax(text string, err error) error {
	if at := tabIndent.FindStringIndex(text); at != nil {
		return fmt.Errorf("line %d is indented with a tab; YAML takes only spaces", 1+strings.Count(text[:at[0]], "\n"))
	}
	if strings.HasPrefix(strings.TrimSpace(text), "```") {
		return errors.New("it starts with a Markdown fence; remove the lines of backticks")
	}
	return fmt.Errorf("it is not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
}
