package versions

// Account is what reports say of a feature, or of what a known issue spoils. kind-config/versions.yaml explains the fields.
type Account struct {
	Title   string `json:"title"`
	Arrival Effect `json:"arrival"`
	Removal Effect `json:"removal"`
}

// Effect is what an upgrade means for existing volumes, and what it calls for.
type Effect struct {
	Meaning string `json:"meaning"`
	Action  string `json:"action,omitempty"`
}

// Account describes the feature.
func (f Feature) Account() Account { return f.lookUp().Account }

// Account describes what works without the fault.
func (i Issue) Account() Account { return i.lookUp().Account }

// Bounds are the minor versions at which the feature comes behind its gate, comes by default, and is last there. Each may be empty.
func (f Feature) Bounds() (gatedSince, since, until string) {
	found := f.lookUp()
	return found.GatedSince, found.Since, found.Until
}
