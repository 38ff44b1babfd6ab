package errand

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
)

// WriteNumbers writes numbers for AppendNumbers to read.
func WriteNumbers(out io.Writer, numbers iter.Seq[uint64]) error {
	var encoded [8]byte
	for number := range numbers {
		if _, err := out.Write(binary.LittleEndian.AppendUint64(encoded[:0], number)); err != nil {
			return err
		}
	}
	return nil
}

// AppendNumbers appends all the numbers in a stream.
func AppendNumbers(numbers []uint64, in io.Reader) ([]uint64, error) {
	var encoded [8]byte
	for {
		if _, err := io.ReadFull(in, encoded[:]); errors.Is(err, io.EOF) {
			return numbers, nil
		} else if err != nil {
			return nil, err
		}
		numbers = append(numbers, binary.LittleEndian.Uint64(encoded[:]))
	}
}
