package spill

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type named struct {
	name   string
	number int64
}

var namedForm = Form[named]{Key: func(v *named) *string { return &v.name }, Rest: func(c *Coder, v *named) { c.Int(&v.number) }}

func limitLists(t *testing.T, limit int) {
	usual := ListLimit
	t.Cleanup(func() { ListLimit = usual })
	ListLimit = limit
}

func TestAListAgreesWithASlice(t *testing.T) {
	limitLists(t, 300)
	random := rand.New(rand.NewPCG(1, 2))
	compare := func(a, b named) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.number, b.number)) }
	isOdd := func(v named) bool { return v.number%2 != 0 }
	for _, n := range []int{1, 299, 300, 320, 10_000} {
		list, want := NewList(namedForm, nil), make([]named, n)
		for i := range want {
			want[i] = named{fmt.Sprint(random.IntN(n)), int64(random.Uint64())}
			list.Append(want[i])
		}
		require.Equal(t, n >= 300, list.OnDisk())
		require.NoError(t, list.Rewrite(func(part []named) ([]named, error) { return slices.DeleteFunc(part, isOdd), nil }))
		list.Sort(compare)
		want = slices.DeleteFunc(want, isOdd)
		slices.SortFunc(want, compare)
		for i := range n {
			key := fmt.Sprint(i)
			wantAt, wantFound := slices.BinarySearchFunc(want, key, func(v named, key string) int { return cmp.Compare(v.name, key) })
			at, value, found := list.Search(key)
			require.Equal(t, []any{wantAt, wantFound}, []any{at, found})
			require.True(t, !found || value == want[at] && list.At(at) == value)
		}
		for i, value := range list.From(len(want) / 3) {
			require.Equal(t, want[i], *value)
		}
		assert.Equal(t, want, list.Slice())
		assert.NoError(t, list.Err())
	}
}

func TestAListReportsAFailedFile(t *testing.T) {
	limitLists(t, 64)
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	list := NewList(namedForm, make([]named, 10_000))
	list.Spill()
	assert.Equal(t, 10_000, list.Len())
	assert.Zero(t, list.At(9000))
	list.Sort(func(_, _ named) int { return -1 })
	list.Slice()
	assert.ErrorContains(t, list.Err(), "TMPDIR")
}

func TestCellsAgreeWithSlices(t *testing.T) {
	limitLists(t, 64)
	const rows = 3*blockLength + 7
	var shared Buffer
	defer shared.Close()
	random, columns, want := rand.New(rand.NewPCG(3, 4)), [2]*Cells{NewCells(&shared), NewCells(&shared)}, [2][rows]string{}
	for step := range 2000 {
		n, row, text := random.IntN(2), random.IntN(rows), fmt.Sprint(step)
		if step%5 == 0 {
			columns[n].Set(row, text)
			want[n][row] = text
		} else {
			columns[n].Add(row, text)
			want[n][row] += text
		}
	}
	for row := range rows {
		require.Equal(t, [2]string{want[0][row], want[1][row]}, [2]string{columns[0].Get(row), columns[1].Get(row)})
	}
	assert.NotNil(t, shared.file)
	assert.NoError(t, shared.Err())
}

func TestAListHoldsFewHeavyValues(t *testing.T) {
	form := namedForm
	form.Weight = func(*named) int { return 1 << 20 }
	list := NewList(form, nil)
	defer list.Close()
	for i := range 1000 {
		list.Append(named{number: int64(-i)})
		require.LessOrEqual(t, len(list.held), pageLength)
	}
	list.Sort(func(a, b named) int { return cmp.Compare(a.number, b.number) })
	require.NoError(t, list.Rewrite(func(part []named) ([]named, error) {
		require.LessOrEqual(t, len(part), pageLength)
		return part, nil
	}))
	for i, value := range list.All() {
		require.Equal(t, int64(i-999), value.number)
	}
	assert.Equal(t, 1000, list.Len())
}

func TestACursorHoldsOnePageOfHeavyValues(t *testing.T) {
	limitLists(t, pageLength)
	list := NewList(namedForm, slices.Repeat([]named{{name: strings.Repeat("x", 2000)}}, 4*pageLength))
	defer list.Close()
	list.Spill()
	c := cursor[named]{list: list, end: list.Len()}
	require.True(t, c.advance())
	assert.Less(t, len(c.window.pages), 2*2000*pageLength)
}
