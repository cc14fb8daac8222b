// Package server exports one directory over NFSv4 with NFS-Ganesha, on Linux.
package server

const (
	// ExportPath is where clients find the directory.
	ExportPath = "/export"
	// ReadyLine is logged once the server accepts NFS calls.
	ReadyLine = "ready"
)
