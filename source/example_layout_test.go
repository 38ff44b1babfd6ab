package source_test

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// utkFace is the layout of the UTKFace portraits, which are named AGE_GENDER_RACE_DATE.jpg.chip.jpg.
type utkFace struct{}

func (utkFace) Recognizes(_ context.Context, files *source.Tree) bool {
	for name := range files.Files() {
		if strings.HasSuffix(name, ".jpg.chip.jpg") {
			return true
		}
	}
	return false
}

func (layout utkFace) List(ctx context.Context, files *source.Tree) (source.Samples, error) {
	found := source.Samples{Spec: sample.Spec{{Name: "image", Kind: "image"}, {Name: "age", Kind: "ints", Count: 1}}, Reader: layout}
	images, err := files.Images(ctx)
	for _, item := range images {
		first, _, _ := strings.Cut(item.Key, "_")
		age, err := strconv.ParseInt(first, 10, 64)
		if err != nil {
			files.Reject(item.Key, fmt.Errorf("%q is no age", first))
			continue
		}
		item.Attach(age)
		found.Items = append(found.Items, item)
	}
	return found, err
}

func (utkFace) Read(ctx context.Context, from *source.Listing, item *source.Item, into *sample.Sample) (err error) {
	image, age := sample.First[*sample.Image](into), sample.First[*sample.Ints](into)
	age.Values = append(age.Values[:0], item.Data().(int64))
	image.Files, err = from.ReadFiles(ctx, image.Files, item.Key)
	return err
}

func init() { source.Register("utkface", utkFace{}) }

// A layout is a type and one call of Register. It is then recognised in any folder, archive, bucket or fs.FS.
func ExampleRegister() {
	ctx := context.Background()
	files := fstest.MapFS{"26_1_2_20170116.jpg.chip.jpg": {}, "61_0_0_20170117.jpg.chip.jpg": {}, "old_0_0_20170118.jpg.chip.jpg": {}}
	listing, err := source.FS(files, source.Options{}).List(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer listing.Close()

	var portrait sample.Sample
	for _, item := range listing.Split("train") {
		if err := listing.Load(ctx, item, &portrait); err != nil {
			fmt.Println(listing.Problem(item, err))
			continue
		}
		fmt.Println(listing.Layout, item.Key, sample.First[*sample.Ints](&portrait).Values)
	}
	fmt.Println(listing.Problems)
	// Output:
	// utkface 26_1_2_20170116.jpg.chip.jpg [26]
	// utkface 61_0_0_20170117.jpg.chip.jpg [61]
	// ./old_0_0_20170118.jpg.chip.jpg: "old" is no age
}
