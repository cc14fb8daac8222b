package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
)

// parsed is a flag that is checked, and given its type, as it is set.
type parsed[T comparable] struct {
	into   *T
	parse  func(string) (T, error)
	format func(T) string
}

func (p parsed[T]) Set(text string) error {
	value, err := p.parse(text)
	if err == nil {
		*p.into = value
	}
	return err
}

func (p parsed[T]) String() string { return p.format(*p.into) }
func (parsed[T]) Type() string     { return "string" }

func asText(value string) string { return value }

// choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	into    *T
	choices []T
}

func oneOf[T ~string](into *T, choices ...T) pflag.Value { return choice[T]{into, choices} }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.choices, T(text)) {
		names := c.names()
		return fmt.Errorf("choose %s or %s", strings.Join(names[:len(names)-1], ", "), names[len(names)-1])
	}
	*c.into = T(text)
	return nil
}

func (c choice[T]) names() (names []string) {
	for _, name := range c.choices {
		names = append(names, string(name))
	}
	return names
}

func (c choice[T]) String() string { return string(*c.into) }
func (choice[T]) Type() string     { return "string" }

// Choices are the values of a flag that has a fixed set.
func Choices(flag *pflag.Flag) []string {
	if fixed, ok := flag.Value.(interface{ names() []string }); ok {
		return fixed.names()
	}
	return nil
}

func parseSecret(text string) (secret corev1.SecretReference, err error) {
	if secret.Namespace, secret.Name, _ = strings.Cut(text, "/"); secret.Namespace == "" || secret.Name == "" {
		err = errors.New("it is not NAMESPACE/NAME")
	}
	return secret, err
}

func formatSecret(secret corev1.SecretReference) string {
	return path.Join(secret.Namespace, secret.Name)
}
