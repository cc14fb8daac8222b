package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"
)

const fileVersion, largestFile = 1, 1 << 20

type file struct {
	Version int     `yaml:"version"`
	Steps   History `yaml:"steps"`
}

// Text is the history as a file for Load, with each step's sentence above it.
func (h History) Text() ([]byte, error) {
	text := fmt.Appendf(nil, "# A history for `claimcheck soak --replay`.\nversion: %d\nsteps:\n", fileVersion)
	for i, step := range h {
		var node yaml.Node
		if err := node.Encode(step); err != nil {
			return nil, err
		}
		node.Style = yaml.FlowStyle
		line, err := yaml.Marshal(&node)
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "  # %d. %s\n  - %s", i+1, step, line)
	}
	return text, nil
}

// Load reads a history of up to 1 MiB, and checks that some driver could follow it.
func Load(path string) (History, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(opened, largestFile+1))
	if err = errors.Join(err, opened.Close()); err != nil {
		return nil, err
	}
	history, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a history.yaml as `claimcheck soak` writes it", path, err)
	}
	return history, nil
}

func parse(text []byte) (History, error) {
	if len(text) > largestFile {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	var read file
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	switch err := decoder.Decode(&read); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(read.Steps) == 0:
		return nil, errors.New("it has no steps")
	case read.Version != fileVersion:
		return nil, fmt.Errorf("it has version %d, and this claimcheck reads version %d", read.Version, fileVersion)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("it has more than one document")
	}
	return read.Steps, read.Steps.Check(Everything())
}
