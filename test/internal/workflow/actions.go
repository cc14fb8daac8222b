package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// use stands in for an action. Each release here runs on Node 24. Before adding one, read what it does differently.
func (m machine) use(ctx context.Context, action string, with map[string]string) error {
	switch action {
	case "./":
		return m.runOwnAction(ctx, with)
	case "actions/checkout@v5":
		return m.Checkout(m.workspace)
	case "actions/setup-go@v6":
		_, err := os.ReadFile(filepath.Join(m.workspace, with["go-version-file"]))
		return err
	case "actions/upload-artifact@v7":
		return m.upload(with)
	case "actions/download-artifact@v8":
		return m.download(with)
	}
	return fmt.Errorf("the action %s is unknown here", action)
}

func (m machine) runOwnAction(ctx context.Context, with map[string]string) error {
	action, err := read[actionFile](filepath.Join(m.workspace, "action.yml"))
	if err != nil {
		return err
	}
	m.known = values{}
	for name, input := range action.Inputs {
		m.known["inputs."+name] = cmp.Or(with[name], input.Default)
	}
	return m.runSteps(ctx, action.Runs.Steps)
}

func (m machine) upload(with map[string]string) error {
	from, to := filepath.Join(m.workspace, with["path"]), filepath.Join(m.Artifacts(), with["name"])
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.ContainsAny(with["name"]+path, `":<>|*?`) || path != "." && strings.HasPrefix(entry.Name(), ".")) {
			err = fmt.Errorf("GitHub would refuse or leave out %s of the artifact %s", path, with["name"])
		}
		return err
	}); err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(from))
}

func (m machine) download(with map[string]string) error {
	found, err := filepath.Glob(filepath.Join(m.Artifacts(), cmp.Or(with["name"], with["pattern"])))
	if len(found) == 0 && with["name"] != "" {
		return fmt.Errorf("there is no artifact %s", with["name"])
	}
	for _, artifact := range found {
		to := filepath.Join(m.workspace, with["path"])
		if len(found) > 1 && with["merge-multiple"] != "true" {
			to = filepath.Join(to, filepath.Base(artifact))
		}
		err = errors.Join(err, os.CopyFS(to, os.DirFS(artifact)))
	}
	return err
}
