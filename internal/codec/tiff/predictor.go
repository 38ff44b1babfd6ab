package tiff

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// accumulate fills dst with the running sum of each channel of src, which may be dst.
func accumulate[T uint8 | uint16 | uint64](dst, src []T, channels int) {
	src = src[:len(dst)]
	if channels == 3 {
		var r, g, b T
		for i := 0; i < len(src)-2; i += 3 {
			r, g, b = r+src[i], g+src[i+1], b+src[i+2]
			dst[i], dst[i+1], dst[i+2] = r, g, b
		}
		return
	}
	for c := range channels {
		for i, sum := c, T(0); i < len(src); i += channels {
			sum += src[i]
			dst[i] = sum
		}
	}
}

// accumulateBytes is accumulate with a vector form.
func accumulateBytes(dst, src []uint8, channels int) {
	n := len(dst) &^ 15
	if !cpu.Has(cpu.TIFF) || n == 0 || channels >= len(summings) {
		accumulate(dst, src, channels)
		return
	}
	accumulateAsm(&dst[0], &src[:n][0], n, &summings[channels][0][0])
	for i := n; i < len(dst); i++ {
		dst[i] = dst[i-channels] + src[i]
	}
}

// summings holds five shuffles of 16 bytes for each number of channels. Four move the bytes on by 1, 2, 4
// and 8 pixels, with zeros coming in. The last gives each of the next 16 bytes the latest of its channel.
var summings = func() (all [5][5][16]uint8) {
	for channels := 1; channels < len(all); channels++ {
		for i := range 16 {
			for round := range 4 {
				all[channels][round][i] = uint8(i - channels<<round) // A negative place gives a zero.
			}
			all[channels][4][i] = uint8(16 - channels + i%channels)
		}
	}
	return all
}()
