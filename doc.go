// Package tfshard packs labelled images into TFRecord shards, proves that shards
// are intact, and feeds them to a training loop. Its parts are the packages below it:
//
//	files, table, archive ─ source ─ encode ─► shard (record) ─► decode ─► Batch
//	                           └────────────────────────────────────┘
//
// Start with [github.com/tfshard/tfshard/encode.Pack],
// [github.com/tfshard/tfshard/check.Verify] and
// [github.com/tfshard/tfshard/decode.NewLoader].
package tfshard
