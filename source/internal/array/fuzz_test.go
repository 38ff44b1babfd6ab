package array

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRead checks that the first and the last row of any accepted .npy or idx file can be read.
func FuzzRead(f *testing.F) {
	f.Add([]byte("\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02ab"))
	f.Add([]byte("\x00\x00\x0d\x01\x00\x00\x00\x01abcd"))
	f.Add([]byte("\x93NUMPY\x01\x00\x33\x00{'descr':'>i2','fortran_order':True,'shape':(2,2)}\nabcdefgh"))
	f.Add([]byte("\x93NUMPY\x02\x00\x1d\x00\x00\x00{'descr':'<U1','shape':(2,)}\na\x00\x00\x00b\x00\x00\x00"))
	f.Add([]byte("\x00\x00\x08\x28" + strings.Repeat("\x7f\xff\xff\xff", 39) + "\x00\x00\x00\x00")) // Its size overflows, and then is 0.
	f.Fuzz(func(t *testing.T, content []byte) {
		file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		a, err := Read(file)
		if err != nil || a.Stride == 0 {
			return
		}
		require.EqualValues(t, len(content), a.Offset+int64(a.Shape[0])*a.Stride)
		for _, n := range []int{0, a.Shape[0] - 1} {
			row, err := a.AppendRow(nil, file, int64(n), int(a.Stride)/a.Width)
			require.NoError(t, err)
			require.Len(t, row, int(a.Stride))
			a.Text(row)
		}
	})
}
