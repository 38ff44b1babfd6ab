package jpegll

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDecode checks that what a decoder has seen before does not change its result.
func FuzzDecode(f *testing.F) {
	// The table has two codes of two bits, for the differences of 0 and of 1 bit.
	const table = "\xff\xd8\xff\xc4\x00\x15\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01"
	gray := []byte(table + "\xff\xc3\x00\x0b\x0c\x00\x02\x00\x02\x01\x01\x11\x00" + "\xff\xda\x00\x08\x01\x01\x00\x04\x00\x01" + "\x63\x3f\xff\xd9")
	color := []byte(table + "\xff\xc3\x00\x11\x08\x00\x02\x00\x01\x03\x01\x11\x00\x02\x11\x00\x03\x11\x00" + "\xff\xdd\x00\x04\x00\x01" +
		"\xff\xda\x00\x0c\x03\x01\x00\x02\x00\x03\x00\x01\x00\x00" + "\x63\xff\xd0\x63\xff\xd9")
	var used Decoder
	_, err := used.Decode(gray, 2, 2, 1)
	require.NoError(f, err)
	_, err = used.Decode(color, 1, 2, 3)
	require.NoError(f, err)
	f.Add(gray, uint8(1), uint8(1), uint8(0))
	f.Add(color, uint8(0), uint8(1), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, width, height, channels uint8) {
		w, h, c := int(width)+1, int(height)+1, int(channels%3)+1
		want, wantErr := new(Decoder).Decode(data, w, h, c)
		got, err := used.Decode(data, w, h, c)
		require.Equal(t, wantErr, err)
		require.True(t, slices.Equal(want, got) && (err != nil || len(got) == w*h*c))
	})
}
