package jpeg

import (
	"bytes"
	"encoding/binary"
	"image"
	stdjpeg "image/jpeg"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func entriesOf(t testing.TB, data []byte) (entries []byte) {
	require.NoError(t, run(Job{Data: data, Record: &entries}))
	return entries
}

// padded adds bytes after the end of a file, so that even a small one pays for entry points.
func padded(data []byte, n int) []byte { return slices.Concat(data, make([]byte, n)) }

func randomJob(t testing.TB, random *rand.Rand, data []byte) Job {
	shrink := 1 << random.IntN(4)
	size := shrunkSize(t, data, shrink)
	crop := image.Rect(random.IntN(size.X), random.IntN(size.Y), random.IntN(size.X), random.IntN(size.Y))
	crop.Max = crop.Max.Add(image.Pt(1, 1))
	return cropJob(data, shrink, crop)
}

// usesEntries requires that a job gives the same result with some entry points as without, and reports whether it used them.
func usesEntries(t testing.TB, job Job, entries []byte) bool {
	wantErr, want := run(job), slices.Clone(job.Pix)
	var recorded []byte
	clear(job.Pix)
	job.Entries, job.Record = entries, &recorded
	require.Equal(t, wantErr, run(job))
	require.True(t, wantErr != nil || bytes.Equal(want, job.Pix), "shrink %d, crop %v", job.Shrink, job.Crop)
	return len(recorded) == 0
}

func TestEntriesChangeNoPixel(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte) {
		random := rand.New(rand.NewPCG(9, 10))
		for i := range 40 {
			data := padded(data, 4000+500*i)
			entries := entriesOf(t, data)
			if len(entries) == 0 {
				require.Greater(t, bytes.Count(data, []byte{0xFF, markerSOS}), 1, "a file of one scan has no entry points")
				return
			}
			require.Less(t, len(entries), len(data)/50)
			job := randomJob(t, random, data)
			require.True(t, usesEntries(t, job, entries))
			plainly(func() { require.True(t, usesEntries(t, job, entries)) })

			damaged, edited := slices.Clone(entries), job
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			edited.Data = slices.Clone(data)
			edited.Data[len(data)-1]++
			if job.Shrink == 8 { // It may do without them.
				continue
			}
			require.False(t, usesEntries(t, job, damaged))
			require.False(t, usesEntries(t, job, entries[:random.IntN(len(entries))]))
			require.False(t, usesEntries(t, edited, entries))
		}
	})
}

// The other lanes run far ahead of a busy row, while interpolation has yet to read the row above it.
func TestCropThatStartsAtABusyRow(t *testing.T) {
	random, picture := rand.New(rand.NewPCG(1, 2)), image.NewRGBA(image.Rect(0, 0, 320, 320))
	for i := range picture.Pix {
		y := i / picture.Stride
		if picture.Pix[i] = byte(y / 16 * (i%4 + 1) * 40); y/16 == 2 {
			picture.Pix[i] = byte(random.Uint32())
		}
	}
	var file bytes.Buffer
	require.NoError(t, stdjpeg.Encode(&file, picture, &stdjpeg.Options{Quality: 100}))
	data := padded(file.Bytes(), smallFile)
	whole, job := pixels(t, wholeJob(t, data, 1)), cropJob(data, 1, image.Rect(0, 32, 320, 320))
	require.True(t, bytes.Equal(whole[32*job.Stride:], pixels(t, job)))
}

func TestRecordingIgnoresDamageBelowTheCrop(t *testing.T) {
	data := noisy(t, 300, 400, 90)
	job, recorded := cropJob(data[:len(data)/2], 1, image.Rect(10, 20, 200, 150)), entriesOf(t, data)
	job.Record = &recorded
	require.Equal(t, pixels(t, cropJob(data, 1, job.Crop)), pixels(t, job))
	require.Empty(t, recorded)
}

// forged returns an image's entry points with some bytes replaced, and a checksum that hides it.
func forged(data, entries, patch []byte, at int) []byte {
	entries = slices.Clone(entries)
	copy(entries[at%len(entries):], patch)
	binary.LittleEndian.PutUint32(entries, entryChecksum(data, entries))
	return entries
}

func TestForgedEntriesForMissingRestartMarkers(t *testing.T) {
	data := padded(read(t, "testdata/restart.jpg"), 6000)
	entries := entriesOf(t, data)
	for marker := byte(markerRST0); marker <= markerRST7; marker++ {
		data = bytes.ReplaceAll(data, []byte{0xFF, marker}, []byte{0, 0})
	}
	job := cropJob(data, 1, image.Rect(0, 20, 75, 28))
	job.Entries = forged(data, entries, nil, 0)
	require.NotPanics(t, func() { _ = run(job) })
}

func FuzzEntries(f *testing.F) {
	var files [][]byte
	for i, path := range glob(f, "testdata/*.jpg") {
		files = append(files, padded(read(f, path), 10_000))
		f.Add([]byte{0xFF, 0x7F, byte(i)}, uint16(6+i), uint64(i))
	}
	f.Fuzz(func(t *testing.T, patch []byte, at uint16, seed uint64) {
		data := files[seed%uint64(len(files))]
		job, entries := randomJob(t, rand.New(rand.NewPCG(seed, 0)), data), entriesOf(t, data)
		usesEntries(t, job, patch)
		if len(entries) == 0 {
			return
		}
		fooled := job
		fooled.Entries = forged(data, entries, patch, int(at))
		_ = run(fooled) // A forgery can change pixels, but must not crash.
		copy(entries[int(at)%len(entries):], patch)
		usesEntries(t, job, entries)
	})
}
