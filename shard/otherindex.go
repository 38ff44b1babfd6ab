package shard

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"strings"
	"syscall"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
)

// otherIndexNames returns where the index of a shard with no manifest may lie, below its folder.
func otherIndexNames(name string) []string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	names := []string{setfile.IndexFolder + "/" + name + ".idx", name + ".idx", name + ".index", "idx_files/" + name + ".idx"}
	if setfile.ShardSuffix.MatchString(name) && stem != name {
		names = append(names, stem+".idx", stem+".index", stem+".tfindex")
	}
	return names
}

// readOtherIndex looks beside a plain shard for another tool's index. It returns the first that fits, and the
// paths of the stale ones before it. If all is set, it returns no index, and the paths of all stale ones.
func (s *Shard) readOtherIndex(ctx context.Context, all bool) (found *index, stale []string, err error) {
	for _, name := range otherIndexNames(address.Base(s.Path)) {
		path := address.Join(address.Dir(s.Path), name)
		file, err := s.options.Store.Open(ctx, path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return nil, nil, problem.InFile(path, err)
		}
		x := &index{plain: true, offsets: newOffsets()}
		sound := setfile.ParseIndex(io.NewSectionReader(file, 0, math.MaxInt64), x.addRecord) == nil
		x.records = x.offsets.len() - 1
		_ = file.Close()
		switch plain, fits, err := s.probe(ctx, x); {
		case err != nil || !plain:
			return nil, nil, err
		case x.records == 0 && !sound: // Another kind of file by that name.
		case !sound || !fits:
			stale = append(stale, path)
		case !all:
			return x, stale, nil
		}
	}
	return nil, stale, nil
}

// probe compares an index with the shard's size, and with the headers of evenly spaced records.
func (s *Shard) probe(ctx context.Context, x *index) (plain, fits bool, err error) {
	const probes = 16
	file, err := s.Open(ctx)
	if err != nil {
		return false, false, err
	}
	defer file.Close()
	reader := record.NewReader(io.NewSectionReader(file, 0, s.Size), record.ReaderOptions{})
	_ = reader.Skip()
	if reader.Compression() != record.None {
		return false, false, nil
	}
	fits = x.offsets.at(x.records) == s.Size && (s.Entry == nil || s.Entry.Records == x.records)
	for i := int64(0); fits && x.records > 0 && i <= probes; i++ {
		n := (x.records - 1) * i / probes
		size := x.offsets.at(n+1) - x.offsets.at(n)
		reader.Reset(io.NewSectionReader(file, x.offsets.at(n), size), record.ReaderOptions{MaxSize: math.MaxInt64})
		fits = reader.Skip() == nil && reader.Position().Offset == size
	}
	return true, fits, nil
}
