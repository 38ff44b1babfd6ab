package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The library allocates what a footer or a page header claims. These checks come first, and compare each claim with the file.

const magic = "PAR1"

// decode fills value from the start of data, and returns the length that it took.
func decode(data []byte, value any) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(reader).Decode(value)
	return reader.BytesRead(), err
}

func readAt(file io.ReaderAt, offset, size int64) ([]byte, error) {
	data := make([]byte, size)
	if n, err := file.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

// checkFooter passes over all fields of the footer without keeping any, which proves that its lists are as long as they say.
func checkFooter(file *io.SectionReader) error {
	tail, err := readAt(file, max(file.Size()-8, 0), min(file.Size(), 8))
	if err != nil {
		return err
	} else if len(tail) < 8 || string(tail[4:]) != magic {
		return fmt.Errorf("it ends at byte %d without Parquet's footer: it is cut short, encrypted, or a Git LFS pointer", file.Size())
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > file.Size()-8 {
		return errors.New("the length of its footer is damaged")
	}
	footer, err := readAt(file, file.Size()-8-size, size)
	if err != nil {
		return err
	} else if _, err := decode(footer, &struct{}{}); err != nil {
		return fmt.Errorf("its footer is damaged: %w", err)
	}
	return nil
}

// checkPages sees that the pages of a column's chunk add up to what the footer says of it.
func checkPages(file interface {
	io.ReaderAt
	Size() int64
}, chunk *format.ColumnMetaData,
) error {
	offset := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	if offset < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > file.Size()-offset {
		return errors.New("it is damaged: it reaches outside the file")
	}
	values, bytes := chunk.NumValues, chunk.TotalUncompressedSize
	for end := offset + chunk.TotalCompressedSize; offset < end; {
		header, body, err := readPageHeader(file, offset, end)
		if err != nil {
			return err
		}
		count := int64(header.DataPageHeader.V.NumValues) + int64(header.DataPageHeaderV2.V.NumValues)
		values, bytes = values-count, bytes-int64(header.UncompressedPageSize)
		next := body + int64(header.CompressedPageSize)
		if min(values, bytes, count, end-next, next-body, int64(header.UncompressedPageSize)) < 0 || header.DictionaryPageHeader.V.NumValues/8 > header.UncompressedPageSize {
			return fmt.Errorf("the page at byte %d is damaged: it claims more than its column holds", offset)
		}
		if !canUnpack(file, chunk.Codec, &header, body) {
			return fmt.Errorf("the page at byte %d is damaged: it claims more than it can unpack to", offset)
		}
		offset = next
	}
	return nil
}

// canUnpack checks a page's block for the codecs whose damage would make the library allocate without bound.
func canUnpack(file io.ReaderAt, codec format.CompressionCodec, header *format.PageHeader, body int64) bool {
	v2, packed := &header.DataPageHeaderV2.V, int64(header.CompressedPageSize)
	levels := int64(v2.RepetitionLevelsByteLength) + int64(v2.DefinitionLevelsByteLength)
	switch isPlain := v2.IsCompressed.Valid && !v2.IsCompressed.V; {
	case min(v2.RepetitionLevelsByteLength, v2.DefinitionLevelsByteLength) < 0:
		return false
	case isPlain || levels >= packed:
	case codec == format.Snappy: // A block starts with its length, and none unpacks to 32 times its size.
		start := make([]byte, binary.MaxVarintLen32)
		_, _ = file.ReadAt(start, body+levels) // The library reports a failure, when it reads the page.
		size, _ := binary.Uvarint(start)
		return max(int64(size), int64(header.UncompressedPageSize)) <= 32*packed
	case codec == format.Lz4Raw: // At any error the library doubles its buffer and tries again. No block unpacks to 256 times its size.
		block, _ := readAt(file, body+levels, packed-levels)
		_, err := lz4.UncompressBlock(block, make([]byte, min(int64(header.UncompressedPageSize), 256*packed)))
		return err == nil && int64(header.UncompressedPageSize) <= 256*packed
	}
	return true
}

// readPageHeader also returns where the page's body starts. Statistics can make a header long, so it reads more until it has all.
func readPageHeader(file io.ReaderAt, offset, end int64) (header format.PageHeader, body int64, _ error) {
	for size := int64(1 << 10); ; size *= 16 {
		data, err := readAt(file, offset, min(size, end-offset))
		if err != nil {
			return header, 0, err
		}
		if n, err := decode(data, &header); err == nil {
			return header, offset + int64(n), nil
		} else if size >= min(end-offset, 64<<20) {
			return header, 0, fmt.Errorf("the page at byte %d is damaged: %w", offset, err)
		}
	}
}
