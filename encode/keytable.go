package encode

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// The table of keys holds what an append has learnt from reading shards, so that the next need not read them again.
// It is a file of records, two for each shard: its stamp, and then a row for each of its samples.
// Its numbers are little-endian. An append reads each shard that the table lacks, and any other writer removes the table.

// rowHead is the size of a row's numbers: the class, the size, the two hashes, and the lengths of the key and the group, which follow.
const rowHead = 4*8 + 2*4

// stampOf identifies a shard's content. The version changes whenever a row's form or meaning does.
func stampOf(s *shard.Shard) string {
	return fmt.Sprintf("1 %s %d %d %s %s", s.Entry.Name, s.Entry.Records, s.Entry.Bytes, s.Entry.Checksum, s.Entry.IndexChecksum)
}

// readKeyTable returns the samples of each shard, or nil for one that the table lacks. Damage only ends the table early.
func readKeyTable(ctx context.Context, files store.Store, folder string, shards []*shard.Shard) [][]packed {
	parts, positions := make([][]packed, len(shards)), map[string]int{}
	for i, s := range shards {
		if s.Entry != nil && s.Entry.Checksum != "" && s.Err == nil {
			positions[stampOf(s)] = i
		}
	}
	file, err := files.Open(ctx, address.Join(folder, setfile.KeyTable))
	if err != nil {
		return parts
	}
	defer file.Close()
	records := record.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), record.ReaderOptions{})
	for ctx.Err() == nil {
		stamp, err := records.Next()
		if err != nil {
			break
		}
		i, current := positions[string(stamp)]
		rows, err := records.Next()
		if err != nil {
			break
		} else if current {
			parts[i] = parseRows(rows, shards[i])
		}
	}
	return parts
}

// parseRows returns nil unless there is a whole row for each of the shard's records.
func parseRows(rows []byte, of *shard.Shard) []packed {
	samples, le := make([]packed, 0, len(rows)/rowHead), binary.LittleEndian
	for len(rows) >= rowHead {
		keyEnd := rowHead + int64(le.Uint32(rows[32:]))
		end := keyEnd + int64(le.Uint32(rows[36:]))
		if end > int64(len(rows)) {
			return nil
		}
		samples = append(samples, packed{
			key: string(rows[rowHead:keyEnd]), split: of.Split, group: string(rows[keyEnd:end]),
			class: int64(le.Uint64(rows)), size: int64(le.Uint64(rows[8:])), picture: le.Uint64(rows[16:]), record: le.Uint64(rows[24:]),
		})
		rows = rows[end:]
	}
	if len(rows) > 0 || int64(len(samples)) != of.Entry.Records {
		return nil
	}
	return samples
}

func writeKeyTable(out io.Writer, shards []*shard.Shard, parts [][]packed) error {
	records, le := record.NewWriter(out, record.None), binary.LittleEndian
	var rows []byte
	for i, s := range shards {
		if s.Entry == nil {
			continue
		}
		rows = rows[:0]
		for _, old := range parts[i] {
			for _, number := range [...]uint64{uint64(old.class), uint64(old.size), old.picture, old.record} {
				rows = le.AppendUint64(rows, number)
			}
			rows = le.AppendUint32(le.AppendUint32(rows, uint32(len(old.key))), uint32(len(old.group)))
			rows = append(append(rows, old.key...), old.group...)
		}
		for _, payload := range [][]byte{[]byte(stampOf(s)), rows} {
			if err := records.Write(payload); err != nil {
				return err
			}
		}
	}
	return records.Close()
}
