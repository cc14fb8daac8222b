package space

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

const (
	// KeeperPod mounts the root of a user's NFS export at KeeperMount. It makes the space's folder there, and removes it.
	KeeperPod   = "nfs-keeper"
	KeeperMount = "/export"

	// folderAnnotation says where the folder is, for as long as it may exist.
	folderAnnotation = "claimcheck.io/nfs-folder"
)

// Folder is the name of the space's folder in a user's export.
func (s *Space) Folder() string { return "claimcheck-" + s.Name }

// MakeFolder has the running keeper create the folder. The export is named for the user's sake only.
func (s *Space) MakeFolder(ctx context.Context, export string) error {
	if err := s.annotate(ctx, folderAnnotation, path.Join(export, s.Folder())); err != nil {
		return err
	}
	// Open to all, since the recycler runs as root, whom the server may take for nobody.
	_, err := s.client.Exec(ctx, s.Name, KeeperPod, "mkdir", "-m", "777", path.Join(KeeperMount, s.Folder()))
	return err
}

func (r Removal) removeFolder(ctx context.Context) error {
	namespace, err := r.namespace(ctx)
	if namespace == nil || namespace.Annotations[folderAnnotation] == "" {
		return err
	}
	limited, cancel := poll.Within(ctx, r.Wait)
	defer cancel()
	// The path comes from the space's name alone, so no annotation can point the removal elsewhere.
	if _, err = r.client.Exec(limited, r.Name, KeeperPod, "rm", "-rf", path.Join(KeeperMount, r.Folder())); err != nil {
		err = fmt.Errorf("the folder %s is left on the NFS server; remove it by hand: %w", namespace.Annotations[folderAnnotation], err)
	}
	// Said once: the keeper goes next, so no later attempt could do better.
	return errors.Join(err, r.annotate(ctx, folderAnnotation, ""))
}
