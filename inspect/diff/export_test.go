package diff

// LimitMemory makes sorts spill early, until restore is called.
func LimitMemory(bytes int64) (restore func()) {
	usual := sortMemory
	sortMemory = bytes
	return func() { sortMemory = usual }
}
