package frame

import (
	"bytes"
	"encoding/binary"
)

// StartsGzip reports whether head is the start of a gzip member.
func StartsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte{0x1f, 0x8b, 0x08}) }

// StartsZlib reports whether head is the start of a zlib stream.
func StartsZlib(head []byte) bool {
	return len(head) >= 2 && head[0]&0x8f == 0x08 && binary.BigEndian.Uint16(head)%31 == 0
}
