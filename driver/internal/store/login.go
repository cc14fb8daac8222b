//go:build linux

package store

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
)

// Login is a salted hash of the credentials that the backend accepts for a volume.
type Login struct {
	Salt string `json:"salt"`
	Hash []byte `json:"hash"`
}

// NewLogin hashes credentials with a fresh salt.
func NewLogin(username, password string) *Login {
	login := &Login{Salt: rand.Text()}
	login.Hash = login.hash(username, password)
	return login
}

// Accepts reports whether these are the credentials that the login was made from.
func (l *Login) Accepts(username, password string) bool {
	return hmac.Equal(l.Hash, l.hash(username, password))
}

func (l *Login) hash(username, password string) []byte {
	mac := hmac.New(sha256.New, []byte(l.Salt))
	// Quoted, so that no character can move from one to the other.
	_, _ = fmt.Fprintf(mac, "%q%q", username, password)
	return mac.Sum(nil)
}
