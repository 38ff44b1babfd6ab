package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// numbered lists an image for each class, in a folder of that name and with a row that gives it.
func numbered(t *testing.T, names, settings string) *source.Listing {
	files, rows := inSet(strings.ReplaceAll(names, " ", "/1.png ")+"/1.png"), "path,label,site\n"
	for name := range strings.FieldsSeq(names) {
		rows += fmt.Sprintf("%s/1.png,%[1]s,%[1]s\n", name)
	}
	listing, err := open(t, with(files, "t.csv", rows, "t.txt", strings.ReplaceAll(strings.ReplaceAll(rows, ",", " "), "path label site\n", "")), "set", settings)
	require.NoError(t, err)
	return listing
}

func TestWholeNumbersAreIDsInTablesAndSortAsNumbersInPaths(t *testing.T) {
	for _, c := range []struct{ names, asFolders, asRows string }{
		{"10 2 5", "2 5 10", "0 1 2 3 4 5 6 7 8 9 10"},
		{"003 1", "1 003", "0 1 2 003"},
		{"20240101 9", "9 20240101", "9 20240101"},
		{"1.0 1.5 1e5", "1.0 1.5 1e5", "1.0 1.5 1e5"},
		{"10 2 x y", "10 2 x y", "10 2 x y"},
		{"0 1 x", "0 1 x", "0 1 x"},
	} {
		assert.Equal(t, strings.Fields(c.asFolders), classes(numbered(t, c.names, ""), "label"))
		table := numbered(t, c.names, "labels=t.csv label-kind=class columns=site:class")
		assert.Equal(t, strings.Fields(c.asRows), classes(table, "label"))
		assert.Equal(t, strings.Fields(c.asRows), classes(table, "site"))
		list := numbered(t, c.names, "split-lists=train=t.txt header=path,label,site label-kind=class")
		assert.Equal(t, strings.Fields(c.asRows), classes(list, "label"))
	}
	assert.Equal(t, []string{`key=["11/1.png"] label=[11]`, `key=["5/1.png"] label=[5]`}, examples(t, numbered(t, "5 11", "labels=t.csv label-kind=class")))
}

func TestAFewOtherClassesDoNotMoveNumbersFromTheirIDs(t *testing.T) {
	for labels, odd := range map[[3]string]string{{"-1", "0", "1"}: "-1", {"2", "10", "n/a"}: "n/a", {"05", "5", "7"}: "5"} {
		rows := fmt.Sprintf("a.png %s\nb.png %s\nc.png %s\n", labels[0], labels[1], labels[2])
		files := with(inSet("a.png b.png c.png"), "t.txt", rows, "order.txt", strings.Join(labels[:], "\n"))
		_, err := open(t, files, "set", "labels=t.txt label-kind=class")
		assert.ErrorContains(t, err, "cannot be their ids because of "+odd)
		listing, err := open(t, files, "set", "labels=t.txt label-kind=class classes=order.txt")
		require.NoError(t, err)
		assert.Equal(t, labels[:], classes(listing, "label"))
	}
}

func TestIDsThatWereSavedAsFloatsAreWholeNumbers(t *testing.T) {
	listing := numbered(t, "1.0 1 2.00 3.000e+00 1E+01", "labels=t.csv label-kind=class")
	assert.Equal(t, strings.Fields("0 1 2 3 4 5 6 7 8 9 10"), classes(listing, "label"))
	assert.Empty(t, listing.Problems)
	assert.Contains(t, examples(t, listing), `key=["1E+01/1.png"] label=[10]`)
	_, err := open(t, with(inSet("a.png"), "t.txt", "a.png 1.23457E+11"), "set", "labels=t.txt label-kind=class")
	assert.ErrorContains(t, err, "may have been rounded")
}

func TestASetThatIsAddedToKeepsItsIDs(t *testing.T) {
	for older, want := range map[string]string{"0 1": "0 1 2 3 4", "1 10 2": "1 10 2 4", "4 x": "4 x 2"} {
		listing := numbered(t, "2 4", "labels=t.csv label-kind=class")
		listing.KeepIDs(sample.Spec{{Name: "label", Kind: "class", Classes: strings.Fields(older)}})
		assert.Equal(t, strings.Fields(want), classes(listing, "label"))
		for i, item := range listing.Items {
			assert.Equal(t, item.Label, classes(listing, "label")[sample.First[*sample.Class](load(t, listing, i)).ID])
		}
	}
}
