package textfile

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzRead checks that whatever is accepted becomes UTF-8 with no NUL, and that such text with no CR or mark stays as it is.
func FuzzRead(f *testing.F) {
	names := []string{"", "windows-1252", "shift_jis", "utf-16le"}
	for i, content := range []string{"\ufeffa\r\né\n", "caf\xe9\rb\r", "\x82\xa0\n", "\xfe\xff\x00a\x00\n"} {
		f.Add(uint8(i), content)
	}
	f.Fuzz(func(t *testing.T, choice uint8, content string) {
		name := names[int(choice)%len(names)]
		from, err := Encoding(name)
		require.NoError(t, err)
		text, err := Read(strings.NewReader(content), from, 1<<30)
		require.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "%q", text)
		if name == "" && utf8.ValidString(content) && !strings.ContainsAny(content, "\x00\r\ufeff") {
			require.NoError(t, err)
			require.Equal(t, content, text)
		}
	})
}
