//go:build !(amd64 || arm64) || noasm

package pixel

func rgbToGrayVector(_, _ []uint8) bool             { return false }
func grayToRGBVector(_, _ []uint8) bool             { return false }
func grayAlphaToRGBAVector(_, _ []uint8) bool       { return false }
func flattenVector(_, _ []uint8, _ Background) bool { return false }
func narrowVector([]uint8, []uint16) bool           { return false }
func fromBigEndianVector([]uint16, []uint8) bool    { return false }
func fromBGRAVector(_, _ []uint8, _ uint32) bool    { return false }
func rampVector(_, _ []uint8, _ *Ramp) bool         { return false }
func lookUpRGBVector(_, _ []uint8, _ *uint8) bool   { return false }
func fromARGBVector([]uint8, []uint32) bool         { return false }

func rescaleVector(_ []float32, _ []uint8, _, _ int64, _, _ float64) bool { return false }

func weightedSumVector(_, _ []float32, _, _ float32) int { return 0 }
