// Package decode feeds a training loop with shuffled batches, from shards or
// straight from files.
//
//	shard ─ lane ─┐                          ┌─ worker ─┐
//	shard ─ lane ─┼─ interleave ─ buffer ─┬──┼─ worker ─┼─► Batch
//	shard ─ lane ─┘                       │  └─ worker ─┘
//	       or a permutation of numbers ───┘   fetch, parse, decode, transform
//
// Lanes read ahead, each on its own goroutine. One goroutine decides the order
// and cuts it into batches, and workers fill a few rows of a batch each.
//
// Order and augmentation depend on the data, the seed and the epoch alone, never
// on the number of workers or on timing. That is what lets a State of a few
// numbers resume a run exactly.
package decode
