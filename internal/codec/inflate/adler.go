package inflate

const (
	adlerModulus = 65521
	// adlerRun is how many bytes can be summed before 32 bits overflow, rounded
	// down to whole vectors.
	adlerRun = 5504
)

// Adler32 returns the checksum that ends a zlib stream of data.
func Adler32(data []byte) uint32 { return updateAdler(1, data) }

func updateAdler(sum uint32, data []byte) uint32 {
	low, high := sum&0xffff, sum>>16
	for len(data) > 0 {
		run := data[:min(len(data), adlerRun)]
		data = data[len(run):]
		done, plain, weighted := sumVectors(run)
		low, high = low+plain, high+uint32(done)*low+weighted
		for _, b := range run[done:] {
			low += uint32(b)
			high += low
		}
		low, high = low%adlerModulus, high%adlerModulus
	}
	return high<<16 | low
}
