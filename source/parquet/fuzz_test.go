package parquet

import (
	"bytes"
	"io"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/stretchr/testify/require"
)

func TestADamagedLZ4PageIsRefused(t *testing.T) {
	for version := 1; version <= 2; version++ {
		var out bytes.Buffer
		rows := []struct{ Text []byte }{{bytes.Repeat([]byte("ab"), 100)}}
		require.NoError(t, parquet.Write(&out, rows, parquet.Compression(&parquet.Lz4Raw), parquet.DataPageVersion(version)))
		read := func(content []byte) error {
			file, err := open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
			require.NoError(t, err)
			_, err = file.Read(0, 0, func(int, []byte) error { return nil })
			return err
		}
		require.NoError(t, read(out.Bytes()))
		require.ErrorContains(t, read(bytes.Replace(out.Bytes(), []byte("ab\x02\x00"), []byte("ab\xff\xff"), 1)), "than it can unpack to")
	}
}

// FuzzColumns reads every column of any file. Its values must come in the order of their rows.
func FuzzColumns(f *testing.F) {
	type row struct {
		Image []byte    `parquet:"image"`
		Name  string    `parquet:"name,dict"`
		Label *int64    `parquet:"label"`
		Box   []float32 `parquet:"box,list"`
	}
	for i, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Lz4Raw} {
		var file bytes.Buffer
		rows := []row{{[]byte("abc"), "a", new(int64(7)), []float32{1, 2}}, {Name: "a"}}
		require.NoError(f, parquet.Write(&file, rows, parquet.Compression(codec), parquet.DataPageVersion(1+i%2)))
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		for group := 0; err == nil && group < file.Groups(); group++ {
			for column := range file.Columns() {
				file.Size(group, column)
				last := -1
				rows, err := file.Read(group, column, func(row int, _ []byte) error {
					require.GreaterOrEqual(t, row, max(last, 0))
					last = row
					return nil
				})
				require.True(t, err != nil || last < rows)
			}
		}
	})
}
