package report

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/claimcheck/claimcheck/internal/results"
)

const stampStart = "<!-- written by claimcheck "

// stamp ends a rendered file. It digests the rest, so a file that anyone has changed is no longer claimcheck's.
func stamp(body []byte) string { return fmt.Sprintf("%s%.8x -->\n", stampStart, sha256.Sum256(body)) }

// The first release stamped nothing, so its files are known by their form from beginning to end.
var (
	unstampedJUnit = regexp.MustCompile(`(?s)^<\?xml version="1\.0" encoding="UTF-8"\?>\n<testsuites name="claimcheck" tests=.*</testsuites>\n$`)
	unstampedPage  = regexp.MustCompile(`(?s)^<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta http-equiv="Content-Security-Policy" ` +
		`.*<title>claimcheck: (Conforms|Fails|No verdict)</title>\n<style>.*</script>\s*</body>\s*</html>\s*$`)
	unstampedSummary = regexp.MustCompile(`^## claimcheck: (Conforms|Fails|No verdict)\n\n\*\*\d+ passed, \d+ failed.*\n` +
		`((|(  )?- .*|\|.*\||### (Failures|Versions|Behaviour that changes between versions|Remarks|Specs)|\S [a-z-]+( · \S [a-z-]+)*)\n|.* in .index\.html.\.\n)*` +
		`(\|.*\||.* in .index\.html.\.)\n$`)
)

// wrote reports whether the text is the format as claimcheck wrote it. Git may have changed its line endings.
func (f format) wrote(text []byte) bool {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if at := bytes.LastIndex(text, []byte(stampStart)); at >= 0 {
		return string(text[at:]) == stamp(text[:at])
	}
	return f.unstamped != nil && f.unstamped.Match(text)
}

// checkReplaceable says whether the format's file in dir is absent, empty or claimcheck's own.
func (f format) checkReplaceable(dir string) error {
	path := filepath.Join(dir, f.name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() && info.Size() <= results.MaxFileSize {
		if text, err := os.ReadFile(path); err != nil || len(text) == 0 || f.wrote(text) {
			return err
		}
	}
	return fmt.Errorf("%s is not as claimcheck wrote it, and the report would overwrite it", path)
}

// CheckFolder says whether Write would replace only an earlier report, and not, say, a web site's own index.html.
func CheckFolder(dir string) error {
	_, err := results.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, format := range formats {
		err = errors.Join(err, format.checkReplaceable(dir))
	}
	return err
}
