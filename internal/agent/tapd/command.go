// Package tapd is the tap as it runs on each node: a service of the node's own, so that it outlives any pod and the kubelet.
package tapd

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/fitting"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/proxy"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/record"
	"github.com/claimcheck/claimcheck/internal/agent/tapd/sanity"
	"github.com/claimcheck/claimcheck/internal/tap"
)

const (
	commandName, sanityName = "tap", "sanity"

	// CredentialsFile has the Credentials as JSON. The record is kept beside it.
	CredentialsFile = "/var/lib/claimcheck-tap/credentials.json"

	// lookPause is how long a new sidecar may wait for its socket.
	lookPause     = 200 * time.Millisecond
	headerTimeout = time.Minute
)

// Credentials are the same on all nodes of a cluster.
type Credentials struct {
	Key tap.Key
	// Certificate and PrivateKey are the webhook's, in PEM.
	Certificate, PrivateKey []byte
}

// Command is the agent's command that serves the tap.
func Command() *cobra.Command {
	command := &cobra.Command{Use: commandName, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error { return serve() }}
	command.AddCommand(&cobra.Command{Use: sanityName, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return sanity.Serve(cmd.InOrStdin()) }})
	return command
}

func serve() error {
	text, err := os.ReadFile(CredentialsFile)
	if err != nil {
		return err
	}
	var credentials Credentials
	if err := json.Unmarshal(text, &credentials); err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(credentials.Certificate, credentials.PrivateKey)
	if err != nil {
		return err
	}
	node := proxy.Node{Key: credentials.Key, Rules: &proxy.Rules{}}
	if node.Name, err = os.Hostname(); err != nil {
		return err
	}
	if node.Record, err = record.Open(filepath.Dir(CredentialsFile), record.Bound); err != nil {
		return err
	}
	all := newSockets(node, bundlesDir)
	api := http.Server{Addr: fmt.Sprintf(":%d", tap.Port), Handler: all.api(), ReadHeaderTimeout: headerTimeout}
	webhook := http.Server{Addr: fmt.Sprintf("127.0.0.1:%d", tap.AdmissionPort), Handler: http.HandlerFunc(fitting.Admit), ReadHeaderTimeout: headerTimeout,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}}
	failed := make(chan error, 2)
	go func() { failed <- api.ListenAndServe() }()
	go func() { failed <- webhook.ListenAndServeTLS("", "") }()
	for {
		all.update()
		select {
		case err := <-failed:
			return err
		case <-time.After(lookPause):
		}
	}
}
