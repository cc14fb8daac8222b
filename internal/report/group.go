package report

// group is the items that share a key.
type group[K comparable, T any] struct {
	Key   K
	Items []T
}

// groupBy keeps the order in which the keys first appear.
func groupBy[K comparable, T any](items []T, key func(T) K) (groups []group[K, T]) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, group[K, T]{Key: k})
		}
		groups[index[k]].Items = append(groups[index[k]].Items, item)
	}
	return groups
}

func filter[T any](items []T, wanted func(T) bool) (kept []T) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
