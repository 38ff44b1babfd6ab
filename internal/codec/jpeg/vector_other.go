//go:build !amd64 || noasm

package jpeg

type (
	scouts     struct{}
	valueTable struct{}
)

func (*scouts) reset(_, _ int) {}

func (*scouts) follow(starts []uint32, _ *skipper, _ *stream, at uint32, _ int) ([]uint32, uint32) {
	return starts, at
}

func readBlocksVector([]pair, *layout, []head, *track, []byte) bool        { return false }
func readDCVector(_ []head, _ []uint32, _, _ int, _ *track, _ []byte) bool { return false }
func inverseDCTVector([]byte, int, []pair, *[1]pair, int) bool             { return false }
func blendRowsVector(_, _, _ []byte, _ int) bool                           { return false }
func blendAndDoubleVector(_, _, _ []byte, _, _ int) bool                   { return false }
func interleaveVector(_, _, _, _ []byte) bool                              { return false }
func convertYCCVector(_, _, _, _ []byte) bool                              { return false }
