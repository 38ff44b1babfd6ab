package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// FuzzRecord reads any Example under any description and any text of --raw. A sample that passes the check must go into a batch.
func FuzzRecord(f *testing.F) {
	picture, box := fixture.PNG(2, 2, 0), []float32{0.5}
	f.Add(features{"image": picture, "label": "ab", "key": "k"}.Example(), `{"features":{"image":"bytes","label":"bytes"},"charset":["a","b"]}`, "")
	f.Add(features{"image": "abcdef", "label": 1, "shape": []int64{1, 2, 3}}.Example(), "{}", "shape:chw")
	f.Add(features{
		"image/encoded": picture, "image/width": 2, "image/height": 2, "image/object/class/label": 1, "image/object/mask": picture,
		"image/object/bbox/xmin": box, "image/object/bbox/ymin": box, "image/object/bbox/xmax": []float32{1}, "image/object/bbox/ymax": []float32{1},
	}.Example(), "{}", "")
	f.Add(features{"image": picture, "boxes": []float32{0, 0, 1, 1}, "box_classes": 0, "n": 3, "m": picture}.Example(),
		`{"fields":[{"name":"image","kind":"image"},{"name":"m","kind":"target","count":3},
		{"name":"boxes","kind":"objects","columns":[{"name":"n","kind":"ints"}]}],"feature_classes":{"box_classes":["a"]}}`, "")
	var view proto.View
	checker := sample.Checker{MaxPixels: 1 << 12}
	f.Fuzz(func(t *testing.T, payload []byte, described, raw string) {
		var options schema.Options
		var description schema.Description
		if options.Raw.Set(raw) != nil {
			options.Raw = schema.Raw{}
		}
		if view.Parse(payload) != nil || json.Unmarshal([]byte(described), &description) != nil {
			return
		}
		var s sample.Sample
		m, err := options.Open(&description, &view)
		if err != nil || m.NeedImage() != nil || m.Read(&view, &s) != nil || checker.Check(m.Spec, &s) != nil {
			return
		}
		var collator sample.Collator
		collator.Reset(m.Spec)
		collator.Size, err = checker.ImageSize()
		require.NoError(t, err)
		require.NoError(t, collator.Add(&s))
	})
}
