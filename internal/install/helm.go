package install

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	chartFile = "Chart.yaml"
	// chartNamespace is where drivers' charts expect to be, for their pods' priority classes.
	chartNamespace = metav1.NamespaceSystem
)

func isChart(path string) bool { return holds(path, chartFile) || strings.HasSuffix(path, ".tgz") }

// renderChart does what `helm template` does, with the chart's name as the release's.
func (s *Source) renderChart(dir string, version versions.Version) (manifests []Manifest, err error) {
	chart, err := loader.Load(dir)
	if err != nil {
		return nil, err
	}
	files, err := s.templates(chart, version)
	if err != nil {
		return nil, err
	}
	for _, crd := range chart.CRDObjects() {
		files[crd.Filename] = string(crd.File.Data)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		manifest, err := parse(name, []byte(files[name]))
		if err != nil {
			return nil, err
		}
		manifest.Objects = slices.DeleteFunc(manifest.Objects, isOtherHook)
		for _, object := range manifest.Objects {
			// The API server takes no notice of it in an object that has no namespace.
			if object.GetNamespace() == "" {
				object.SetNamespace(chartNamespace)
			}
		}
		manifests = append(manifests, manifest)
	}
	return manifests, nil
}

// isOtherHook is true of what Helm would create only for a test, an upgrade or a removal.
func isOtherHook(object Object) bool {
	hooks := object.GetAnnotations()["helm.sh/hook"]
	return hooks != "" && !strings.Contains(hooks, "-install")
}

func (s *Source) templates(chart *chartv2.Chart, version versions.Version) (map[string]string, error) {
	if len(chart.Dependencies()) == 0 && len(chart.Metadata.Dependencies) > 0 {
		return nil, errors.New("the chart lacks its dependencies; run helm dependency build")
	}
	values, err := s.values()
	if err != nil {
		return nil, err
	}
	kubernetes, err := common.ParseKubeVersion("v" + version.Minor + ".0")
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *kubernetes
	// The cluster will have these, whoever brings them.
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, common.VersionSet{"snapshot.storage.k8s.io/v1", "snapshot.storage.k8s.io/v1/VolumeSnapshotClass"})
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, err
	}
	context, err := commonutil.ToRenderValues(chart, values, common.ReleaseOptions{Name: chart.Name(), Namespace: chartNamespace, Revision: 1, IsInstall: true}, capabilities)
	if err != nil {
		return nil, err
	}
	return engine.Render(chart, context)
}

func (s *Source) values() (common.Values, error) {
	values := common.Values{}
	for _, file := range s.Values {
		text, err := readFile(file)
		if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
		more, err := loader.LoadValues(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop)))
		if err != nil {
			return nil, fmt.Errorf("--values %s: %w", file, err)
		}
		values = loader.MergeMaps(values, more)
	}
	redact.LearnOptions(s.Set)
	for _, setting := range s.Set {
		if err := strvals.ParseInto(setting, values); err != nil {
			return nil, fmt.Errorf("--set %s: %w", setting, err)
		}
	}
	return values, nil
}
