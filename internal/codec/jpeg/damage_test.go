package jpeg

import (
	"bytes"
	"errors"
	"image"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

var endOfImage = []byte{0xFF, markerEOI}

// find returns where a marker's 0xFF byte first lies.
func find(t testing.TB, data []byte, marker byte) int {
	at := bytes.Index(data, []byte{0xFF, marker})
	require.GreaterOrEqual(t, at, 0)
	return at
}

func TestEveryCutIsAnError(t *testing.T) {
	testenv.Heavy(t)
	eachSample(t, func(t *testing.T, data []byte) {
		for n := 2; n < len(data); n += 1 + min(n, len(data)-n)/2000*100 {
			require.ErrorIs(t, check(data[:n:n]), io.ErrUnexpectedEOF, "%d bytes", n)
			if n < len(data)-2 {
				require.Error(t, check(slices.Concat(data[:n], endOfImage)), "%d bytes and an end marker", n)
			}
		}
	})
}

func TestTruncatedCorpusFile(t *testing.T) {
	data := read(t, testenv.Corpus(t, "images", "jpeg", "video-001.progressive.truncated.jpeg"))
	require.ErrorIs(t, check(data), io.ErrUnexpectedEOF)
}

func TestCropNeedsNothingBelowIt(t *testing.T) {
	data, crop := noisy(t, 300, 400, 90), image.Rect(10, 20, 200, 150)
	half := data[:len(data)/2]
	require.Equal(t, pixels(t, cropJob(data, 1, crop)), pixels(t, cropJob(half, 1, crop)))
	require.ErrorIs(t, run(wholeJob(t, half, 1)), io.ErrUnexpectedEOF)
}

func TestHarmlessOddities(t *testing.T) {
	data := read(t, "testdata/restart.jpg")
	insert := func(marker byte, extra string) []byte {
		return slices.Insert(slices.Clone(data), find(t, data, marker), []byte(extra)...)
	}
	frame, scan := find(t, data, markerSOF0), find(t, data, markerSOS)
	sameIDs, noBand := slices.Clone(data), slices.Clone(data)
	for i := range 3 {
		sameIDs[frame+10+3*i], sameIDs[scan+5+2*i], noBand[scan+11+i] = 0, 0, 0
	}
	want := pixels(t, wholeJob(t, data, 1))
	for name, odd := range map[string][]byte{
		"bytes after the end":       slices.Concat(data, []byte("\xff\xd8 more")),
		"padding between segments":  insert(markerSOF0, "\x00\x00\x17"),
		"padding before a restart":  insert(markerRST0+1, "\x00\x00"),
		"padding before the end":    insert(markerEOI, "\x00\x00\x00"),
		"fill before a segment":     insert(markerSOS, "\xff\xff"),
		"fill before a restart":     insert(markerRST0+2, "\xff\xff\xff"),
		"a restart before the end":  insert(markerEOI, "\xff\xd4"),
		"a comment before the end":  insert(markerEOI, "\xff\xfe\x00\x04\xff\xd8"),
		"no Huffman tables":         slices.Delete(slices.Clone(data), find(t, data, markerDHT), find(t, data, markerDRI)),
		"one id for all components": sameIDs,
		"zeros for the scan's band": noBand,
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, want, pixels(t, wholeJob(t, odd, 1))) })
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		file        string
		marker      byte
		offset      int
		patch       string
		message     string
		unsupported bool
	}{
		{"420", markerSOF0, 1, "\xc9", "arithmetic", true},
		{"420", markerSOF0, 1, "\xc3", "lossless", true},
		{"420", markerSOF0, 1, "\xc5", "hierarchical", true},
		{"420", markerSOF0, 4, "\x0c", "12-bit", true},
		{"420", markerSOF0, 5, "\x00\x00", "DNL", true},
		{"420", markerSOF0, 14, "\x31", "fractional", true},
		{"420", markerSOF0, 12, "\x03", "quantization table is missing", false},
		{"420", markerSOS, 6, "\x33", "Huffman table is missing", false},
		{"420", markerDHT, 5, "\x02\x01\x03", "Huffman table is invalid", false},
		{"420", markerSOS, 99, "\xff\x00\xff\x00\xff\x00\xff\x00", "invalid Huffman code", false},
		{"420", markerSOS, 99, "\xff\xe0", "marker interrupts", false},
		{"restart", markerRST0 + 1, 1, "\xd2", "restart marker is out of order", false},
		{"restart", markerDRI, 5, "\x04", "restart interval ends early", false},
		{"progressive", markerSOS, 13, "\x21", "scans are out of order", false},
	} {
		data := read(t, "testdata/"+c.file+".jpg")
		copy(data[find(t, data, c.marker)+c.offset:], c.patch)
		err := check(data)
		require.ErrorContains(t, err, c.message)
		require.Equal(t, c.unsupported, errors.Is(err, errors.ErrUnsupported), c.message)
	}
}

func TestClaimedSizeIsNotAllocated(t *testing.T) {
	for name, marker := range map[string]byte{"420": markerSOF0, "progressive": markerSOF2} {
		data := read(t, "testdata/"+name+".jpg")
		copy(data[find(t, data, marker)+5:], "\xff\xff\xff\xff")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := check(data)
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
	}
}

// requireConsistent decodes any bytes in each way, and requires that the ways agree.
func requireConsistent(t *testing.T, data []byte, choice uint8) {
	checked := check(data)
	h, err := ReadHeader(data)
	if err != nil || h.Width*h.Height > 1<<20 {
		return
	}
	shrink := 1 << (choice % 4)
	whole := image.Rectangle{Max: shrunkSize(t, data, shrink)}
	for _, crop := range []image.Rectangle{whole, {whole.Max.Div(3), whole.Max.Sub(whole.Max.Div(2 + int(choice/4)))}} {
		plain, vector := cropJob(data, shrink, crop), cropJob(data, shrink, crop)
		plainly(func() { err = run(plain) })
		require.Equal(t, err, run(vector))
		require.True(t, bytes.Equal(plain.Pix, vector.Pix))
		if crop == whole {
			require.Equal(t, checked, err)
		}
	}
}

func TestDamagedFilesDecodeConsistently(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte) {
		random := rand.New(rand.NewPCG(5, 6))
		for i := range 20 + 200_000/len(data) {
			damaged := slices.Clone(data)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(data))] = byte(random.Uint32())
			}
			requireConsistent(t, damaged, uint8(i))
		}
	})
}

func FuzzDecode(f *testing.F) {
	for i, path := range glob(f, "testdata/*.jpg") {
		f.Add(read(f, path), uint8(i))
	}
	f.Add(noisy(f, 120, 70, 100), uint8(0))
	f.Fuzz(requireConsistent)
}
