//go:build !amd64 || noasm

package jpegenc

func subsampleVector(_, _, _ []uint8) bool                             { return false }
func transformVector(*pair, *[2]uint64, []uint8, int, *quantizer) bool { return false }
func (*blockWriter) writeACVector(*block, uint64, *codeTable) bool     { return false }
