package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyBuiltInReadersAreKnownToReadNothingButTheStore(t *testing.T) {
	for _, reader := range []Reader{nil, pairReader{}, &recordReader{}} {
		assert.True(t, (&Part{Reader: reader}).ReadsOnlyItsStore(), "%T", reader)
	}
	assert.False(t, (&Part{Reader: struct{ Reader }{}}).ReadsOnlyItsStore())
}
