package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size of the largest results file that Load reads.
const MaxFileSize = 256 << 20

const (
	fixPath    = "give a report folder or the results.json that claimcheck wrote in it"
	fixDamaged = "copy the file again, or repeat the run"
)

var errTooLarge = fmt.Errorf("the file is over the limit of %d MiB; %s", MaxFileSize>>20, fixPath)

// Load reads a results file, or the one in a report folder.
// The error for one that is absent matches fs.ErrNotExist.
func Load(path string) (File, error) {
	source, err := LoadSource(path)
	return source.File, err
}

// Source is a results file and the path from which it was read.
type Source struct {
	Path string
	File File
}

// LoadSource is Load for a caller that goes on to Merge.
func LoadSource(path string) (Source, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	data, err := readLimited(path)
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return Source{}, fmt.Errorf("%s: %w; %s", path, pathErr.Err, fixPath)
	}
	if err != nil {
		return Source{}, fmt.Errorf("%s: %w", path, err)
	}
	f, err := parse(data)
	if err != nil {
		return Source{}, fmt.Errorf("%s: %w", path, err)
	}
	return Source{Path: path, File: f}, nil
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileSize {
		return nil, errTooLarge
	}
	// A pipe has no size to check beforehand.
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, errTooLarge
	}
	return data, err
}

func parse(data []byte) (File, error) {
	// Windows editors add a byte order mark, and a redirect in PowerShell writes UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return File{}, fmt.Errorf("decoding the text: %w; save the file as UTF-8", err)
	}
	if err := checkSchemaVersion(data); err != nil {
		return File{}, err
	}
	// The JSON decoder would replace such bytes without a word, and diff would then report a change.
	if !utf8.Valid(data) {
		return File{}, errors.New("the text is neither UTF-8 nor UTF-16; save the file as UTF-8")
	}
	var f File
	if err := json.Unmarshal(data, &f); err != nil {
		if typeErr := (*json.UnmarshalTypeError)(nil); errors.As(err, &typeErr) {
			return File{}, fmt.Errorf("line %d: %s cannot be a JSON %s; %s",
				lineAt(data, typeErr.Offset), typeErr.Field, typeErr.Value, fixDamaged)
		}
		if timeErr := (*time.ParseError)(nil); errors.As(err, &timeErr) {
			return File{}, fmt.Errorf("startedAt %q is not an RFC 3339 time; write it as 2026-03-01T12:00:00Z", timeErr.Value)
		}
		return File{}, fmt.Errorf("%w; %s", err, fixDamaged)
	}
	if err := validate(f); err != nil {
		return File{}, err
	}
	return f, nil
}

// checkSchemaVersion comes before decoding, because a newer schema may give any other field another type.
func checkSchemaVersion(data []byte) error {
	text := bytes.TrimSpace(data)
	if len(text) == 0 {
		return errors.New("the file is empty; " + fixDamaged)
	}
	if text[0] != '{' {
		return errors.New("not a claimcheck results file: it is not a JSON object; " + fixPath)
	}

	var header struct {
		SchemaVersion int `json:"schemaVersion"`
		// Other formats have a schemaVersion too, such as image manifests.
		Runs json.RawMessage `json:"runs"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&header)
	var syntaxErr *json.SyntaxError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is truncated: it ends on line %d, in the middle of its JSON; %s",
			lineAt(data, int64(len(data))), fixDamaged)
	case errors.As(err, &syntaxErr):
		return fmt.Errorf("line %d: not valid JSON: %w; %s", lineAt(data, syntaxErr.Offset), err, fixDamaged)
	case err != nil || header.SchemaVersion < 1:
		return errors.New("not a claimcheck results file: it has no schemaVersion that is a whole number from 1 up; " + fixPath)
	case header.SchemaVersion > SchemaVersion && header.Runs == nil:
		return fmt.Errorf("schemaVersion %d and no runs: not a claimcheck results file, or one from a newer release; %s, or upgrade claimcheck",
			header.SchemaVersion, fixPath)
	case header.SchemaVersion > SchemaVersion:
		return fmt.Errorf("schemaVersion %d is newer than this claimcheck reads (%d); upgrade claimcheck",
			header.SchemaVersion, SchemaVersion)
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return fmt.Errorf("there is more text after the results, which end on line %d; "+
			"to join results files, give them all to claimcheck report", lineAt(data, decoder.InputOffset()))
	}
	return nil
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}
