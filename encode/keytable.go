package encode

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// keyTable has a row for each sample of a shard, so that an append need not read the shard.
// Its file is a file of records: the shard's stamp, and then the rows, cut into pieces at any byte. A row is the hashes of the
// original picture, the stored one and the record, in 8 little-endian bytes each; the class and the lengths of the key and the
// group, as unsigned varints; and those two texts.
type keyTable struct {
	rows    spill.Buffer
	scratch []byte
}

// newKeyTable returns an empty table, which the caller clears. It holds little in memory, since many shards are under way at once.
func newKeyTable() keyTable { return keyTable{rows: spill.Buffer{Limit: 4 << 20}} }

// row is what an append needs to know of a stored sample.
type row struct {
	key, group string
	class      int64
	picture    overlap.Picture
	record     uint64 // A hash of the whole record.
}

// newRow describes a stored sample. The key is the sample's, which the caller may have as a string already.
func newRow(spec sample.Spec, s *sample.Sample, key string, picture overlap.Picture, record []byte) row {
	r := row{key: key, group: spec.GroupOf(s), picture: picture, record: xxh3.Hash(record)}
	if class, ok := spec.Get(s, sample.Label).(*sample.Class); ok {
		r.class = class.ID
	}
	return r
}

// stampOf identifies a shard's content. The version changes whenever a row's form or meaning does.
func stampOf(entry *shard.Entry) string {
	return fmt.Sprintf("1 %d %d %s %s", entry.Records, entry.Bytes, entry.Checksum, entry.IndexChecksum)
}

// add appends a row. A failure of the disk shows in save and each.
func (t *keyTable) add(r *row) {
	b := t.scratch[:0]
	for _, hash := range [...]uint64{r.picture.Original, r.picture.Stored, r.record} {
		b = binary.LittleEndian.AppendUint64(b, hash)
	}
	for _, number := range [...]int64{r.class, int64(len(r.key)), int64(len(r.group))} {
		b = binary.AppendUvarint(b, uint64(number))
	}
	t.scratch = append(append(b, r.key...), r.group...)
	_, _ = t.rows.Write(t.scratch)
}

var errDamagedKeyTable = errors.New("a table of keys is damaged")

// each visits the rows in order.
func (t *keyTable) each(visit func(*row)) error {
	content := t.rows.Content()
	in := bufio.NewReaderSize(content, int(min(content.Size(), 64<<10)))
	var r row
	var hashes [3 * 8]byte
	for {
		if _, err := io.ReadFull(in, hashes[:]); errors.Is(err, io.EOF) {
			return t.rows.Err()
		}
		// If the hashes were cut short, these fail too.
		class, errClass := binary.ReadUvarint(in)
		keyLength, errKey := binary.ReadUvarint(in)
		groupLength, errGroup := binary.ReadUvarint(in)
		if cmp.Or(errClass, errKey, errGroup) != nil || max(keyLength, groupLength) > uint64(content.Size()) {
			return cmp.Or(t.rows.Err(), errDamagedKeyTable)
		}
		t.scratch = append(t.scratch[:0], make([]byte, keyLength+groupLength)...)
		if _, err := io.ReadFull(in, t.scratch); err != nil {
			return cmp.Or(t.rows.Err(), errDamagedKeyTable)
		}
		le := binary.LittleEndian
		r.picture.Original, r.picture.Stored, r.record = le.Uint64(hashes[:]), le.Uint64(hashes[8:]), le.Uint64(hashes[16:])
		r.class, r.key, r.group = int64(class), string(t.scratch[:keyLength]), string(t.scratch[keyLength:])
		visit(&r)
	}
}

// save stages the table as that of a shard.
func (t *keyTable) save(ctx context.Context, stage *publishing.Stage, entry *shard.Entry) error {
	return stage.WriteKeyTable(ctx, entry.Name, func(out io.Writer) error {
		records, content := record.NewWriter(out, record.None), t.rows.Content()
		err, piece := records.Write([]byte(stampOf(entry))), make([]byte, min(content.Size(), 64<<10))
		for left := content.Size(); left > 0 && err == nil; left -= int64(len(piece)) {
			piece = piece[:min(left, int64(len(piece)))]
			if _, err = io.ReadFull(content, piece); err == nil {
				err = records.Write(piece)
			}
		}
		return cmp.Or(t.rows.Err(), err, records.Close())
	})
}

// load fills an empty table from a file, and reports whether that was whole and made for the shard. If not, the table stays empty.
func (t *keyTable) load(ctx context.Context, files store.Store, path string, entry *shard.Entry) bool {
	file, err := files.Open(ctx, path)
	if err != nil {
		return false
	}
	defer file.Close()
	records := record.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), record.ReaderOptions{Plain: true})
	piece, err := records.Next()
	if err != nil || string(piece) != stampOf(entry) {
		return false
	}
	for err == nil {
		if piece, err = records.Next(); err == nil {
			_, err = t.rows.Write(piece)
		}
	}
	count := int64(0)
	if errors.Is(err, io.EOF) && t.each(func(*row) { count++ }) == nil && count == entry.Records {
		return true
	}
	t.clear()
	return false
}

// clear empties the table, and removes its temporary file.
func (t *keyTable) clear() {
	t.rows.Close()
	*t = newKeyTable()
}
