//go:build !(amd64 || arm64) || noasm

package jpeg

type (
	scouts     struct{}
	valueTable struct{}
)

func (*scouts) reset(_, _ int) {}

func (*scouts) follow(starts []uint32, _ *skipper, _ *stream, at uint32, _ int) ([]uint32, uint32) {
	return starts, at
}

func readVector(*machine, *[laneCount]reader, []byte, []block) bool                   { return false }
func readFirstVector([]spacedBlock, *layout, []head, *valueTable, *code, []byte) bool { return false }
func refineVector(*scanReader, *code, [][64]int16, []uint64) int                      { return 0 }
func arrangeVector([]block, *layout, [][64]int16, []uint64) bool                      { return false }
func unstuffVector(_, _ []byte) (read, written int)                                   { return 0, 0 }
func inverseDCTVector([]byte, int, []*block, *block, int) bool                        { return false }
func blendRowsVector(_, _, _ []byte, _ int) bool                                      { return false }
func blendAndDoubleVector(_, _, _ []byte, _, _ int) bool                              { return false }
func interleaveVector(_, _, _, _ []byte) bool                                         { return false }
func convertYCCVector(_, _, _, _ []byte) bool                                         { return false }
