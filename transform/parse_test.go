package transform_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/transform"
)

func TestOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"":     "",
		" , ,": "",
		" Gray ,\n Resize = 150 X 50 : OpenCV, unit,":                 "gray,resize=150x50:opencv,unit",
		"resize=256×256:bilinear,center_crop=224x224":                 "resize=256,center-crop=224",
		"random-resized-crop=224:ratio=0.5 - 2:lanczos:scale=.080-1":  "random-resized-crop=224:lanczos:ratio=0.5-2",
		"normalize=.485/.456/.406:.229/.224/.225":                     "normalize=imagenet",
		"normalize=128.1722:87.1849:levels":                           "normalize=128.1722:87.1849:levels",
		"background=Black,window=−600:1.5e3":                          "background=000000,window=-600:1500",
		"median=4,gaussian=-1":                                        "median=5,gaussian=1",
		"pad=3/3/3/3:fill=white,pad-to=9x8:fill=black":                "pad=3:fill=255,pad-to=9x8",
		"jitter=10:stretch=0.5-1.5:fill=255,contrast=0-0.25":          "jitter,contrast",
		"random-rotate=20:chance=.5,random-rotate=-9--3":              "random-rotate=-20-20:chance=0.5,random-rotate=-9--3",
		"rotate=90:nearest:expand,unsqueeze=0":                        "rotate=90:expand:nearest,unsqueeze",
		"color-jitter=hue=0.1:brightness=0.9":                         "color-jitter=brightness=0.1-1.9:hue=-0.1-0.1",
		"equalize=chance=.2 | sharpness=2-2:chance=1,flip:chance=0.1": "equalize:chance=0.2|sharpness=2:chance=1,flip:chance=0.1",
		"erase:chance=0.1,random-blur,rand-augment=nearest":           "erase=0.1,random-blur=0.5,rand-augment=2:9",
		"trivial-augment:bilinear:chance=0.5,view=1":                  "trivial-augment=bilinear:chance=0.5,view",
		"random-affine=shear=5:translate=0.1":                         "random-affine=translate=0.1/0.1:shear=-5-5",
	} {
		assert.Equal(t, want, parse(t, typed).String())
		assert.Equal(t, want, parse(t, want).String())
	}
}

func TestSometimesReplacesTheChanceOfARotation(t *testing.T) {
	step := transform.Sometimes(0.25, transform.RandomRotate(transform.Range{Max: 9}, 0.5, transform.WarpOptions{}))
	assert.Equal(t, "random-rotate=0-9:chance=0.25", step.String())
}

func TestRefusals(t *testing.T) {
	for spec, want := range map[string]string{
		"grey":                              "did you mean gray?",
		"grayscale":                         "did you mean gray?",
		"centre-crop=224":                   "did you mean center-crop=224?",
		"xyz":                               "the steps and recipes are ",
		"gray unit":                         "put commas between steps",
		"resize=150,50":                     "write a size as 150x50",
		"resize":                            "a parameter is missing; write it like resize=150x50",
		"resize=1.5":                        `"1.5" is not a whole number`,
		"resize=0x5":                        "from 1 to 32768 pixels, not 0",
		"resize=8:cubic":                    `"cubic" is none of the filters`,
		"resize=20000":                      "over the limit",
		"flip=1":                            `unexpected parameter "1"`,
		"random-resized-crop=8:scale=1-0.5": "scale must be a rising range",
		"random-resized-crop=8:scale=0":     "scale must be above 0",
		"normalize=128:64":                  "add :levels",
		"normalize=0.5:0":                   "deviation must be above 0",
		"normalize=0.5/0.5:1":               "one value or three",
		"normalize=nan:1":                   "not a number",
		"gray,normalize=imagenet":           "put rgb before this step",
		"normalize=imagenet,normalize=0:1":  "normalized already",
		"unit,gaussian=3":                   "must come before unit or normalize",
		"unit,unit":                         "must come before unit or normalize",
		"median=3,window=0:9":               "must come after window",
		"window=0:9,window=0:9":             "a window already",
		"flip,background=black":             "put this step first",
		"resize=8,random-crop=9":            "only 8x8 pixels",
		"resize-height=8,random-crop=9":     "only Nx8 pixels",
		"resize=8,pad-to=7":                 "8x8 pixels already",
		"pad=1:fill=300":                    "fill must be from 0 to 255",
		"rotate=5:lanczos":                  "bilinear or nearest",
		"color-jitter":                      "give at least one",
		"squeeze":                           "no axis of size one",
		"gray,squeeze,rgb":                  "must come before squeeze",
		"gray,squeeze,chw":                  "before squeeze",
		"resize=8:chance=0.5":               "must not depend on chance",
		"resize=8|resize=9":                 "must not depend on chance",
		"gray:chance=0.5":                   "use random-gray",
		"unit|invert":                       "unit cannot be left to chance",
		"invert:chance=2":                   "chance must be from 0 to 1",
		"invert|":                           "must be one step",
		"posterize=9:chance=0.5":            "from 0 to 8",
		"unit,equalize:chance=0.5":          "must come before unit",
		"normalize=0:1,contrast":            "before normalize",
		"contrast=1.5":                      "use adjust-contrast",
		"rand-augment=2:31":                 "from 0 to 30",
		"float16":                           "after unit or normalize",
		"view,resize=8,view":                "sets its size",
		"view=0,resize=8":                   "from 1 to 64",
		"dino,float16":                      "applies only to the view that it follows",
		"dino=big":                          "write it like dino=224:float16",
		"simclear":                          "did you mean simclr?",
		"unsqueeze=4":                       "only 3 axes",
	} {
		pipeline, err := transform.Parse(spec)
		if err == nil {
			_, err = transform.Compile(pipeline, transform.Options{})
		}
		assert.ErrorContains(t, err, want, spec)
		assert.Equal(t, problem.Usage, problem.KindOf(err), spec)
	}
}

func TestConstructorsReportBadParameters(t *testing.T) {
	for _, step := range []transform.Step{
		nil, transform.Resize(8, 8, 99), transform.Normalize(nil, nil), transform.Gaussian(math.MaxInt), transform.Threshold(255),
		transform.Rotate(math.NaN(), true, transform.WarpOptions{}), transform.Jitter(-1, transform.Range{}, 0), transform.Unsqueeze(-1),
	} {
		_, err := transform.Compile(transform.Pipeline{step}, transform.Options{})
		assert.Error(t, err, "%v", step)
	}
}

func stepNames() (names []string) {
	for _, d := range transform.Definitions() {
		names = append(names, d.Name())
	}
	return names
}

// Whatever is typed is refused, or runs without a panic and can be spelled again.
func TestAnyParameters(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields(`0 1 2 7 -1 0.5 90 360 99 1e9 1e-9 3x1 1/2/3/4 0.1/0.2/0.3 0-1 -9-9 nearest lanczos expand
		levels imagenet black fill=9 fill=1e30 scale=0.01 scale=1 ratio=1000 stretch=0.01 stretch=100 shear=89 degrees=360 translate=1
		hue=0.5 contrast=9 chance=0 chance=1 noise sigma=16 = -`))
	names, file := rapid.SampledFrom(stepNames()), asPNG(t, noise(1, 37, 5, "rgb"))
	rapid.Check(t, func(t *rapid.T) {
		var accepted transform.Pipeline
		options := transform.Options{MaxPixels: 1 << 16, Masks: true}
		for range 40 {
			pipeline, err := transform.Parse(names.Draw(t, "name") + "=" + strings.Join(rapid.SliceOfN(words, 0, 3).Draw(t, "words"), ":"))
			if err != nil {
				continue
			}
			require.Equal(t, pipeline.String(), parse(t, pipeline.String()).String())
			plan, err := transform.Compile(append(accepted, pipeline...), options)
			if err != nil {
				continue
			}
			job := run(plan, transform.Job{Encoded: [][]byte{file}, Boxes: []transform.Box{{Width: 1, Height: 1}}})
			if job.Err == nil {
				require.NotEmpty(t, values(job.Out))
				accepted = append(accepted, pipeline...)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, spec := range []string{
		"gray,threshold=127,median=3,gaussian=3,resize=15x5:opencv,transpose,unit,squeeze",
		"background=ff8000,random-resized-crop=9:scale=0.1-1:ratio=1-2,color-jitter=hue=0.1,normalize=0.5/0.4/0.3:0.25,chw",
		"window=-600:1500,pad=1/2/3/4:fill=white,jitter=2,random-affine=degrees=5:translate=0.1/0.2,rotate=90:expand",
	} {
		f.Add(spec)
	}
	job := jobOf(asPNG(f, noise(1, 37, 5, "rgb")))
	f.Fuzz(func(t *testing.T, spec string) {
		pipeline, err := transform.Parse(spec)
		if err != nil {
			return
		}
		require.Equal(t, pipeline.String(), parse(t, pipeline.String()).String())
		if plan, err := transform.Compile(pipeline, transform.Options{MaxPixels: 1 << 12}); err == nil {
			result := run(plan, job)
			require.True(t, result.Err != nil || len(values(result.Out)) > 0)
		}
	})
}
