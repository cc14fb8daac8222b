package mountopt

import (
	"fmt"
	"strings"
)

// Source is what to mount.
type Source struct{ Host, Path string }

// ParseSource reads SERVER:/PATH, where an IPv6 address is in brackets.
func ParseSource(text string) (Source, error) {
	host, path, ok := strings.Cut(text, ":/")
	host = strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
	if !ok || host == "" {
		return Source{}, fmt.Errorf("%q is not of the form SERVER:/PATH", text)
	}
	return Source{Host: host, Path: "/" + path}, nil
}

func (s Source) String() string {
	if strings.Contains(s.Host, ":") {
		return "[" + s.Host + "]:" + s.Path
	}
	return s.Host + ":" + s.Path
}
