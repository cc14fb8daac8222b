package target

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// userClasses leaves out the copies that running specs have made.
func (s survey) userClasses() []storagev1.StorageClass {
	return slices.DeleteFunc(slices.Clone(s.classes), func(class storagev1.StorageClass) bool { return space.Owner(&class) != "" })
}

func (s survey) classNames() string {
	var names []string
	for _, class := range s.userClasses() {
		names = append(names, class.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

var (
	// Some provisioners read a class's annotations. These would make a copy the default, or some deployment tool's.
	notForCopies = regexp.MustCompile(`is-default|kubectl\.kubernetes\.io/|helm\.sh/|argoproj\.io/|fluxcd\.io/`)
	// Parameters with which NFS, SMB and Azure drivers are told where a volume is, and what makes such a place a spec's alone.
	placeParameter = regexp.MustCompile(`(?i)^(subdir|pathpattern|sharename|containername)$`)
	placeOfItsOwn  = regexp.MustCompile(`(?i)\{[^}]*(pv\.metadata\.name|pvname|namespace)`)
)

// chooseClass returns the class to test, with only the metadata that its copies may have.
func (s survey) chooseClass(options config.ForTarget) (storagev1.StorageClass, error) {
	var class storagev1.StorageClass
	name := cmp.Or(options.StorageClass, options.Config.StorageClass)
	switch i := slices.IndexFunc(s.classes, func(class storagev1.StorageClass) bool { return class.Name == name }); {
	case i >= 0:
		class = *s.classes[i].DeepCopy()
	case name != "":
		return class, fmt.Errorf("the cluster has no storage class %q; it has: %s", name, s.classNames())
	case options.Config.Class != nil:
		class = *options.Config.Class.DeepCopy()
	default:
		return class, fmt.Errorf("name the class to test with --storage-class, or in a --driver-config; the cluster has: %s", s.classNames())
	}
	maps.DeleteFunc(class.Annotations, func(key, _ string) bool { return notForCopies.MatchString(key) })
	class.ObjectMeta = metav1.ObjectMeta{Name: cmp.Or(class.Name, class.Provisioner), Annotations: class.Annotations}
	class.MountOptions = append(class.MountOptions, options.Config.MountOptions...)
	return class, checkUsable(class)
}

func checkUsable(class storagev1.StorageClass) error {
	if class.Provisioner == "kubernetes.io/no-provisioner" {
		return fmt.Errorf("the class %s provisions no volumes, and the specs would take up existing ones; name a class with a provisioner", class.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(class.Parameters)) {
		if place := class.Parameters[key]; placeParameter.MatchString(key) && place != "" && !placeOfItsOwn.MatchString(place) {
			return fmt.Errorf("with %s, the class %s can give a spec's claim a place that holds your data, and deleting the claim would delete it; test a copy of the class without that parameter", key, class.Name)
		}
		if strings.HasPrefix(key, "csi.storage.k8s.io/") && strings.Contains(key, "-secret-") && strings.Contains(class.Parameters[key], "${") {
			return fmt.Errorf("the class %s chooses its Secret by the claim or volume (%s), and the specs' claims would have none; test a copy of the class that names one Secret", class.Name, key)
		}
	}
	return nil
}
