package driverconfig

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Switch is true, false, or left to claimcheck.
type Switch int

// The positions of a Switch.
const (
	Unset Switch = iota
	On
	Off
)

// Position is On or Off.
func Position(on bool) Switch {
	if on {
		return On
	}
	return Off
}

// UnmarshalYAML takes each common spelling, quoted or not.
func (s *Switch) UnmarshalYAML(node *yaml.Node) error {
	switch strings.ToLower(strings.TrimSpace(node.Value)) {
	case "true", "yes", "on":
		*s = On
	case "false", "no", "off":
		*s = Off
	default:
		return fmt.Errorf("line %d: %s is neither true nor false", node.Line, quote(node))
	}
	return nil
}

// Command is a program and its arguments.
type Command []string

// UnmarshalYAML takes a list, or a line for the shell.
func (c *Command) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) != "" {
		*c = Command{"sh", "-c", node.Value}
	} else if node.Kind != yaml.SequenceNode || node.Decode((*[]string)(c)) != nil {
		return fmt.Errorf("line %d: a command is a line for the shell, or a list of a program and its arguments", node.Line)
	}
	return nil
}

func quote(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a section of keys"
	case yaml.SequenceNode:
		return "a list"
	}
	return fmt.Sprintf("%.60q", node.Value)
}

// ErrListing says nothing about the driver.
var ErrListing = errors.New("the driver config's listVolumes command failed")
