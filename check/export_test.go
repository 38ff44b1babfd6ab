package check

// WithStretchSize lets a small shard be spread over the workers.
func (o Options) WithStretchSize(size int64) Options {
	o.stretchSize = size
	return o
}
