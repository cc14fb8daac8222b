package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

const listTimeout = time.Minute

// Listing is what the config's listVolumes command printed.
type Listing string

// CommandNotice shows the command that the driver config has claimcheck run, if there is one.
func CommandNotice(o config.ForTarget) string {
	if len(o.Config.ListVolumes) == 0 {
		return ""
	}
	line := shellescape.QuoteCommand(o.Config.ListVolumes)
	if command := o.Config.ListVolumes; len(command) == 3 && command[0] == "sh" && command[1] == "-c" {
		line = command[2]
	}
	line = strings.ReplaceAll(redact.Command(strings.TrimSpace(line)), "\n", `\n`)
	return results.Printable(fmt.Sprintf("The driver config's listVolumes runs this on this machine, in %s: %s", o.Config.Dir, line))
}

// ListVolumes runs the config's command. Without one the listing is empty.
func (t Target) ListVolumes(ctx context.Context) (Listing, error) {
	command := t.Config.ListVolumes
	if len(command) == 0 {
		return "", nil
	}
	ctx, cancel := poll.Within(ctx, t.Scale.Of(listTimeout))
	defer cancel()
	// Of the files in KUBECONFIG, the first to name a current context wins.
	choice, err := os.CreateTemp("", "claimcheck-context-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(choice.Name()) }()
	if err := errors.Join(choice.Close(), clientcmd.WriteToFile(clientcmdapi.Config{CurrentContext: t.Context}, choice.Name())); err != nil {
		return "", err
	}
	cmd := proc.Command(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = t.Config.Dir, append(os.Environ(), "KUBECONFIG="+choice.Name()+string(os.PathListSeparator)+t.Kubeconfig)
	// Errors leave the command line out, since it may hold a password.
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w (%w); run it in %s to see why", driverconfig.ErrListing, err, t.Config.Dir)
	}
	return Listing(printed), nil
}

// Has reports whether the listing has one of the names as a whole word, so that vol-1 is not found in vol-10.
func (l Listing) Has(names ...string) bool {
	for _, name := range names {
		if name != "" && regexp.MustCompile(`(^|[^A-Za-z0-9])`+regexp.QuoteMeta(name)+`($|[^A-Za-z0-9])`).MatchString(string(l)) {
			return true
		}
	}
	return false
}
