// Package test runs the claimcheck binary against real clusters, as a user would. Run it with `make test-cluster`.
package test
