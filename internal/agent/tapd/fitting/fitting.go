// Package fitting points a driver's sidecars, and through its registrar the kubelet, at the tap's sockets.
// It changes pods as they are admitted, so it works however a driver is installed, and the driver's own flags stay as they are.
package fitting

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/tap"
)

const (
	// Variable holds a container's Wish, as JSON.
	Variable = "CLAIMCHECK_TAP_SOCKETS"

	addressFlag      = "csi-address"
	registrationFlag = "kubelet-registration-path"
	defaultAddress   = "/run/csi/socket"
	longestSocket    = 107
)

// Wish tells a node's tap which sockets a container waits for.
type Wish struct {
	// Sockets are the driver's own, as the container sees them.
	Sockets []string `json:"sockets"`
	// Registrar says that the kubelet is the real caller.
	Registrar bool `json:"registrar,omitempty"`
}

// A flag alone does not show a sidecar, since some drivers call the address that they listen on --csi-address too.
var (
	sidecarImage = regexp.MustCompile(`(csi|external)-(provisioner|attacher|resizer|snapshotter|health-monitor-controller)[^/]*$`)
	sidecarName  = regexp.MustCompile(`^(csi-)?(external-)?(provisioner|attacher|resizer|snapshotter)$`)
	variable     = regexp.MustCompile(`\$(?:\((\w+)\)|\{(\w+)\}|(\w+))`)
)

// Fit returns the pod's containers as they have to be. It is nil for a pod that has no sidecar.
// After an error the whole pod has to stay as it is, since a record of some calls would pass for one of all.
func Fit(pod *corev1.Pod) ([]corev1.Container, error) {
	containers, changed := pod.DeepCopy().Spec.Containers, false
	named := strings.Split(strings.ReplaceAll(pod.Annotations[tap.ClientsAnnotation], " ", ""), ",")
	for i := range containers {
		c := &containers[i]
		registrar := len(flagValues(c, registrationFlag, "")) > 0
		fitted := slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == Variable })
		if fitted || !registrar && !sidecarImage.MatchString(c.Image) && !sidecarName.MatchString(c.Name) && !slices.Contains(named, c.Name) {
			continue
		}
		if err := fit(c, pod.Spec.Volumes, registrar); err != nil {
			return nil, fmt.Errorf("the container %s %w", c.Name, err)
		}
		changed = true
	}
	if !changed {
		return nil, nil
	}
	return containers, nil
}

func fit(c *corev1.Container, volumes []corev1.Volume, registrar bool) error {
	if len(flagValues(c, addressFlag, "")) == 0 {
		// Any other program might refuse the flag.
		if len(c.Command) > 0 || !registrar && !sidecarImage.MatchString(c.Image) {
			return fmt.Errorf("has no --%s", addressFlag)
		}
		c.Args = append(c.Args, "--"+addressFlag+"="+defaultAddress)
	}
	wish, onHost := Wish{Registrar: registrar}, ""
	for _, address := range flagValues(c, addressFlag, tap.Suffix) {
		socket, err := socketPath(c, address)
		if err != nil {
			return err
		}
		if onHost, err = hostPath(c, volumes, socket); err != nil {
			return err
		}
		wish.Sockets = append(wish.Sockets, socket)
	}
	for _, address := range flagValues(c, registrationFlag, tap.Suffix) {
		if registered, err := socketPath(c, address); err != nil {
			return err
		} else if registered != onHost {
			return fmt.Errorf("registers %s, which its volumes do not show to be the socket that it calls", registered)
		}
	}
	text, err := json.Marshal(wish)
	c.Env = append(c.Env, corev1.EnvVar{Name: Variable, Value: string(text)})
	return err
}

// flagValues finds a flag's values, also inside a shell's command, and appends the suffix to each in its place.
func flagValues(c *corev1.Container, flag, suffix string) (values []string) {
	inline := regexp.MustCompile(`((?:^|\s)["']?--?` + flag + `(?:=| +)["']?)([^\s"';&|]+)`)
	alone := false
	for _, words := range [][]string{c.Command, c.Args} {
		for i, word := range words {
			if alone {
				values, words[i] = append(values, word), word+suffix
			} else {
				for _, match := range inline.FindAllStringSubmatch(word, -1) {
					values = append(values, match[2])
				}
				words[i] = inline.ReplaceAllString(word, "${1}${2}"+suffix)
			}
			alone = word == "-"+flag || word == "--"+flag
		}
	}
	return values
}

func socketPath(c *corev1.Container, address string) (string, error) {
	literal := map[string]string{}
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(use string) string {
			if value, known := literal[strings.Trim(use, "$(){}")]; known {
				return value
			}
			return use
		})
	}
	for _, v := range c.Env {
		if v.ValueFrom == nil {
			literal[v.Name] = expand(v.Value)
		}
	}
	socket := strings.TrimPrefix(expand(address), "unix:")
	switch {
	case strings.Contains(socket, "$"):
		return "", fmt.Errorf("takes the address %s from a variable whose value is not in the pod", address)
	case !path.IsAbs(socket):
		return "", fmt.Errorf("calls %s, which is not the absolute path of a socket", socket)
	case len(path.Clean(socket)+tap.Suffix) > longestSocket:
		return "", fmt.Errorf("calls %s, which is too long for another socket beside it", socket)
	}
	return path.Clean(socket), nil
}

// hostPath is empty for a socket in an emptyDir, whose place only the node knows.
func hostPath(c *corev1.Container, volumes []corev1.Volume, socket string) (string, error) {
	var mount corev1.VolumeMount
	within := ""
	for _, other := range c.VolumeMounts {
		if rest, ok := Within(other.MountPath, socket); ok && len(other.MountPath) > len(mount.MountPath) {
			mount, within = other, rest
		}
	}
	for _, volume := range volumes {
		switch {
		case volume.Name != mount.Name || within == "":
		case volume.HostPath != nil:
			return path.Join(volume.HostPath.Path, mount.SubPath, within), nil
		case volume.EmptyDir != nil:
			return "", nil
		}
	}
	return "", fmt.Errorf("calls %s, whose folder is in no hostPath or emptyDir volume", socket)
}

// Within returns what follows the folder in a clean path, if the path is in it or is the folder itself.
func Within(folder, file string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(file+"/", strings.TrimSuffix(path.Join("/", folder), "/")+"/")
	return strings.TrimSuffix(rest, "/"), ok
}
