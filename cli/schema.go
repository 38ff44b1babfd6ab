package cli

import (
	"errors"
	"strconv"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/schema"
)

func schemaFlags(into *schema.Options) []cli.Flag {
	return grouped("Shards from other writers", []cli.Flag{
		sets("Image", text("image-feature", "take the image from the feature `NAME` (default: found by convention)", &into.Image)),
		sets("Label", text("label-feature", "take the label from the feature `NAME`, or - for none", &into.Label)),
		keyFeatureFlag(&into.Key),
		parsed("raw", "the image is an array of pixels of `SIZE`: WxH, two features such as width,height, or a shape feature; add :chw if channels come first", into.Raw.Set),
		text("box-frame", "boxes on an image with an EXIF rotation lie on the `stored|upright` one (default: as its recorded size tells)", &into.BoxFrame),
		parsed("class-offset", "add `N` to every class id: -1 suits data that counts from 1", func(value string) (err error) {
			if into.ClassOffset, err = strconv.ParseInt(value, 10, 32); err != nil {
				return errors.New("give a whole number, such as -1")
			}
			return nil
		}),
	})
}

func keyFeatureFlag(into *string) cli.Flag {
	return text("key-feature", "take the key from the feature `NAME`, or - for none", into)
}
