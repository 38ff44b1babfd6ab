package check

// WithStretchSize lets a small shard be spread over the workers.
func (o Options) WithStretchSize(size int64) Options {
	o.stretchSize = size
	return o
}

// WithHashMemory makes the hashes of a few records go to disk.
func (o Options) WithHashMemory(size int64) Options {
	o.hashMemory = size
	return o
}

// ParseRules returns the fault in a file of rules, and the number of rules.
func ParseRules(text string) (int, error) {
	book, err := parseRules(text)
	if err != nil {
		return 0, err
	}
	return len(book.rules), nil
}
