package handover

import (
	"bufio"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
)

var fuzzedSpec = sample.Spec{
	{Name: "image", Kind: "image"}, {Name: "c", Kind: "class", Optional: true},
	{Name: "t", Kind: "text", Optional: true}, {Name: "f", Kind: "floats", Optional: true},
	{Name: "o", Kind: "objects", Outlines: true, Optional: true, Columns: sample.Spec{{Name: "n", Kind: "ints", Optional: true}}},
}

// convert reads a request that adds a sample.
func convert(text string) error {
	r, err := readRequest(bufio.NewReader(strings.NewReader(text)))
	if err != nil {
		return err
	} else if _, fault := new(converter).sample(fuzzedSpec, r); fault != nil {
		return fault
	}
	return nil
}

const pixelValue = `"image":{"type":"uint8","shape":[1,1],"from":0,"to":1}`

func TestARequestThatDoesNotFitItsAttachmentsIsRefused(t *testing.T) {
	require.NoError(t, convert(`{"sizes":[1],"values":{`+pixelValue+"}}\na"))
	for _, sizes := range []string{"", "-1", "0", "2", "1099511627776"} {
		require.Error(t, convert(`{"sizes":[`+sizes+`],"values":{`+pixelValue+"}}\nab"), sizes)
	}
}

// FuzzRequest checks that any request gives a sample or a message, and no crash.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		`{"sizes":[1,4],"values":{` + pixelValue + `,"c":{"type":"bytes","to":1},"f":{"type":"float32","from":1,"to":2}}}` + "\nabcde",
		`{"sizes":[1,4,8],"values":{` + pixelValue + `,"o":{"type":"parts","parts":{"boxes":{"type":"uint8","shape":[1,4],"from":1,"to":2},` +
			`"masks":{"type":"int64","shape":[1,1,1],"from":2,"to":3}}}}}` + "\na\x00\x00\x01\x01" + strings.Repeat("\x00", 8),
	} {
		require.NoError(f, convert(seed))
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := convert(text); err != nil {
			require.NotEmpty(t, err.Error())
		}
	})
}
