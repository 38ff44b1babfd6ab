package shard

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/handles"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// End is the end of a shard, for a caller that does not know its number of records.
const End = -1

// Cursor reads a range of one shard's records, and can be reused for another.
// Its methods return io.EOF at the end of the range, and otherwise a
// *problem.Error. At a shard's end it checks the manifest's count and, if it
// verified every record, the checksum. The zero Cursor is ready to use.
type Cursor struct {
	// Room is passed on as record.ReaderOptions.Room when a range starts.
	Room func(size int) ([]byte, error)

	shard  *Shard
	file   store.File
	kept   handles.Held // The local files that At has read.
	part   io.SectionReader
	reader record.Reader
	stop   int64 // The record after the range, or End.
	whole  bool  // Every record from the first has been verified.
}

// Start prepares to read all the records of a shard.
func (c *Cursor) Start(ctx context.Context, shard *Shard) error { return c.Range(ctx, shard, 0, End) }

// Range prepares to read a shard's records from number from up to number to, which
// may be End. If the shard is seekable, only the blocks that hold them are read.
func (c *Cursor) Range(ctx context.Context, shard *Shard, from, to int64) error {
	file, err := shard.Open(ctx) // Before the last one is closed, since they may share a descriptor.
	c.closeFile()
	if err != nil {
		return err
	}
	c.file = file
	return c.seek(ctx, shard, file, from, to)
}

func (c *Cursor) seek(ctx context.Context, shard *Shard, file store.File, from, to int64) (err error) {
	c.shard = shard
	options := record.ReaderOptions{MaxSize: shard.options.MaxRecordSize, Room: c.Room}
	offset, end := int64(0), shard.Size
	if shard.Entry != nil && to == shard.Entry.Records {
		to = End // So that a whole shard needs no index.
	}
	if from != 0 || to != End {
		index, err := shard.loadIndex(ctx)
		if err != nil {
			return err
		}
		if to == End {
			to = index.records
		}
		if from < 0 || from > to || to > index.records {
			return problem.InFilef(shard.Path, "records %d up to %d were asked for, and it has %d", from, to, index.records)
		}
		if index.seekable() {
			options.Start, offset, end = index.extent(from, to, shard.Size)
			options.Plain = index.plain // So a record takes one read.
		}
		if to == index.records {
			to, end = End, shard.Size
		}
	}
	fileio.Expect(ctx, file, offset, end)
	c.stop, c.whole = to, from == 0
	c.part = *io.NewSectionReader(file, offset, end-offset)
	c.reader.Reset(&c.part, options)
	for err == nil && c.reader.Position().Record < from {
		err = c.Skip()
	}
	return c.unexpectedEnd(err)
}

// At returns the payload of one record. It is valid until the next call on c.
// Local files stay open until Close, as far as the process's limit allows.
func (c *Cursor) At(ctx context.Context, shard *Shard, n int64) (_ []byte, err error) {
	if address.IsURL(shard.Path) {
		err = c.Range(ctx, shard, n, n+1)
	} else if file, openErr := c.kept.Get(ctx, shardFile{shard}); openErr != nil {
		err = openErr
	} else if err = ctx.Err(); err == nil {
		err = c.seek(ctx, shard, file, n, n+1)
	}
	if err != nil {
		return nil, err
	}
	payload, err := c.Next()
	return payload, c.unexpectedEnd(err)
}

// Next returns the next payload. It is valid until the next call on c.
func (c *Cursor) Next() ([]byte, error) {
	if c.reader.Position().Record == c.stop {
		return nil, io.EOF
	}
	payload, err := c.reader.Next()
	return payload, c.outcome(err)
}

// Check verifies the next record without keeping it.
func (c *Cursor) Check() error {
	if c.reader.Position().Record == c.stop {
		return io.EOF
	}
	return c.outcome(c.reader.Check())
}

// Skip passes the next record without verifying its payload.
func (c *Cursor) Skip() error {
	if c.reader.Position().Record == c.stop {
		return io.EOF
	}
	c.whole = false
	return c.outcome(c.reader.Skip())
}

// Recover moves past a record whose payload checksum has just failed. After any other error it returns false.
func (c *Cursor) Recover() bool {
	c.whole = false
	return c.reader.Recover()
}

// Position returns the place of the next record, or of the one that failed.
func (c *Cursor) Position() record.Position { return c.reader.Position() }

// Checksum covers the records of the range that were verified.
func (c *Cursor) Checksum() uint64 { return c.reader.Checksum() }

// Compression is known once a record has been asked for.
func (c *Cursor) Compression() record.Compression { return c.reader.Compression() }

// Close closes the open files. The Cursor can be used again.
func (c *Cursor) Close() {
	c.closeFile()
	c.kept.Close()
}

func (c *Cursor) closeFile() {
	if c.file != nil {
		_ = c.file.Close() // Nothing was written, so nothing can be lost.
		c.file = nil
	}
}

// outcome compares the result of reading a record with the manifest, and adds the shard's path to an error.
func (c *Cursor) outcome(err error) error {
	entry, read := c.shard.Entry, c.reader.Position().Record
	switch {
	case err == nil && (entry == nil || read <= entry.Records):
		return nil
	case err == nil:
		return problem.InFilef(c.shard.Path, "it has more than the %s that the manifest says", human.Count(entry.Records, "record"))
	case !errors.Is(err, io.EOF):
		return problem.InFile(c.shard.Path, err)
	case c.stop != End:
		return c.unexpectedEnd(err)
	case c.whole:
		return cmp.Or(c.shard.Compare(read, c.reader.Checksum()), io.EOF)
	default:
		return cmp.Or(c.shard.compareCount(read), io.EOF)
	}
}

// unexpectedEnd explains an io.EOF where the index promised a record.
func (c *Cursor) unexpectedEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return problem.InFile(c.shard.Path, store.ErrChanged)
	}
	return err
}
