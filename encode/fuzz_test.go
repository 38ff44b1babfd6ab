package encode

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzKeyTable reads any bytes as the rows of a table of keys. Those that it gives must come back from a new table.
func FuzzKeyTable(f *testing.F) {
	rowsOf := func(table *keyTable) (rows []row, _ error) {
		defer table.clear()
		err := table.each(func(r *row) { rows = append(rows, *r) })
		return rows, err
	}
	seed := newKeyTable()
	defer seed.clear()
	seed.add(&row{key: "a/1.png", group: "g", class: -1, record: 7})
	f.Add(seed.scratch)
	f.Fuzz(func(t *testing.T, content []byte) {
		first, second := newKeyTable(), keyTable{}
		_, _ = first.rows.Write(content) // A failure shows in each.
		want, _ := rowsOf(&first)
		for i := range want {
			second.add(&want[i])
		}
		got, err := rowsOf(&second)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

// FuzzShares checks that any accepted text of --split gives each sample one of its splits.
func FuzzShares(f *testing.F) {
	f.Add("train=0.9, test=10%", uint64(1))
	f.Fuzz(func(t *testing.T, text string, random uint64) {
		var shares Shares
		if shares.Set(text) == nil {
			require.Positive(t, shares[shares.pick(random)])
		}
	})
}
