//go:build linux

package service

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

const (
	usernameKey = "username"
	passwordKey = "password"
)

// Refusals are PermissionDenied because the kubelet retries that. It gives up on a resize after
// FailedPrecondition or InvalidArgument, and a corrected secret would then not help.

func noSecret(detail string) error {
	return status.Error(codes.PermissionDenied, "no secret: "+detail)
}

func wrongCredentials(detail string) error {
	return status.Error(codes.PermissionDenied, "wrong credentials: "+detail)
}

func passphraseFrom(secrets map[string]string) (string, error) {
	if secrets[passwordKey] == "" {
		return "", noSecret(`an encrypted volume needs the key "password"`)
	}
	return secrets[passwordKey], nil
}

func credentialsFrom(secrets map[string]string) (username, password string, err error) {
	if secrets[usernameKey] == "" || secrets[passwordKey] == "" {
		return "", "", noSecret(`the backend needs the keys "username" and "password"`)
	}
	return secrets[usernameKey], secrets[passwordKey], nil
}

func logIn(login *store.Login, secrets map[string]string) error {
	username, password, err := credentialsFrom(secrets)
	if err != nil {
		return err
	}
	if !login.Accepts(username, password) {
		return wrongCredentials("the backend refused the login")
	}
	return nil
}
