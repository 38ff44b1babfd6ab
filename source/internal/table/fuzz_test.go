package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzParse checks that each row of any table has a cell for each column or else an error, and that lines ascend.
func FuzzParse(f *testing.F) {
	names := []string{"t.csv", "t.tsv", "t.txt", "t.jsonl"}
	f.Add(uint8(0), "Title\r\nPath;Label\r\n;\r\na.png;\"x;\"\"y\"\r\nb.png;\"['p', 'q']\"\r\n")
	f.Add(uint8(1), "path\tlabel\na.png\t\"0,5 1\n")
	f.Add(uint8(2), "# note\na.png two words\nd e.png 007\n")
	f.Add(uint8(2), "a.png, \"one \\\"word\"\n")
	f.Add(uint8(3), `{"path":"a.png","label":1e5,"tags":["x","y"],"size":{"w":NaN}}`)
	options := Options{Key: "path", Value: "label", IsPath: func(cell string) bool { return strings.HasSuffix(cell, ".png") }}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		table, err := Parse(names[int(choice)%len(names)], TextOf(strings.ToValidUTF8(text, "?")), options)
		if err != nil {
			return
		}
		line := 0
		for row := range table.Rows {
			require.GreaterOrEqual(t, row.Line, line)
			require.True(t, row.Err != nil || len(row.Cells) == len(table.Columns), "line %d", row.Line)
			line = row.Line
			for _, cell := range row.Cells {
				_, _ = Names(cell, "|")
				Numbers(cell, table.Semicolons)
			}
		}
	})
}
