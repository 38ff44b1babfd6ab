package transform_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/transform"
)

// A trial is a pipeline on a file, and how far it may be from the judge: at any
// value, and on average.
type trial struct {
	File, Spec  string
	worst, mean float64
	fullScale   bool
}

// judge compares each trial with testdata/judge.py, and logs the greatest average difference of each kind of trial.
func judge(t *testing.T, trials []trial) {
	list, err := json.Marshal(trials)
	require.NoError(t, err)
	answers := bytes.NewReader(testenv.Python(t, "torch", "testdata/judge.py", save(t, t.TempDir(), "cases.json", list)))
	greatest := map[string]float64{}
	for _, c := range trials {
		var shape [3]int32
		require.NoError(t, binary.Read(answers, binary.LittleEndian, &shape))
		want := make([]float32, shape[0]*shape[1]*shape[2])
		require.NoError(t, binary.Read(answers, binary.LittleEndian, want))

		file, err := os.ReadFile(c.File)
		require.NoError(t, err)
		job := run(compile(t, c.Spec, transform.Options{FullScale: c.fullScale}), transform.Job{Encoded: [][]byte{file}})
		require.NoError(t, job.Err)
		require.Equal(t, []int{int(shape[0]), int(shape[1]), int(shape[2])}, job.Out.Shape, "%s on %s", c.Spec, c.File)
		worst, mean := difference(values(job.Out), want)
		assert.True(t, worst <= c.worst && mean <= c.mean, "%s on %s differs by up to %g, and %g on average", c.Spec, filepath.Base(c.File), worst, mean)
		if c.worst == anyLevel {
			kind := fmt.Sprint(c.Spec, " full scale: ", c.fullScale)
			greatest[kind] = max(greatest[kind], mean)
		}
	}
	for kind, mean := range greatest {
		t.Logf("%s: %.2f", kind, mean)
	}
}

const anyLevel = 255

func save(t *testing.T, folder, name string, content []byte) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func values(tensor transform.Tensor) []float32 {
	all := slices.Clone(tensor.Float32)
	for _, bits := range tensor.Uint16 {
		all = append(all, float32(bits))
	}
	for _, v := range tensor.Uint8 {
		all = append(all, float32(v))
	}
	return all
}

func difference(a, b []float32) (worst, mean float64) {
	for i := range a {
		d := math.Abs(float64(a[i] - b[i]))
		worst, mean = max(worst, d), mean+d/float64(len(a))
	}
	return worst, mean
}

func TestStepsMatchTheirJudges(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	side := func() int { return 1 + random.IntN(1<<(3+random.IntN(7))) }
	var trials []trial
	for i := range 30 {
		kind := []string{"gray", "rgb"}[i%2]
		file := save(t, folder, fmt.Sprint(i, ".png"), asPNG(t, noise(uint64(i), side(), side(), kind)))
		add := func(worst, mean float64, format string, args ...any) {
			trials = append(trials, trial{File: file, Spec: kind + "," + fmt.Sprintf(format, args...), worst: worst, mean: mean})
		}
		for _, filter := range []string{"bilinear", "bicubic", "lanczos", "opencv"} {
			add(1, 0.5, "resize=%dx%d:%s", side(), side(), filter)
		}
		add(1, 0.1, "resize-short=%d", 1+i)
		add(0, 0, "resize=%dx%d:nearest", side(), side())
		add(0, 0, "resize-width=952:nearest")
		add(0, 0, "center-crop=%dx%d", side(), side())
		add(0, 0, "gray,pad=1/2/3/4:fill=200,transpose,unit")
		add(0, 0, "threshold=%d,invert", random.IntN(255))
		add(0, 0, "median=%d", 3+2*(i/2))
		add(0, 0, "gaussian=%d", 3+2*(i/2))
		add(0, 0, "contrast=0.21-0.21")
		add(0, 0, "rotate=%d:expand", 90*(i%4))
		add(1, 0.3, "rotate=%d:fill=255", random.IntN(360)-180)
		add(1, 0.3, "rotate=%d:expand:fill=%d", []int{30, -45, 60, 7, 135, -100}[i%6], []int{255, 0, 114, 255, 255}[i%5])
		add(1, 0.3, "random-affine=degrees=%[1]d-%[1]d:scale=0.7-0.7:shear=%[2]d-%[2]d:fill=255", i%3, i-10)
		add(1, 0.1, "random-affine=degrees=%[1]d-%[1]d:scale=1.2-1.2:shear=%[2]d-%[2]d", i-10, 20-i)
		for _, name := range []string{"brightness", "contrast", "saturation"} {
			add(0, 0, "color-jitter=%s=%.2[2]f-%.2[2]f", name, 0.1+2*random.Float64())
		}
		add(1, 0.1, "color-jitter=hue=%.2[1]f-%.2[1]f", float64(i)/30-0.49)
		add(1e-6, 1e-6, "rgb,normalize=imagenet")
		add(1e-6, 1e-6, "normalize=128.1722:87.1849:levels")
	}

	captcha := image.NewNRGBA(image.Rect(0, 0, 200, 60))
	_, _ = rand.NewChaCha8([32]byte{}).Read(captcha.Pix)
	captchaFile, deepFile := save(t, folder, "captcha.png", asPNG(t, captcha)), save(t, folder, "deep.png", asPNG(t, noise(1, 90, 70, "deep")))
	judge(t, append(trials,
		trial{File: captchaFile, Spec: "gray,threshold=190,median=3,gaussian=3,resize=150x50:opencv,transpose,unit", worst: 1.001 / 255, mean: 0.001},
		trial{File: captchaFile, Spec: "rotate=17:nearest", worst: anyLevel, mean: 0.1}, // A tie may go either way.
		trial{File: deepFile, Spec: "gray,window=30000:300"},
		trial{File: deepFile, Spec: "gray,resize=41x33,window=32000:1000", worst: 1, mean: 0.01},
	))
}

func TestDICOMMatchesPydicom(t *testing.T) {
	var trials []trial
	for _, name := range []string{"CT_small.dcm", "MR_small.dcm", "MR_small_RLE.dcm"} {
		file := testenv.Corpus(t, "dicom", name)
		trials = append(trials,
			trial{File: file, Spec: "gray,window=-600:1500"},
			trial{File: file, Spec: "window=40:400,rgb"},
			trial{File: file, Spec: "gray,resize=50:opencv,rotate=10,window=300:900", worst: 1, mean: 0.01},
			trial{File: file, Spec: "window=-600:1500,resize=256:opencv,rgb,normalize=128.1722:87.1849:levels", worst: 1.001 / 87.1849, mean: 0.003},
		)
	}
	judge(t, trials)
}

func TestPhotosMatchPillow(t *testing.T) {
	// Most of these shrink by just enough for a reduced scale, which is the worst case.
	reduced := []string{
		"resize-short=55,center-crop=48", "resize-short=224", "center-crop=801,resize=200", "center-crop=301,resize=50", "center-crop=301,resize=25",
		"center-crop=301,resize=50:bicubic", "center-crop=301,resize=25:lanczos", "resize=7",
	}
	var trials []trial
	require.NoError(t, filepath.WalkDir(testenv.Corpus(t, "photos"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(strings.ToLower(path), ".jpg") || strings.HasSuffix(strings.ToLower(path), ".jpeg") {
			trials = append(trials, trial{File: path, Spec: "resize-short=55,center-crop=48", worst: anyLevel, mean: 1, fullScale: true})
			for _, spec := range reduced {
				trials = append(trials, trial{File: path, Spec: spec, worst: anyLevel, mean: 1.5})
			}
		}
		return err
	}))
	require.NotEmpty(t, trials)
	judge(t, trials)
}
