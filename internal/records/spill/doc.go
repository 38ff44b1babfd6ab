// Package spill keeps on disk what may not fit in memory.
//
//   - [List] is a sequence of values, [Index] finds values by a hash, and [Cells] is a column of texts.
//   - [Buffer] holds their bytes, and moves them to a [Scratch] file once they are many.
//   - [Sorter] sorts whole records through [Spool] files, and [Series] cuts a stream of records into shards.
//
// The first four remember a failure of the disk and return zero values after it, so check Err before you trust a result.
package spill
