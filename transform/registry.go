package transform

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/problem"
)

// A Definition declares a step: how it is written, what it does, and how it is made.
// [Parse], its error messages and the reference in docs/transforms.md all follow from it.
type Definition struct {
	// Usage is an example, or several with " or " between them: "pad=10 or pad=1/2/3/4".
	// What comes before the first "=", ":" or space is the step's name.
	Usage string
	Help  string // What the step does, in a sentence or two of Markdown.
	InGo  string // The names of its constructors.
	Topic string // The heading under which it is listed.
	// New makes the step from its parameters, which are in lower case.
	New func(*Arguments) Step
}

// Name returns the word that starts the step in a pipeline.
func (d Definition) Name() string { return d.Usage[:strings.IndexAny(d.Usage+" ", "=: ")] }

const tensorTopic = "Tensors"

var (
	registryLock sync.Mutex
	registry     = slices.Concat(
		topic("Colour and values", grayStep, rgbStep, backgroundStep, rawStep, windowStep, thresholdStep, invertStep,
			contrastStep, posterizeStep, solarizeStep, equalizeStep, autoContrastStep, brightnessStep, adjustContrastStep, saturationStep,
			sharpnessStep, hueStep, medianStep, gaussianStep, erodeStep, dilateStep),
		topic("Augmentation", trivialAugmentStep, randAugmentStep, timmAugmentStep, autoAugmentStep, colorJitterStep, randomGrayStep,
			randomBlurStep, noiseStep, jpegStep, eraseStep, viewStep),
		topic("Geometry", resizeStep, resizeShortStep, resizeHeightStep, resizeWidthStep, letterboxStep, scaleJitterStep,
			centerCropStep, randomCropStep, randomResizedCropStep, cropOrPadStep, flipStep, verticalFlipStep, transposeStep,
			padStep, padToStep, rotateStep, randomRotateStep, randomAffineStep, jitterStep,
			shearXStep, shearYStep, translateXStep, translateYStep,
			perspectiveStep, elasticStep, iouCropStep, mosaicStep, minBoxStep),
		topic(tensorTopic, unitStep, normalizeStep, float16Step, bfloat16Step, chwStep, squeezeStep, unsqueezeStep),
		topic(batchTopic, mixupStep, cutmixStep, mixupCutmixStep),
	)
)

func topic(heading string, definitions ...Definition) []Definition {
	for i := range definitions {
		definitions[i].Topic = heading
	}
	return definitions
}

var stepName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// Register makes a step of your own known to [Parse]. The step's String must be
// text from which Parse makes the same step again.
func Register(d Definition) error {
	registryLock.Lock()
	defer registryLock.Unlock()
	switch name := d.Name(); {
	case !stepName.MatchString(name) || d.New == nil:
		return problem.Optionf("step %q needs a New function, and a name of lower-case letters, digits and dashes", name)
	case slices.ContainsFunc(registry, func(other Definition) bool { return other.Name() == name }):
		return problem.Optionf("there is a step named %s already", name)
	}
	registry = append(registry, d)
	return nil
}

// Definitions returns the built-in steps by topic, and then the registered ones.
func Definitions() []Definition {
	registryLock.Lock()
	defer registryLock.Unlock()
	return slices.Clone(registry)
}
