package shard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"sort"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// index tells where a shard's records lie.
type index struct {
	records int64
	plain   bool
	offsets offsets // Of every 2^shift-th record, and then of the end. Empty if the shard is not seekable.
	shift   int     // Above 0 only after a scan of very many tiny records.
	blocks  []record.Block
}

func (x *index) seekable() bool { return x.offsets.len() > 0 }

// extent returns the smallest part of the file that holds records from up to to,
// and the place of the record at which that part starts.
func (x *index) extent(from, to, fileSize int64) (start record.Position, offset, end int64) {
	if x.plain {
		first, last := from>>x.shift, (to-1)>>x.shift+1
		return record.Position{Record: first << x.shift, Offset: x.offsets.at(first)}, x.offsets.at(first), x.offsets.at(last)
	}
	startingBefore := func(n int64) int {
		return sort.Search(len(x.blocks), func(i int) bool { return x.blocks[i].First.Record >= n })
	}
	end = fileSize
	if next := startingBefore(to); next < len(x.blocks) {
		end = x.blocks[next].FileOffset
	}
	if i := startingBefore(from+1) - 1; i >= 0 {
		start, offset = x.blocks[i].First, x.blocks[i].FileOffset
	}
	return start, offset, end
}

// loadIndex reads the stored index or, failing that, scans the shard. It does so once.
func (s *Shard) loadIndex(ctx context.Context) (_ *index, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.findIndex(ctx) {
		s.index, err = s.scan(ctx)
	}
	return s.index, err
}

// Indexed reports whether the places of the shard's records are known without a scan.
func (s *Shard) Indexed(ctx context.Context) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.findIndex(ctx)
}

// findIndex loads a stored index. It ignores a bad one, since a scan can replace it and verify reports it.
func (s *Shard) findIndex(ctx context.Context) bool {
	if s.index == nil && s.hasOwnIndex() {
		s.index, _ = s.readIndex(ctx)
	} else if s.index == nil {
		s.index, _, _ = s.readOtherIndex(ctx, false)
	}
	return s.index != nil
}

func (s *Shard) hasOwnIndex() bool { return s.Entry != nil && !s.Manifest.TFDS }

var errDamagedIndex = problem.Errorf("the index is damaged or belongs to another shard: rebuild it with {inspect.Index}")

// CheckIndex reports index files that are missing, or not those that the manifest
// describes. With no manifest, it reports one beside the shard that is stale.
func (s *Shard) CheckIndex(ctx context.Context) error {
	if s.hasOwnIndex() {
		return cmp.Or(s.readIndexFiles(ctx, func(int, io.Reader) error { return nil }), s.checkEntryPoints(ctx))
	}
	stale, err := s.StaleIndexFiles(ctx)
	if len(stale) > 0 {
		return problem.InFile(stale[0], setfile.ErrStaleIndex)
	}
	return err
}

func (s *Shard) checkEntryPoints(ctx context.Context) error {
	if s.Entry.EntryPointsChecksum == "" {
		return nil
	}
	path := address.Join(address.Dir(s.Path), setfile.EntryPointsFile(s.Entry.Name))
	file, err := fileio.AppendFile(ctx, s.options.Store, nil, path)
	if err == nil && setfile.EntryPointsChecksum(file) != s.Entry.EntryPointsChecksum {
		err = errDamagedIndex
	}
	if err != nil {
		return indexFault(path, err)
	}
	return nil
}

// indexFault names an index file that cannot be used, and says how to restore a missing one.
func indexFault(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrUnavailable) {
		err = problem.Errorf("%w: rebuild it with {inspect.Index}", fs.ErrNotExist)
	}
	return problem.InFile(path, err)
}

// StaleIndexFiles returns the files beside a plain shard that DALI or another reader would take for its index, and that do not fit it.
func (s *Shard) StaleIndexFiles(ctx context.Context) ([]string, error) {
	if !s.Readable() {
		return nil, nil
	}
	_, stale, err := s.readOtherIndex(ctx, true)
	return stale, err
}

// readIndexFiles passes each index file to visit, and then compares their checksum with the manifest's.
func (s *Shard) readIndexFiles(ctx context.Context, visit func(i int, text io.Reader) error) error {
	crc, names := new(setfile.CRC), setfile.IndexFiles(s.Entry.Name, s.Entry.Compression)
	for i, name := range names {
		path := address.Join(address.Dir(s.Path), name)
		file, err := s.options.Store.Open(ctx, path)
		if err != nil {
			return indexFault(path, err)
		}
		text := io.NewSectionReader(file, 0, math.MaxInt64)
		if err = visit(i, io.TeeReader(text, crc)); err == nil {
			_, err = io.Copy(crc, text)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return problem.InFile(path, err)
		}
	}
	if crc.String() != s.Entry.IndexChecksum {
		return problem.InFile(address.Join(address.Dir(s.Path), names[0]), errDamagedIndex)
	}
	return nil
}

func (s *Shard) readIndex(ctx context.Context) (*index, error) {
	x := &index{records: s.Entry.Records, plain: s.Entry.Compression == record.None, offsets: newOffsets()}
	if s.Entry.Compression == record.Zlib || s.Entry.Adopted && !x.plain {
		return &index{records: x.records}, nil
	}
	parsers := []func(first, second int64) bool{x.addRecord, x.addBlock}
	err := s.readIndexFiles(ctx, func(i int, text io.Reader) error { return setfile.ParseIndex(text, parsers[i]) })
	if err != nil {
		return nil, err
	}
	if x.offsets.len() != x.records+1 {
		return nil, errors.New("the index and the manifest disagree on the number of records")
	}
	x.offsets.trim()
	return x, nil
}

func (x *index) addRecord(offset, size int64) bool {
	follows := offset == x.offsets.last() && size >= frame.Overhead
	x.offsets.add(offset + size)
	return follows
}

func (x *index) addBlock(first, fileOffset int64) bool {
	if first >= x.offsets.len() {
		return false
	}
	x.blocks = append(x.blocks, record.Block{First: record.Position{Record: first, Offset: x.offsets.at(first)}, FileOffset: fileOffset})
	return true
}

// scan builds an index from the records' headers.
func (s *Shard) scan(ctx context.Context) (*index, error) {
	var cursor Cursor
	defer cursor.Close()
	if err := cursor.Start(ctx, s); err != nil {
		return nil, err
	}
	x := &index{offsets: newOffsets()}
	for {
		if err := cursor.Skip(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if x.records++; cursor.Compression() == record.None && x.records&(1<<x.shift-1) == 0 {
			x.mark(cursor.Position().Offset)
		}
	}
	if x.plain = cursor.Compression() == record.None; !x.plain {
		x.offsets = offsets{}
	} else if x.records&(1<<x.shift-1) != 0 {
		x.offsets.add(cursor.Position().Offset)
	}
	return x, nil
}

// mark adds an offset. To save memory on very many tiny records, it drops every other
// offset, as long as those that stay are on average less than a page apart.
func (x *index) mark(offset int64) {
	const many, page = 1 << 16, 4096
	x.offsets.add(offset)
	if gaps := x.offsets.len() - 1; gaps >= many && gaps%2 == 0 && offset < gaps/2*page {
		var fewer offsets
		for i := range gaps/2 + 1 {
			fewer.add(x.offsets.at(2 * i))
		}
		x.offsets, x.shift = fewer, x.shift+1
	}
}
