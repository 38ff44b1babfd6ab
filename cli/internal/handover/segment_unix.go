//go:build unix

package handover

import "golang.org/x/sys/unix"

// shareSegment maps new memory, and sends Python its file. The system frees it when neither process maps it.
func (p *Peer) shareSegment(size int) ([]byte, error) {
	file, err := namelessFile()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	memory, err := mapFile(file, size)
	if err != nil {
		return nil, err
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	// A file cannot be sent without data, so it goes with an empty line.
	_, _, err = p.socket.WriteMsgUnix([]byte{'\n'}, unix.UnixRights(int(file.Fd())), nil)
	return memory, err
}
