package images

import (
	"archive/tar"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	kindversion "sigs.k8s.io/kind/pkg/cmd/kind/version"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	kindEntrypoint = `["/usr/local/bin/entrypoint", "/sbin/init"]`
	condaEtcd      = "etcd=3.4.16"
	condaCoreDNS   = "coredns=1.8.4"
	// nodeArchives is where recipes/node-kubernetes.sh finds the images to unpack.
	nodeArchives = "/var/images"
	pauseImage   = repository + "pause:1"
	pauseProgram = "pause"
)

// nodeBase is Debian with containerd and kind's boot files, shared by all versions.
func (b *Builder) nodeBase() engineImage {
	debian := b.debian(config.FromPackages)
	script := embeddedText("recipes/node-base.sh")
	kind := "sigs.k8s.io/kind@v" + kindversion.Version()
	return engineImage{name: "node-base", key: cache.Key(layout, debian.key, kind, embeddedText("recipes/apt.sh"), script),
		parent: &debian, what: "installing the node's system",
		make: func(ctx context.Context, image engineImage, scratch string) error {
			module, err := b.moduleDir(ctx, scratch, kind)
			if err != nil {
				return err
			}
			files := func(w *tar.Writer) error { return addKindFiles(w, filepath.Join(module, "images/base/files")) }
			return recipe{from: debian.tag(), files: files, script: script, online: true}.commit(ctx, scratch, image.tag(), kindEntrypoint)
		}}
}

func addKindFiles(w *tar.Writer, root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// A module zip keeps no file modes.
		mode := int64(0o644)
		if path.Base(path.Dir(file)) == "bin" {
			mode = 0o755
		}
		return tarfile.AddFile(w, path.Join("/build/kind", file), filepath.Join(root, file), mode)
	})
}

// packagedNode is a kind node with conda-forge's build of Kubernetes, and the sidecars.
func (b *Builder) packagedNode(v versions.Version) engineImage {
	base := b.nodeBase()
	script := export("KUBERNETES_VERSION", "v"+v.Packaged) + export("PAUSE_IMAGE", pauseImage) +
		export("SYSTEMD_CGROUP", strconv.FormatBool(v.Has(versions.SystemdCgroups))) + embeddedText("recipes/node-kubernetes.sh")
	etcd := condaEtcd
	if v.Has(versions.RecentEtcd) {
		etcd = b.pinnedKey("etcd")
	}
	return engineImage{name: "packages-" + v.Minor, key: cache.Key(layout, base.key, b.sidecarsKey(), script, etcd, condaCoreDNS),
		parent: &base, what: "building a node with Kubernetes v" + v.Packaged,
		make: func(ctx context.Context, image engineImage, scratch string) error {
			programs, err := b.fetchKubernetes(ctx, v, scratch)
			if err != nil {
				return err
			}
			var set Set
			if err := b.sidecars(ctx, config.FromPackages, &set); err != nil {
				return err
			}
			files := func(w *tar.Writer) error {
				for _, sidecar := range set.Sidecars() {
					if err := tarfile.AddFile(w, path.Join(nodeArchives, sidecar.Program+".tar"), sidecar.Archive, 0o644); err != nil {
						return err
					}
				}
				return b.addKubernetes(ctx, w, v, programs, scratch)
			}
			return recipe{from: base.tag(), files: files, script: script, asNode: true}.commit(ctx, scratch, image.tag(), kindEntrypoint)
		}}
}

// fetchKubernetes returns a folder with Kubernetes, etcd and CoreDNS.
func (b *Builder) fetchKubernetes(ctx context.Context, v versions.Version, scratch string) (string, error) {
	if err := b.checkPackageTools(); err != nil {
		return "", err
	}
	prefix := filepath.Join(scratch, "env")
	programs := filepath.Join(prefix, "bin")
	args := []string{"create", "--quiet", "--yes", "--no-deps", "--root-prefix", filepath.Join(scratch, "mamba"), "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", condaCoreDNS,
		"kubernetes-server=" + v.Packaged, "kubernetes-node=" + v.Packaged, "kubernetes-client=" + v.Packaged}
	if !v.Has(versions.RecentEtcd) {
		args = append(args, condaEtcd)
	}
	cmd := proc.Command(ctx, "micromamba", args...)
	// The packages are unpacked only to be copied, so they stay out of the user's own conda cache.
	cmd.Env = append(os.Environ(), "CONDA_PKGS_DIRS="+filepath.Join(scratch, "packages"))
	if _, err := proc.Output(cmd); err != nil || !v.Has(versions.RecentEtcd) {
		return programs, err
	}
	built, err := b.pinnedTools(ctx, "etcd")
	if err != nil {
		return "", err
	}
	return programs, os.Symlink(filepath.Join(built, "server"), filepath.Join(programs, "etcd"))
}

// addKubernetes adds the node's programs, and an image for each name that kubeadm will ask for.
func (b *Builder) addKubernetes(ctx context.Context, w *tar.Writer, v versions.Version, programs, scratch string) error {
	for _, program := range []string{"kubelet", "kubeadm", "kubectl"} {
		if err := tarfile.AddFile(w, "/usr/bin/"+program, filepath.Join(programs, program), 0o755); err != nil {
			return err
		}
	}
	wanted, err := b.kubeadmImages(ctx, "v"+v.Packaged, programs)
	if err != nil {
		return err
	}
	for _, image := range wanted {
		if image.programName == pauseProgram {
			image.name = pauseImage
		}
		archive := filepath.Join(scratch, archiveName)
		if err := image.save(archive, b.Engine.Arch()); err != nil {
			return err
		}
		if err := tarfile.AddFile(w, path.Join(nodeArchives, image.programName+".tar"), archive, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// kubeadmImages describes an image for each name that the kubeadm among the programs will ask for.
func (b *Builder) kubeadmImages(ctx context.Context, release, programs string) (all []podImage, err error) {
	tools, err := b.tools(ctx, config.FromPackages)
	if err != nil {
		return nil, err
	}
	wanted, err := proc.Output(proc.Command(ctx, filepath.Join(programs, "kubeadm"), "config", "images", "list", "--kubernetes-version", release))
	for imageName := range strings.FieldsSeq(wanted) {
		tag, err := name.NewTag(imageName)
		if err != nil {
			return nil, fmt.Errorf("kubeadm asks for the image %q: %w", imageName, err)
		}
		program := path.Base(tag.RepositoryStr())
		image := podImage{name: imageName, rootfs: filepath.Join(tools, systemRootfs),
			program: filepath.Join(programs, program), programName: program, entrypoint: []string{path.Join(programDir, program)}}
		if program == pauseProgram {
			image = podImage{name: imageName, rootfs: filepath.Join(tools, workloadRootfs), programName: program, entrypoint: []string{"/bin/sleep", "2147483647"}}
		}
		all = append(all, image)
	}
	return all, err
}
