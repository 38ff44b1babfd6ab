// Package decode feeds a training loop with shuffled batches: from shards,
// straight from files, or from samples of your own.
//
// A loader is a line of stages, each in the file of its name:
//
//	order ─► fetch ─► bucket ─► steps ─► collate ─► batch steps ─► deliver
//
// One goroutine decides which samples make each batch. Workers then take a few
// samples each through the steps, and the last to finish joins their rows. A
// budget of bytes bounds the batches under way.
//
// Order and augmentation depend on the data, the seed and the epoch alone, never
// on the number of workers or on timing. That is what lets a State of a few
// numbers resume a run exactly.
package decode
