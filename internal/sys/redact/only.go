package redact

// Only returns a function that masks these values, for a process that must not remember them as Add would.
func Only(values ...string) func(string) string {
	var these knowledge
	for _, value := range values {
		these.add(value)
	}
	return these.mask
}
