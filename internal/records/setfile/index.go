package setfile

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/tfshard/tfshard/record"
)

// IndexFiles returns the paths of a shard's index files, below its folder. Each has two numbers a line:
//
//	index/NAME.idx      offset size          for each record, in the uncompressed stream, as DALI has it
//	index/NAME.blocks   record file-offset   for each block of a gzip or snappy shard
func IndexFiles(name string, compression record.Compression) []string {
	files := []string{IndexFolder + "/" + name + ".idx"}
	if compression == record.Gzip || compression == record.Snappy {
		files = append(files, IndexFolder+"/"+name+".blocks")
	}
	return files
}

// EntryPointsFile returns the path of a shard's JPEG entry points, below its folder.
func EntryPointsFile(name string) string { return IndexFolder + "/" + name + ".entries" }

// KeyTableFile returns the path of a shard's table of keys, below its folder. It is optional, and spares an append the reading of the shard.
func KeyTableFile(name string) string { return IndexFolder + "/" + name + ".keys" }

// EntryPointsChecksum returns the checksum of such a file as a manifest has it, or "" for none.
func EntryPointsChecksum(file []byte) string {
	if len(file) == 0 {
		return ""
	}
	return new(CRC(crc32.Checksum(file, crc32.MakeTable(crc32.Castagnoli)))).String()
}

// AppendIndexLine appends one line of an index file.
func AppendIndexLine(dst []byte, first, second int64) []byte {
	dst = append(strconv.AppendInt(dst, first, 10), ' ')
	return append(strconv.AppendInt(dst, second, 10), '\n')
}

// ParseIndex passes the numbers of each line to add, which reports whether they fit the lines before.
func ParseIndex(text io.Reader, add func(first, second int64) bool) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), 64<<10)
	for line := 1; lines.Scan(); line++ {
		left, right, _ := bytes.Cut(bytes.TrimSpace(lines.Bytes()), []byte{' '})
		if len(left) == 0 {
			continue
		}
		first, firstErr := strconv.ParseUint(string(left), 10, 62)
		second, secondErr := strconv.ParseUint(string(right), 10, 62)
		if firstErr != nil || secondErr != nil || !add(int64(first), int64(second)) {
			return fmt.Errorf("line %d does not fit an index", line)
		}
	}
	return lines.Err()
}

// CRC is the checksum of a text file. It leaves out carriage returns, which git may add.
type CRC uint32

func (c *CRC) Write(text []byte) (int, error) {
	for piece := range bytes.SplitSeq(text, []byte{'\r'}) {
		*c = CRC(crc32.Update(uint32(*c), crc32.MakeTable(crc32.Castagnoli), piece))
	}
	return len(text), nil
}

// String returns the checksum as a manifest has it.
func (c *CRC) String() string { return fmt.Sprintf("%08x", uint32(*c)) }

// Checksum returns a shard's checksum as a manifest has it.
func Checksum(sum uint64) string { return fmt.Sprintf("%016x", sum) }
