package jpeg

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	stdjpeg "image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func glob(t testing.TB, pattern string) []string {
	paths, _ := filepath.Glob(pattern)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func read(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// eachSample runs a test on each form of the format, and on a photo-sized file.
func eachSample(t *testing.T, test func(t *testing.T, data []byte)) {
	for _, path := range glob(t, "testdata/*.jpg") {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, read(t, path)) })
	}
	t.Run("large", func(t *testing.T) { test(t, noisy(t, 620, 210, 95)) })
}

// noisy encodes a picture whose noise grows from none at the left.
func noisy(t testing.TB, width, height, quality int) []byte {
	random, picture := rand.New(rand.NewPCG(1, 2)), image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		x, y := i/4%width, i/4/width
		picture.Pix[i] = byte(y*i%4*y/8 + random.IntN(1+x*x*120/width/width))
	}
	var data bytes.Buffer
	require.NoError(t, stdjpeg.Encode(&data, picture, &stdjpeg.Options{Quality: quality}))
	return data.Bytes()
}

func shrunkSize(t testing.TB, data []byte, shrink int) image.Point {
	h, err := ReadHeader(data)
	require.NoError(t, err)
	return cover(image.Pt(h.Width, h.Height), image.Pt(shrink, shrink))
}

func cropJob(data []byte, shrink int, crop image.Rectangle) Job {
	return Job{Data: data, Shrink: shrink, Crop: crop, Pix: make([]byte, 3*crop.Dx()*crop.Dy()), Stride: 3 * crop.Dx()}
}

func wholeJob(t testing.TB, data []byte, shrink int) Job {
	return cropJob(data, shrink, image.Rectangle{Max: shrunkSize(t, data, shrink)})
}

// shared serves all tests, so that whatever one image leaves behind meets the next.
var shared Decoder

func run(job Job) error { return shared.Decode(&job) }

func pixels(t testing.TB, job Job) []byte {
	t.Helper()
	require.NoError(t, run(job))
	return job.Pix
}

func check(data []byte) error { return run(Job{Data: data}) }

// plainly calls a function with the vector kernels turned off.
func plainly(f func()) {
	defer func(was bool) { cpu.Vector = was }(cpu.Vector)
	cpu.Vector = false
	f()
}

// requireDigests compares files with what testdata/pillow.py prints for them.
func requireDigests(t *testing.T, paths []string, pillow []byte) {
	compare := func() {
		var ours strings.Builder
		for _, path := range paths {
			data := read(t, path)
			require.NoError(t, check(data), path)
			fmt.Fprintf(&ours, "%08x %s\n", crc32.ChecksumIEEE(pixels(t, wholeJob(t, data, 1))), filepath.Base(path))
		}
		require.ElementsMatch(t, slices.Collect(strings.Lines(string(pillow))), slices.Collect(strings.Lines(ours.String())))
	}
	compare()
	plainly(compare)
}

func TestSamplesEqualPillow(t *testing.T) {
	requireDigests(t, glob(t, "testdata/*.jpg"), bytes.ReplaceAll(read(t, "testdata/pillow.txt"), []byte("\r"), nil))
}

func TestCorpusEqualsPillow(t *testing.T) {
	paths := append(glob(t, testenv.Corpus(t, "photos", "*")), glob(t, testenv.Corpus(t, "images", "jpeg", "*"))...)
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "truncated") })
	requireDigests(t, paths, testenv.Python(t, "torch", "testdata/pillow.py", paths...))
}

func TestCorpusCropsArePartsOfTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, path := range glob(t, testenv.Corpus(t, "photos", "*")) {
		data := read(t, path)
		entries := entriesOf(t, data)
		var wholes [9]Job
		for i := range 60 {
			job := randomJob(t, random, data)
			whole := &wholes[job.Shrink]
			if whole.Pix == nil {
				*whole = wholeJob(t, data, job.Shrink)
				pixels(t, *whole)
			}
			job.Entries = entries[:i%2*len(entries)]
			for y, row := range slices.Collect(slices.Chunk(pixels(t, job), job.Stride)) {
				require.True(t, bytes.HasPrefix(whole.Pix[(job.Crop.Min.Y+y)*whole.Stride+3*job.Crop.Min.X:], row), path)
			}
		}
	}
}

func TestCropIsPartOfWhole(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte) {
		random := rand.New(rand.NewPCG(3, 4))
		for _, shrink := range []int{1, 2, 4, 8} {
			whole, size := wholeJob(t, data, shrink), shrunkSize(t, data, shrink)
			plainly(func() { pixels(t, whole) })
			for range 30 {
				crop := image.Rect(random.IntN(size.X), random.IntN(size.Y), random.IntN(size.X), random.IntN(size.Y))
				crop.Max = crop.Max.Add(image.Pt(1, 1))
				job := cropJob(data, shrink, crop)
				job.Stride += 5
				job.Pix = make([]byte, job.Stride*crop.Dy())
				want := slices.Clone(job.Pix)
				for y := range crop.Dy() {
					copy(want[y*job.Stride:][:3*crop.Dx()], whole.Pix[(crop.Min.Y+y)*whole.Stride+3*crop.Min.X:])
				}
				require.True(t, bytes.Equal(want, pixels(t, job)), "shrink %d, crop %v", shrink, crop)
			}
		}
	})
}

func TestShrunkImageIsCloseToLocalMeans(t *testing.T) {
	const width, height = 160, 96
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		x, y := i/4%width, i/4/width
		picture.Pix[i] = byte([]int{x + y, 2 * y, 255 - x*3/2, 255}[i%4])
	}
	var data bytes.Buffer
	require.NoError(t, stdjpeg.Encode(&data, picture, &stdjpeg.Options{Quality: 100}))
	for _, shrink := range []int{2, 4, 8} {
		job, total := wholeJob(t, data.Bytes(), shrink), 0.0
		for i, got := range pixels(t, job) {
			x, y, sum := i%job.Stride/3*shrink, i/job.Stride*shrink, 0
			for j := range shrink * shrink {
				sum += int(picture.Pix[picture.PixOffset(x+j%shrink, y+j/shrink)+i%3])
			}
			total += math.Abs(float64(sum)/float64(shrink*shrink) - float64(got))
		}
		require.Less(t, total/float64(len(job.Pix)), 0.8, "shrink %d", shrink)
	}
}

func TestGrayOutput(t *testing.T) {
	data := read(t, "testdata/gray.jpg")
	rgb := pixels(t, wholeJob(t, data, 1))
	for i, gray := range pixels(t, Job{Data: data, Gray: true, Pix: make([]byte, len(rgb)/3), Stride: 75}) {
		require.Equal(t, rgb[3*i], gray)
	}
}

func TestReadHeader(t *testing.T) {
	data := slices.Insert(read(t, "testdata/progressive.jpg"), 2, []byte("\xff\xe1\x00\x0cExif\x00\x00II*\x00")...)
	h, err := ReadHeader(data)
	require.NoError(t, err)
	require.Equal(t, Header{Width: 75, Height: 45, Progressive: true, Exif: []byte("II*\x00")}, h)
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte) {
		jobs := []Job{wholeJob(t, data, 1), wholeJob(t, read(t, "testdata/444.jpg"), 2), {Data: data}}
		require.Zero(t, testing.AllocsPerRun(2, func() {
			_, _ = ReadHeader(data)
			for i := range jobs {
				_ = shared.Decode(&jobs[i])
			}
		}))
	})
}

func TestWrongJobsAreRefused(t *testing.T) {
	for message, spoil := range map[string]func(*Job){
		"shrink by 3":   func(j *Job) { j.Shrink = 3 },
		"not a part":    func(j *Job) { j.Crop.Max.X++ },
		"cannot hold":   func(j *Job) { j.Pix = j.Pix[1:] },
		"in rows of 0":  func(j *Job) { j.Stride = 0 },
		"image as gray": func(j *Job) { j.Gray = true },
	} {
		job := wholeJob(t, read(t, "testdata/420.jpg"), 1)
		spoil(&job)
		require.ErrorContains(t, run(job), message)
	}
}
