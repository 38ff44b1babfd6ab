package jpeg

import (
	"cmp"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// trainingCrop draws a crop as torchvision's RandomResizedCrop does.
func trainingCrop(random *rand.Rand, size image.Point) image.Rectangle {
	for range 10 {
		area := float64(size.X*size.Y) * (0.08 + 0.92*random.Float64())
		ratio := math.Pow(4.0/3, 2*random.Float64()-1)
		w, h := int(math.Ceil(math.Sqrt(area*ratio))), int(math.Ceil(math.Sqrt(area/ratio)))
		if w <= size.X && h <= size.Y {
			return image.Rect(0, 0, w, h).Add(image.Pt(random.IntN(size.X-w+1), random.IntN(size.Y-h+1)))
		}
	}
	return image.Rectangle{Max: size}
}

// BenchmarkDecode times the corpus photos, or the folder that TFSHARD_PHOTOS names.
func BenchmarkDecode(b *testing.B) {
	paths := glob(b, filepath.Join(cmp.Or(os.Getenv("TFSHARD_PHOTOS"), testenv.Corpus(b, "photos")), "*"))
	random := rand.New(rand.NewPCG(1, 1))
	for _, kind := range []struct {
		name string
		job  func(data []byte) Job
	}{
		{"check", func(data []byte) Job { return Job{Data: data} }},
		{"crop", func(data []byte) Job { return cropJob(data, 1, trainingCrop(random, shrunkSize(b, data, 1))) }},
		{"record", func(data []byte) Job { return Job{Data: data, Record: new([]byte)} }},
		{"entered", func(data []byte) Job {
			job := cropJob(data, 1, trainingCrop(random, shrunkSize(b, data, 1)))
			job.Entries = entriesOf(b, data)
			return job
		}},
		{"whole", func(data []byte) Job { return wholeJob(b, data, 1) }},
		{"half", func(data []byte) Job { return wholeJob(b, data, 2) }},
		{"quarter", func(data []byte) Job { return wholeJob(b, data, 4) }},
		{"eighth", func(data []byte) Job { return wholeJob(b, data, 8) }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			var jobs []Job
			var out []byte // One buffer for all, as a loader's worker has.
			for _, path := range paths {
				job := kind.job(read(b, path))
				if out = pixel.Resize(out, len(job.Pix)); job.Pix != nil {
					job.Pix = out
				}
				pixels(b, job)
				jobs = append(jobs, job)
			}
			for b.Loop() {
				for i := range jobs {
					_ = shared.Decode(&jobs[i])
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*len(jobs)), "µs/image")
		})
	}
}
