package images

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// buildLabel is on a build's container, and names the lock that its builder holds.
const buildLabel = "io.claimcheck.build"

// scriptFile comes last in a recipe's archive, so that nothing runs after a part of one. It deletes itself, since it may have a proxy's password.
const scriptFile = "/claimcheck-recipe"

// unpackAndRun is a build container's command. It takes no files from `docker cp`, which some builds of Docker cannot do before Linux 6.6 (moby/go-archive 103).
const unpackAndRun = "tar --extract --warning=no-timestamp --directory=/ --file=- && exec sh -eu " + scriptFile + " </dev/null"

// engineImage is an image in the engine, whose name is known before it is made.
// So a cached image costs one question, whatever it was built on.
type engineImage struct {
	name string
	key  string
	// what is shown to the user while the image is made.
	what   string
	parent *engineImage
	make   func(ctx context.Context, image engineImage, scratch string) error
}

func (i engineImage) tag() string { return repository + i.name + ":" + i.key }

func (b *Builder) ensure(ctx context.Context, image engineImage) error {
	return b.Cache.Exclusively(ctx, image.name+"-"+image.key, func(scratch string) error {
		if engine.HasImage(ctx, image.tag()) {
			return nil
		}
		if image.parent != nil {
			if err := b.ensure(ctx, *image.parent); err != nil {
				return err
			}
		}
		return b.Log.Step(image.what, func() error { return image.make(ctx, image, scratch) })
	})
}

// pulled is a stock image under a name of ours.
func (b *Builder) pulled(name, reference string) engineImage {
	return engineImage{name: name, key: cache.Key(reference), what: "pulling " + stock.WithoutDigest(reference),
		make: func(ctx context.Context, image engineImage, _ string) error {
			if _, err := engine.Docker(ctx, "pull", "--quiet", reference); err != nil {
				return b.pullFailed(err)
			}
			_, err := engine.Docker(ctx, "tag", reference, image.tag())
			return err
		}}
}

// recipe changes an image by adding files and then running a script. It uses
// create, start and commit, which every engine has, where a build would need BuildKit.
type recipe struct {
	from   string
	files  func(*tar.Writer) error
	script string
	// online gives the script the host's network and proxy settings, for installing packages.
	online bool
	// asNode gives it the privileges of a node, and a /var that is no part of the image.
	asNode bool
}

// run follows the recipe in a container, and hands that to use before removing it.
func (r recipe) run(ctx context.Context, scratch string, use func(container string) error) (err error) {
	network, script := "none", r.script
	if r.online {
		network, script = "host", proxySettings()+embeddedText("recipes/apt.sh")+script
	}
	// The scratch folder is held under a lock, so a container of this name is a killed build's.
	container := "claimcheck-build-" + cache.Key(scratch)
	lasting := context.WithoutCancel(ctx)
	remove := func() error {
		_, err := engine.Docker(lasting, "rm", "--force", "--volumes", container)
		return err
	}
	_ = remove()
	// The stop signal is systemd's. Older engines take it into an image only from the container.
	create := []string{"create", "--name", container, "--interactive", "--network", network, "--label", buildLabel + "=" + cache.LockOf(scratch),
		"--stop-signal", "SIGRTMIN+3", "--entrypoint", "/bin/sh"}
	if r.asNode {
		create = append(create, "--privileged", "--mount=type=volume,destination=/var")
	}
	if _, err := engine.Docker(lasting, append(create, r.from, "-c", unpackAndRun)...); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()

	err = startWithArchive(ctx, container, func(w *tar.Writer) error {
		if r.files != nil {
			if err := r.files(w); err != nil {
				return err
			}
		}
		return tarfile.AddText(w, scriptFile, "rm "+scriptFile+"\n"+script+"\n", 0o600)
	})
	if err != nil {
		return err
	}
	return use(container)
}

// commit follows the recipe and keeps the result as a node image.
func (r recipe) commit(ctx context.Context, scratch, tag, entrypointJSON string) error {
	return r.run(ctx, scratch, func(container string) error {
		_, err := engine.Docker(ctx, "commit", "--change", "ENTRYPOINT "+entrypointJSON,
			"--change", "CMD []", "--change", "ENV container=docker", container, tag)
		return err
	})
}

// startWithArchive runs a container to its end, with an archive as its input.
func startWithArchive(ctx context.Context, container string, files func(*tar.Writer) error) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() { written <- errors.Join(tarfile.Write(writer, files), writer.Close()) }()
	_, err := engine.DockerWithInput(ctx, reader, "start", "--attach", "--interactive", container)
	_ = reader.Close()
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		return writeErr
	}
	return err
}

// proxySettings goes into the script, because a container's environment would stay in the image.
func proxySettings() string {
	var settings strings.Builder
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		for _, spelling := range []string{strings.ToUpper(name), name} {
			if value := os.Getenv(spelling); value != "" {
				settings.WriteString(export(name, value))
			}
		}
	}
	return settings.String()
}

func export(name, value string) string {
	return "export " + name + "=" + shellescape.Quote(value) + "\n"
}

// AbandonedBuilds lists the containers of builds that were killed.
func AbandonedBuilds(ctx context.Context) ([]engine.Container, error) {
	out, err := engine.Docker(ctx, "ps", "--all", "--filter=label="+buildLabel, "--filter=name=^claimcheck-build-", `--format={{.Names}} {{.Label "`+buildLabel+`"}}`)
	var abandoned []engine.Container
	for line := range strings.Lines(out) {
		if name, lock, _ := strings.Cut(strings.TrimSpace(line), " "); presence.Of(lock) == presence.Dead {
			abandoned = append(abandoned, engine.Container(name))
		}
	}
	return abandoned, err
}
