package spill_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/storetest"
)

func TestTheOrderIsThatOfAStableSortUnderAnyLimit(t *testing.T) {
	type keyed struct {
		key     uint64
		payload string
	}
	random := rand.New(rand.NewPCG(1, 2))
	var records []keyed
	for n := range 300 {
		if records = append(records, keyed{random.Uint64(), fmt.Sprint(n)}); n%10 == 9 {
			records[n].key = records[n/2].key
		}
	}
	want := slices.SortedStableFunc(slices.Values(records), func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for _, limit := range []int64{100, 2000, 1 << 20} {
		disk := storetest.NewMemory(t, ".", nil)
		sorter := spill.Sorter{Store: disk, Prefix: "pile-", Limit: limit}
		for _, r := range records {
			require.NoError(t, sorter.Add(t.Context(), r.key, []byte(r.payload)))
		}
		var got []keyed
		require.NoError(t, sorter.Drain(t.Context(), func(key uint64, payload []byte) error {
			got = append(got, keyed{key, string(payload)})
			return nil
		}))
		assert.Equal(t, want, got, limit)
		assert.Empty(t, disk.Files("."), "a pile is removed once it is read")
	}
}
