package target

import "context"

type contextKey struct{}

// NewContext passes a target to a spec. Ginkgo gives a spec nothing but its context.
func NewContext(ctx context.Context, t *Target) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// FromContext is nil if no target was passed.
func FromContext(ctx context.Context) *Target {
	t, _ := ctx.Value(contextKey{}).(*Target)
	return t
}
