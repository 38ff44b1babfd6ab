package pnm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// FuzzDecode checks that an image has its header's size, and no sample above its largest value.
func FuzzDecode(f *testing.F) {
	for kind, rest := range []string{" #\n2 2 0110", " 2 1 300 0 300", " 1 1 7 1 2 3", " 9 1 ab", " 1 1 65535 ab", "\n1 1\n255\nabc"} {
		f.Add(uint8(kind), rest)
	}
	var out pixel.Image
	f.Fuzz(func(t *testing.T, kind uint8, rest string) {
		file, err := Parse(append([]byte{'P', '1' + kind%6}, rest...))
		if err != nil || file.Width*file.Height == 0 || file.Decode(&out, false) != nil {
			return
		}
		require.Equal(t, file.Width*file.Height*file.Channels, len(out.Uint8)+len(out.Uint16))
		require.False(t, slices.ContainsFunc(out.Uint8, func(v uint8) bool { return int(v) > file.White }))
		require.False(t, slices.ContainsFunc(out.Uint16, func(v uint16) bool { return int(v) > file.White }))
	})
}
