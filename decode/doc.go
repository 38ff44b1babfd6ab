// Package decode feeds a training loop with shuffled batches: from shards,
// straight from files, or from samples of your own.
//
// A loader is a line of stages, which Loader.connect joins:
//
//	order ─► fetch ─► bucket ─► steps ─► collate ─► batch steps ─► deliver
//
// A job is the samples of one batch, and an item is one of them. To follow a sample, read in this order:
//
//	sampling.go  At the start, the records to use are chosen and weighed, by the fields that scan.go reads.
//	order.go     One goroutine picks each job's items. With stream.go it reads their records too.
//	fetch.go     An input (shards.go, samples.go, mix.go) turns an item into a sample.
//	ahead.go     From a remote store, samples are fetched far ahead, and near ones together.
//	bucket.go    Jobs are regrouped by aspect ratio, if that is asked for.
//	deliver.go   A job waits for room in the budget, and is cut into parts for the workers.
//	worker.go    Each sample of a part is fetched, checked, transformed and added to the part's rows.
//	line.go      The last worker joins the rows (collate.go, stack.go) and runs the batch steps.
//
// Order and augmentation depend on the data, the seed and the epoch alone, never
// on the number of workers or on timing. That is what lets a State of a few
// numbers resume a run exactly.
package decode
