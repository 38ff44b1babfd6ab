package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
)

// scans gives a slice below "set" for each NAME:PATIENT:SERIES:X, which spaces separate. The slices are sagittal,
// so their order is that of falling X, unless a fifth part gives another orientation.
func scans(text string) fixture.Files {
	files := fixture.Files{"set/notes.txt": []byte("?")}
	for i, scan := range strings.Fields(text) {
		part := strings.Split(scan+`:0\1\0\0\0\-1`, ":")
		files["set/"+part[0]] = fixture.Slice{Patient: part[1], Series: part[2], Instance: i, Position: part[3] + `\7\7`, Orientation: part[4], Frames: "a"}.DICOM()
	}
	return files
}

func TestDICOMSeriesBecomeVolumes(t *testing.T) {
	const classes = "ill/1.dcm:p:1:1 ill/2.dcm:p:1:2 ill/3.dcm:q:2:1 well/1.dcm:r:3:1"
	for _, c := range []struct{ files, settings, want string }{
		{"a.dcm:p:1:-2,5 b.dcm:q:2:0 c.dcm:p:1:10 IM4:p:1:9", "", "train 1 <> p [c.dcm IM4 a.dcm]; train 2 <> q [b.dcm]"},
		{"p/ct/1:p:1:1 p/ct/2:p:1:2 p/mr/1:p:2:1 q/1:q:3:1", "", "train p/ct/1 <> p [p/ct/2 p/ct/1]; train p/mr/2 <> p [p/mr/1]; train q/3 <> q [q/1]"},
		{"test/1:p:1:1 test/2:p:1:2 test/3:r:3:2 train/1:q:2:1", "", "test test/1 <> p [test/2 test/1]; test test/3 <> r [test/3]; train train/2 <> q [train/1]"},
		{`1:p:1:1 2:p:1:2 3:p:1:1:1\0\0\0\1\0`, "", "train 1 <> p [2 1]; train 1-2 <> p [3]"},
		{"b:p:1:1 a:p:1:1", "layout=dicom", "train 1 <> p [b a]"},
		{classes, "layout=dicom", "train ill/1 <ill> p [ill/2.dcm ill/1.dcm]; train ill/2 <ill> q [ill/3.dcm]; train well/3 <well> r [well/1.dcm]"},
		{"t1/1:p:1:1 t2/1:q:2:1", "layout=dicom label-from=folder", "train t1/1 <t1> p [t1/1]; train t2/2 <t2> q [t2/1]"},
		{"ill/1:p:1:1 ill/2:p:1:2 well/1:p:2:1", "", "train ill/1 <ill> p [ill/2 ill/1]; train well/2 <well> p [well/1]"},
		// These may be classes of single slices, and stay so.
		{classes, "", "train ill/1.dcm <ill>  []; train ill/2.dcm <ill>  []; train ill/3.dcm <ill>  []; train well/1.dcm <well>  []"},
		{"a/1:p:1:1 a/2:p:1:2 b/1:p:1:3", "", "train a/1 <a>  []; train a/2 <a>  []; train b/1 <b>  []"},
		{"a/1:p:1:1 a/2:p:1:2 a/3:p:2:1 b/1:p:3:1", "", "train a/1 <a>  []; train a/2 <a>  []; train a/3 <a>  []; train b/1 <b>  []"},
		{"1:p:1:1 2:p:1:2", "label-from=none", "train 1 <>  []; train 2 <>  []"},
	} {
		listing, err := open(t, scans(c.files), "set", c.settings)
		require.NoError(t, err, c.files)
		var got []string
		for _, item := range listing.Items {
			got = append(got, fmt.Sprintf("%s %s <%s> %s %v", item.Split, item.Key, item.Label, item.Group, item.Files()))
		}
		assert.Equal(t, c.want, strings.Join(got, "; "))
		assert.Empty(t, listing.Problems)
		assert.Equal(t, 1, listing.Ignored)
	}
}

func TestDoubtfulSeriesAreBadSamples(t *testing.T) {
	for files, want := range map[string]string{
		"1:p:1:1 2:p:1:2 3:p:1:2": "the slices 2 and 3 of its series lie at one position",
		"a/1:p:1:2 b/1:p:1:1":     "its series has slices in both a/1 and b/1",
	} {
		listing, err := open(t, scans(files), "set", "layout=dicom")
		require.NoError(t, err)
		assert.Empty(t, listing.Items)
		assert.ErrorContains(t, listing.Problems, want)
	}
}
