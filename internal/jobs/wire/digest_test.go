package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/zeebo/xxh3"
)

func TestDigestsAreEqualOnlyForEqualValues(t *testing.T) {
	type pair struct{ left, right any }
	values := func() []any {
		return []any{
			nil, 1, 2, uint(1), 0.5, 0.25, true, false, "1", "\xff", "\xfe", new(1), new(2), (*int)(nil),
			[]string{"ab", "c"}, []string{"a", "bc"}, [][]int{{1}, {}}, [][]int{{}, {1}}, pair{1, nil}, pair{nil, 1}, pair{0.5, 0.25}, pair{0.25, 0.5},
			map[string]int{"a": 1, "b": 2, "c": 3}, map[string]int{"a": 2, "b": 1, "c": 3}, map[int]*pair{1: {left: "a"}}, map[int]*pair{1: {left: "b"}},
		}
	}
	seen := map[xxh3.Uint128]bool{}
	for i, value := range values() {
		assert.Equal(t, Digest(value), Digest(values()[i]), "%#v", value)
		assert.False(t, seen[Digest(value)], "%#v", value)
		seen[Digest(value)] = true
	}
}
