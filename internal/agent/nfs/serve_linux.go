package nfs

import "github.com/claimcheck/claimcheck/internal/agent/nfs/server"

var serve = server.Run
