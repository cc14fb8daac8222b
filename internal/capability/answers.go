package capability

import (
	"slices"
	"strings"
)

// Answers are the capabilities that a driver advertises, each as its service and CSI's name for it, such as "node EXPAND_VOLUME".
type Answers []string

// NewAnswers takes the names that each service gave.
func NewAnswers(plugin, controller, node []string) Answers {
	// Not nil, which stands for a driver that could not be asked.
	answers := Answers{}
	for service, names := range map[string][]string{"plugin": plugin, "controller": controller, "node": node} {
		for _, name := range names {
			answers = append(answers, service+" "+name)
		}
	}
	return answers
}

func (a Answers) have(either ...string) bool {
	return slices.ContainsFunc(either, func(name string) bool { return slices.Contains(a, name) })
}

func (a Answers) growOnlyOffline() bool { return a.have("plugin OFFLINE") && !a.have("plugin ONLINE") }

// settle corrects what was detected by what the driver says. Its word is not enough where the cluster lacks the class or the sidecar.
func (a Answers) settle(row Capability, found Finding) Finding {
	switch {
	case a == nil || len(row.Advertised) == 0:
	case !a.have(row.Advertised...) || row.Key == Expansion && a.growOnlyOffline():
		return Finding{Basis: Answered}
	// The controller decides for each volume whether the node has a part in its growth, so that is still tried.
	case found.Has && row.Key != NodeExpansion:
		found.Basis = Answered
	}
	return found
}

// orAdvertised words a row's Advertised for the manual.
func (c Capability) orAdvertised() string {
	var names []string
	for _, name := range c.Advertised {
		service, name, _ := strings.Cut(name, " ")
		names = append(names, "the "+service+"'s ~"+name+"~")
	}
	if len(names) == 0 {
		return ""
	}
	return ". With the [tap](tap.md), it follows " + strings.Join(names, " or ")
}
