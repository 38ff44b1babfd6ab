package extract

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
)

func TestNamesStayApartWhereCaseIsIgnored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, seen := newNames(true), map[string]bool{}
		for _, key := range rapid.SliceOfN(rapid.StringMatching(`(a|A|/|\.|~2){0,5}`), 1, 60).Draw(t, "keys") {
			name, folders := n.claim(key)
			for _, made := range append(folders, name) {
				require.True(t, fs.ValidPath(made) && made != "." && !seen[strings.ToLower(made)], made)
				seen[strings.ToLower(made)] = true
			}
		}
	})
}

func TestNamesThatPackingPassesOverAreChanged(t *testing.T) {
	for _, folder := range []string{".cache", "__MACOSX", "@eaDir", "lost+found", "$RECYCLE.BIN"} {
		name, _ := newNames(false).claim(folder + "/a.png")
		require.Equal(t, "_"+folder+"/a.png", name)
	}
}
