package driverconfig

import (
	"errors"
	"os"
	"path/filepath"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"go.yaml.in/yaml/v3"
	storagev1 "k8s.io/api/storage/v1"
	kubeyaml "sigs.k8s.io/yaml"
)

// locate looks beside the driver's file and in the folders above it, one of which is upstream's --repo-root, and then in the working folder.
func locate(path, dir string) string {
	for ; !filepath.IsAbs(path); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
			return filepath.Join(dir, path)
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return path
}

// readObject takes no notice of unknown fields, like upstream.
func readObject[T storagev1.StorageClass | snapshotv1.VolumeSnapshotClass | storagev1.VolumeAttributesClass | groupv1.VolumeGroupSnapshotClass](path, dir string) (*T, error) {
	root, err := readDocument(locate(path, dir))
	if err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	var object T
	return &object, kubeyaml.Unmarshal(text, &object)
}

func readClass(path, dir string) (*storagev1.StorageClass, error) {
	class, err := readObject[storagev1.StorageClass](path, dir)
	if err != nil {
		return nil, err
	} else if class.Provisioner == "" {
		return nil, errors.New("it is not a StorageClass with a provisioner")
	}
	return class, nil
}

func readSnapshotClass(path, dir string) (*snapshotv1.VolumeSnapshotClass, error) {
	class, err := readObject[snapshotv1.VolumeSnapshotClass](path, dir)
	if err != nil {
		return nil, err
	} else if class.Driver == "" {
		return nil, errors.New("it is not a VolumeSnapshotClass with a driver")
	}
	return class, nil
}
