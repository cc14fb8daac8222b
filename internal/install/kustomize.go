package install

import (
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func isKustomization(dir string) bool {
	return holds(dir, konfig.RecognizedKustomizationFileNames()...)
}

func kustomize(dir string) ([]Manifest, error) {
	options := krusty.MakeDefaultOptions()
	// As kubectl does, unless the kustomization says otherwise.
	options.Reorder = krusty.ReorderOptionUnspecified
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	text, err := built.AsYaml()
	if err != nil {
		return nil, err
	}
	manifest, err := parse(dir, text)
	return []Manifest{manifest}, err
}
