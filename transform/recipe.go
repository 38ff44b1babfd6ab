package transform

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/kernel"
)

// A Recipe is a whole pipeline for a common job, which [Parse] knows by one word. The word may take
// another size and a 16-bit type, as in "torchvision=224:bfloat16".
type Recipe struct {
	Name string
	Help string // What it is for, in a sentence of Markdown.
	size int
	// steps has SIZE for the size, or one of the multiples that parse knows.
	steps string
}

const (
	photoTensor = ",normalize=imagenet,chw"
	deitSteps   = "random-resized-crop=SIZE:bicubic,flip,timm-augment=2:9:bilinear:fill=116,normalize=imagenet,erase=0.25:noise,chw," +
		"mixup-cutmix=0.8:1:smoothing=0.1"
	dinoColors = ",flip,color-jitter=brightness=0.4:contrast=0.4:saturation=0.2:hue=0.1:chance=0.8,random-gray=0.2"
	dinoLarge  = "view,random-resized-crop=SIZE:bicubic:scale=0.4-1" + dinoColors
	lineTensor = ",normalize=0.5:0.5,chw"
)

var recipes = []Recipe{
	{"classic", "The crop and flip with which ResNet was trained.", 224, "random-resized-crop=SIZE,flip" + photoTensor},
	{
		"torchvision", "torchvision's recipe for its `IMAGENET1K_V2` weights.", 176,
		"random-resized-crop=SIZE,flip,trivial-augment=bilinear,normalize=imagenet,erase=0.1,chw,mixup-cutmix=0.2:1:smoothing=0.1",
	},
	{
		"timm", "The defaults of timm's training script.", 224,
		"random-resized-crop=SIZE:bicubic,flip,color-jitter=brightness=0.4:contrast=0.4:saturation=0.4" + photoTensor,
	},
	{"deit", "DeiT's recipe, which Swin and ConvNeXt use too.", 224, deitSteps},
	{
		"simclr", "SimCLR's two views.", 224,
		"view=2,random-resized-crop=SIZE,flip,color-jitter=brightness=0.8:contrast=0.8:saturation=0.8:hue=0.2:chance=0.8," +
			"random-gray=0.2,random-blur=0.5" + photoTensor,
	},
	{
		"dino", "DINO's two large views and eight small ones.", 224,
		dinoLarge + ",random-blur=1" + photoTensor + "," + dinoLarge + ",random-blur=0.1,solarize=128:chance=0.2" + photoTensor +
			",view=8,random-resized-crop=SIZE*3/7:bicubic:scale=0.05-0.4" + dinoColors + ",random-blur=0.5" + photoTensor,
	},
	{"eval", "Evaluation of a classifier.", 224, "resize-short=SIZE*8/7,center-crop=SIZE" + photoTensor},
	{
		"detection", "Training of a YOLO detector, after Ultralytics' defaults.", 640,
		"mosaic=SIZE,random-affine=translate=0.1:scale=0.5-1.5:fill=114,min-box=2:visible=0.1," +
			"color-jitter=brightness=0.4:saturation=0.7:hue=0.015,flip,unit,chw",
	},
	{"detection-eval", "Evaluation of a YOLO detector.", 640, "letterbox=SIZE,unit,chw"},
	{
		"ocr", "Training on words in dark ink, at a height of 32.", 32,
		"gray,erode=2:chance=0.2|dilate=2:chance=0.2,random-affine=degrees=2:scale=0.9-1:shear=10:fill=white:chance=0.5," +
			"resize=SIZE*4xSIZE,random-blur=0.2:sigma=0.1-1,noise=0-0.05:chance=0.2" + lineTensor,
	},
	{"ocr-eval", "Evaluation on words.", 32, "gray,resize=SIZE*4xSIZE" + lineTensor},
}

// Recipes returns the recipes. To see one in full, parse its name and print the pipeline.
func Recipes() []Recipe { return slices.Clone(recipes) }

func recipeNamed(name string) *Recipe {
	if i := slices.IndexFunc(recipes, func(r Recipe) bool { return r.Name == name }); i >= 0 {
		return &recipes[i]
	}
	return nil
}

func (r *Recipe) parse(text string, args *Arguments) (Pipeline, error) {
	layout := "chw"
	for _, half := range []kernel.Half{kernel.Float16, kernel.BFloat16} {
		if args.Flag(string(half)) {
			layout += "," + string(half)
		}
	}
	steps := r.steps
	if strings.Contains(steps, "mixup") {
		steps += ":classes=" + args.Named("classes", "0")
	}
	size := args.Int(args.NextOr(strconv.Itoa(r.size)))
	if err := args.finish(text, r.Name+"="+strconv.Itoa(r.size)+":float16"); err != nil {
		return nil, err
	}
	return Parse(strings.NewReplacer("SIZE*3/7", strconv.Itoa(size*3/7), "SIZE*8/7", strconv.Itoa(size*8/7), "SIZE*4", strconv.Itoa(size*4),
		"SIZE", strconv.Itoa(size), "chw", layout).Replace(steps))
}
