package likeness

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// The sizes of a hash and a thumbnail in the temporary files.
const (
	hashSize  = 16
	thumbSize = 9 + thumbArea
)

var le = binary.LittleEndian

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// appendHashes appends the print's hash, and a digest of its thumbnail.
func (p *Print) appendHashes(b []byte) []byte {
	return le.AppendUint64(le.AppendUint64(le.AppendUint64(b, p.hash[0]), p.hash[1]), xxh3.Hash(p.image().Uint8))
}

func readHash(b []byte) hash { return hash{le.Uint64(b), le.Uint64(b[8:])} }

func (t *thumbnail) appendTo(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint16(le.AppendUint16(b, t.width), t.height), t.text)
	return append(append(b, byte(t.subject)), t.pix[:]...)
}

func (t *thumbnail) read(b []byte) {
	t.width, t.height, t.text, t.subject = le.Uint16(b), le.Uint16(b[2:]), le.Uint32(b[4:]), subject(b[8])
	copy(t.pix[:], b[9:])
}

func (c candidate) appendTo(b []byte) []byte {
	return append(le.AppendUint64(le.AppendUint64(b, uint64(c.of)), uint64(c.other)), byte(c.distance), bit(c.mirrored))
}

func readCandidate(b []byte) candidate {
	return candidate{of: int64(le.Uint64(b)), other: int64(le.Uint64(b[8:])), distance: int(int8(b[16])), mirrored: b[17] == 1}
}

// GobEncode lets a Print be sent to another process.
func (p *Print) GobEncode() ([]byte, error) {
	return bytes.TrimRight(p.appendTo(le.AppendUint64(le.AppendUint64(nil, p.hash[0]), p.hash[1])), "\x00"), nil
}

// GobDecode implements gob.GobDecoder.
func (p *Print) GobDecode(data []byte) error {
	var whole [hashSize + thumbSize]byte
	copy(whole[:], data)
	p.hash = readHash(whole[:])
	p.read(whole[hashSize:])
	return nil
}
