package source

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/tree"
)

func init() { gob.Register(&parquetPictures{}) }

// parquetPictures is the pictureStore of Parquet files. A record's Start is its row group, and its Part the row in that.
// Samples are loaded in any order, and a row cannot be read alone. So a row group is unpacked into a temporary file at its first use.
type parquetPictures struct {
	Columns []string // The image comes first.

	files, groups sync.Map
}

// unpackedGroup is a row group in the temporary file. Each column of pictures has a table there, with the offset and the size of each row's.
type unpackedGroup struct {
	file   io.ReaderAt
	tables []int64 // Their offsets.
}

// spanSize is that of a table's entry.
const spanSize = 16

// unpacking bounds the pages that are in memory at once. In a bucket, there are many more readers than this.
var unpacking = make(chan struct{}, 8)

func openParquet(ctx context.Context, from *Listing, name string) (columnar.File, error) {
	if columnar.Open == nil {
		return nil, problem.Optionf(`to read Parquet, a program needs: import _ "github.com/tfshard/tfshard/source/parquet"`)
	}
	content, err := from.openContainer(ctx, name, tree.LargeReads)
	if err != nil {
		return nil, err
	}
	return columnar.Open(content)
}

// positions finds the pictures among a file's columns.
func (p *parquetPictures) positions(file columnar.File) (positions []int, _ error) {
	byName := map[string]int{}
	for at, c := range slices.Backward(file.Columns()) {
		if c.Kind == columnar.Binary && !c.IsList {
			byName[c.Name] = at
		}
	}
	for _, name := range p.Columns {
		at, found := byName[name]
		if positions = append(positions, at); !found {
			return nil, fmt.Errorf("it lacks the column %s, which the first file has", name)
		}
	}
	return positions, nil
}

func (p *parquetPictures) read(ctx context.Context, from *Listing, item *Item, into *sample.Image) error {
	type place struct {
		file  string
		group int
	}
	at := place{item.Files()[0], int(recordOf(item).Start)}
	group, err := tree.Once(ctx, &p.groups, at, func() (*unpackedGroup, error) { return p.unpack(ctx, from, at.file, at.group) })
	if err != nil {
		return err
	}
	into.Files = slices.Grow(into.Files[:0], len(p.Columns))[:len(p.Columns)]
	for n, table := range group.tables {
		span, err := appendSpan(into.Files[n][:0], group.file, table+spanSize*recordOf(item).Part, spanSize)
		if err != nil {
			return err
		}
		offset, size := binary.LittleEndian.Uint64(span), binary.LittleEndian.Uint64(span[8:])
		if into.Files[n], err = appendSpan(span[:0], group.file, int64(offset), int64(size)); err != nil {
			return err
		}
	}
	if len(into.Files[0]) == 0 {
		return errors.New("its row holds no bytes of an image: embed the images, as push_to_hub does")
	}
	return nil
}

func (p *parquetPictures) unpack(ctx context.Context, from *Listing, name string, group int) (*unpackedGroup, error) {
	unpacking <- struct{}{}
	defer func() { <-unpacking }()
	file, err := tree.Once(ctx, &p.files, name, func() (columnar.File, error) { return openParquet(ctx, from, name) })
	if err != nil {
		return nil, err
	}
	positions, err := p.positions(file)
	if err != nil {
		return nil, err
	}
	unpacked := &unpackedGroup{tables: make([]int64, len(positions))}
	for n, at := range positions {
		var spans []byte
		extend := func(rows int) { spans = append(spans, make([]byte, max(rows*spanSize-len(spans), 0))...) } // A null has no visit.
		rows, err := file.Read(group, at, func(row int, value []byte) error {
			_, offset, err := from.containers.Keep(value)
			extend(row)
			spans = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(spans, uint64(offset)), uint64(len(value)))
			return errors.Join(err, ctx.Err())
		})
		if err == nil {
			extend(rows)
			unpacked.file, unpacked.tables[n], err = from.containers.Keep(spans)
		}
		if err != nil {
			return nil, err
		}
	}
	return unpacked, nil
}
