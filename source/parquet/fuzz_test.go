package parquet

import (
	"bytes"
	"io"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/stretchr/testify/require"
)

// FuzzColumns reads every column of any file. Its values must come in the order of their rows.
func FuzzColumns(f *testing.F) {
	type row struct {
		Image []byte    `parquet:"image"`
		Name  string    `parquet:"name,dict"`
		Label *int64    `parquet:"label"`
		Box   []float32 `parquet:"box,list"`
	}
	for i, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd} {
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
