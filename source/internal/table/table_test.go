package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLabelsAreWhatWasWritten(t *testing.T) {
	const refused = "(refused)"
	for _, c := range []struct {
		file, header, text string
		labels             []string
	}{
		{"t.csv", "path,label", "a.png,and then he said ,\n", []string{"and then he said ,"}},
		{"t.csv", "path,label", "a.png,one ,\nb.png,two ,\n", []string{"one ,", "two ,"}},
		{"t.csv", "", "path,label\r\na.png,so,\r\nb.png,,\r\nc.png,\"no\",\r\n,,\r\nd.png,x\r\n", []string{"so,", ",", "no", "x"}},
		{"t.csv", "", "path;label\na.png;so;;\nb.png;x\n", []string{"so;;", "x"}},
		{"t.csv", "", "path,label\na.png,cat,\nb.png,dog,\n", []string{"cat", "dog"}},
		{"t.csv", "path,label", "a.png,cat,,\n,,,\nb.png,dog,,\n", []string{"cat", "dog"}},
		{"t.csv", "path,label", "a.png,one, two\nb.png,x\n", []string{refused, "x"}},
		{"t.tsv", "", "path\tlabel\na.png\tcat\t\nb.png\t\"dog\"\n", []string{"cat", `"dog"`}},
		{"gt.txt", "", "a.png, \"Exit\"\r\nb.png, \"\\\"1,5\\\\\"\r\nc.png, \"\"\"\r\n", []string{"Exit", `"1,5\`, `"`}},
		{"gt.csv", "path,label", "a.png, \"Exit\"\n", []string{"Exit"}},
		{"t.csv", "", "path,label\na.png, \"Exit, left\"\nb.png,x\n", []string{"Exit, left", "x"}},
		{"t.csv", "path,label", "a.png, cat\nb.png, dog\n", []string{"cat", "dog"}},
		{"t.txt", "", "a.png,cat\nb.png,big dog\n", []string{"cat", "big dog"}},
		{"t.txt", "path,script,label", "a.png,Latin,Exit\n", []string{"Exit"}},
		{"t.txt", "", "a.png one, two,\nb.png \"x\"\n", []string{"one, two,", `"x"`}},
		{"t.txt", "path,label,age", "a.png\tbig dog\t3\nb.png\t\t4\n", []string{"big dog", ""}},
	} {
		isPath := func(name string) bool { return len(name) == 5 && strings.HasSuffix(name, ".png") }
		header := strings.FieldsFunc(c.header, func(r rune) bool { return r == ',' })
		table, err := Parse(c.file, TextOf(c.text), Options{Key: "path", Value: "label", Header: header, IsPath: isPath})
		require.NoError(t, err, c.text)
		column, err := table.Column("label")
		require.NoError(t, err)
		var labels []string
		for row := range table.Rows {
			if row.Err != nil {
				labels = append(labels, refused)
			} else {
				labels = append(labels, row.Cells[column])
			}
		}
		assert.Equal(t, c.labels, labels, c.text)
	}
}
