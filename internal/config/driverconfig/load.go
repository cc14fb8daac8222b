package driverconfig

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/claimcheck/claimcheck/internal/sys/spelling"
)

const mostProblems = 20

// Load reads a driver config in either format.
func Load(path string) (Config, error) {
	config, err := load(path)
	if err != nil {
		return Config{}, fmt.Errorf("the driver config %s: %w", path, shortened(err))
	}
	return config, nil
}

func load(path string) (config Config, err error) {
	root, err := readDocument(path)
	if err != nil {
		return config, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return config, err
	}
	if isUpstream(root) {
		var theirs *yaml.Node
		root, theirs = separate(root)
		if config, err = fromUpstream(theirs, dir); err != nil {
			return config, err
		}
	}
	if err := checkVersion(root); err != nil {
		return config, err
	}
	converted := config.Capabilities
	if _, err := decode(root, &config, false); err != nil {
		return config, err
	}
	// An empty section of ours takes nothing away from an upstream file's claims.
	if config.Capabilities == nil {
		config.Capabilities = converted
	}
	config.Dir = dir
	return config, config.validate()
}

func readDocument(path string) (*yaml.Node, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	return parseDocument(data)
}

// isUpstream allows for a misspelling, which is then reported against the right format.
func isUpstream(root *yaml.Node) bool {
	for pair := range slices.Chunk(root.Content, 2) {
		if spelling.Resembles(pair[0].Value, "DriverInfo") {
			return true
		}
	}
	return false
}

// separate takes claimcheck's own sections out of an upstream file, to which a user has added what that format cannot say.
func separate(root *yaml.Node) (ours, theirs *yaml.Node) {
	ours, theirs = &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	own := slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[Config]())))
	for pair := range slices.Chunk(root.Content, 2) {
		into, key := theirs, pair[0].Value
		// Upstream's keys have capitals, and both formats have classes, which are single names in ours.
		if nearest := spelling.Nearest(key, own); (nearest != "storageClass" && nearest != "snapshotClass" || key == nearest && pair[1].Kind == yaml.ScalarNode) &&
			spelling.Resembles(key, nearest) && strings.IndexFunc(key, unicode.IsLower) == 0 {
			into = ours
		}
		into.Content = append(into.Content, pair...)
	}
	return ours, theirs
}

// checkVersion comes before the keys, which a newer format may have more of.
func checkVersion(root *yaml.Node) error {
	for pair := range slices.Chunk(root.Content, 2) {
		if version, _ := strconv.Atoi(pair[1].Value); pair[0].Value == "version" && version > FormatVersion {
			return fmt.Errorf("line %d: it has version %d, and this claimcheck reads up to %d; upgrade claimcheck", pair[0].Line, version, FormatVersion)
		}
	}
	return nil
}

// shortened keeps a file that is wrong throughout from flooding the terminal.
func shortened(err error) error {
	if lines := strings.Split(err.Error(), "\n"); len(lines) > mostProblems {
		return fmt.Errorf("%s\nand %d more", strings.Join(lines[:mostProblems], "\n"), len(lines)-mostProblems)
	}
	return err
}
