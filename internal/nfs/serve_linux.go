package nfs

import "github.com/claimcheck/claimcheck/internal/nfs/server"

var serve = server.Run
