package jpeg

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// sharingCodes returns a file of 320x240 pixels with random coefficients. All its components use the standard codes of luma.
func sharingCodes(t *testing.T, random *rand.Rand, samplings string, interval int) []byte {
	n := byte(len(samplings))
	frame, scan := []byte{0xFF, markerSOF0, 0, 8 + 3*n, 8, 0, 240, 1, 64, n}, []byte{0xFF, markerSOS, 0, 6 + 2*n, n}
	for i := range n {
		frame, scan = append(frame, "RGBK"[i], samplings[i], 0), append(scan, "RGBK"[i], 0)
	}
	data := fmt.Appendf(nil, "\xff\xd8\xff\xdb\x00\x43\x00%s%s\xff\xdd\x00\x04\x00%c%s\x00\x3f\x00", bytes.Repeat([]byte{3}, 64), frame, interval, scan)
	var f file
	var codes codeSet
	require.NoError(t, f.open(data))
	require.NoError(t, f.beginScan(&codes))

	var pending, count uint64
	put := func(bits, length uint64) {
		for pending, count = pending<<length|bits, count+length; count >= 8; count -= 8 {
			if data = append(data, byte(pending>>(count-8))); data[len(data)-1] == 0xFF {
				data = append(data, 0)
			}
		}
	}
	putSymbol := func(class, symbol int) {
		for w, bits := range codes[class][0].words(16) {
			if int(w.symbol) == symbol {
				put(uint64(bits), uint64(w.length))
				put(random.Uint64N(1<<w.valueBits()), uint64(w.valueBits()))
				return
			}
		}
	}
	pad := func() { put(1<<(-count%8)-1, -count%8) }
	for mcu := range f.mcus.X * f.mcus.Y {
		if mcu > 0 && interval > 0 && mcu%interval == 0 {
			pad()
			data = append(data, 0xFF, markerRST0+byte((mcu/interval-1)%8))
		}
		for range f.scan.blocks {
			putSymbol(classDC, random.IntN(3))
			for range random.IntN(15) {
				putSymbol(classAC, random.IntN(4)<<4|(1+random.IntN(4)))
			}
			putSymbol(classAC, 0)
		}
	}
	pad()
	return append(data, 0xFF, markerEOI)
}

// A scout cannot tell which block of such a file starts an MCU.
func TestComponentsThatShareTheirCodes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, samplings := range []string{"\x11\x11\x11", "\x22\x11\x11", "\x11\x11\x11\x11", "\x22\x11\x11\x22", "\x21\x11\x11\x11"} {
		for _, interval := range []int{0, 1, 7, 100} {
			data := sharingCodes(t, random, samplings, interval)
			require.NoError(t, check(data))
			for range 8 {
				job := randomJob(t, random, data)
				want := cropJob(data, job.Shrink, job.Crop)
				plainly(func() { pixels(t, want) })
				require.True(t, bytes.Equal(want.Pix, pixels(t, job)), "sampling %x, interval %d, crop %v", samplings, interval, job.Crop)
			}
		}
	}
}
