package driverconfig

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// smallestUsable leaves room for a filesystem and the few MiB that specs write.
const smallestUsable = 64 << 20

// Stricter than Kubernetes, which reads 5m as five thousandths of a byte.
var sizePattern = regexp.MustCompile(`^\d{1,18}(\.\d{1,6})?([KMGTPE]i|[kMGTPE])?$`)

// Size is a number of bytes. Zero means that none was given.
type Size int64

// Quantity is the size as Kubernetes takes it.
func (s Size) Quantity() resource.Quantity { return *resource.NewQuantity(int64(s), resource.BinarySI) }

// UnmarshalYAML takes a Kubernetes quantity.
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	text := strings.TrimSpace(node.Value)
	if text == "" && node.Kind == yaml.ScalarNode {
		return nil
	}
	if sizePattern.MatchString(text) {
		if quantity, err := resource.ParseQuantity(text); err == nil && quantity.CmpInt64(1<<62) < 0 {
			*s = Size(quantity.Value())
			return nil
		}
	}
	return fmt.Errorf("line %d: %s is not a size; write it as Kubernetes does, such as 500Mi or 4Gi", node.Line, quote(node))
}

// Sizes bound the claims that a driver accepts.
type Sizes struct {
	Min Size `yaml:"min"`
	Max Size `yaml:"max"`
}

func (s Sizes) validate() error {
	switch {
	case s.Max != 0 && s.Max < s.Min:
		return errors.New("the largest size is below the smallest; swap them")
	case s.Max != 0 && s.Max < smallestUsable:
		return errors.New("the largest size is below 64Mi, which is too small for the specs; does it lack a unit, such as Gi?")
	}
	return nil
}

// Fit is the accepted size that is nearest to the wanted one.
func (s Sizes) Fit(wanted resource.Quantity) resource.Quantity {
	size := max(Size(wanted.Value()), s.Min)
	if s.Max != 0 {
		size = min(size, s.Max)
	}
	return size.Quantity()
}

// FitWithRoom is Fit, but leaves room to double, or else all the room that there is.
func (s Sizes) FitWithRoom(wanted resource.Quantity) resource.Quantity {
	if s.Max != 0 {
		s.Max = max(s.Max/2, s.Min, smallestUsable)
	}
	return s.Fit(wanted)
}

// AllowGrowth reports whether a volume can grow by a quarter. Less could not be told from a filesystem's metadata.
func (s Sizes) AllowGrowth() bool { return s.Max == 0 || s.Max/5*4 >= max(s.Min, smallestUsable) }
