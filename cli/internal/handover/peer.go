// Package handover is the command's side of the Python package, which starts it as a child.
//
// The two share a Unix socket, which is the command's standard input. A message is a line of JSON, and one from Python
// may be followed by attachments. Python asks, and the command answers. The command may also send a note at any time,
// and its last message is the report that --json prints. It stops as soon as the socket closes.
//
// Batches do not pass through the socket. They are made in memory that both processes map, and an answer says where
// each array lies. The array's block is not reused until Python gives it back.
package handover

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/problem"
)

// Peer is the Python process. Writing to it sends lines of JSON.
type Peer struct {
	socket   *net.UnixConn
	sending  sync.Mutex
	requests chan request
}

// request is a message from Python. Do says which of the other members count.
type request struct {
	Do      string
	Dropped []int // The blocks that Python no longer holds.

	State  json.RawMessage
	Epoch  int
	Number int64
	IDs    []int64

	Fields json.RawMessage
	Key    string
	Split  string
	Values map[string]value

	Sizes       []uint64 // Of the attachments.
	attachments [][]byte
}

// Connect takes over the socket, and calls hangUp once Python has closed it or died.
func Connect(file *os.File, hangUp func()) (*Peer, error) {
	connection, _ := net.FileConn(file)
	socket, ok := connection.(*net.UnixConn)
	if !ok {
		return nil, errors.New("standard input is not a socket from the Python package")
	}
	p := &Peer{socket: socket, requests: make(chan request, 1)}
	go func() {
		defer hangUp()
		for in := bufio.NewReaderSize(socket, 1<<16); ; {
			r, err := readRequest(in)
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				_ = p.send(message{"refused": problem.Of(problem.Optionf("the %s cannot be the %s", strings.ToLower(wrong.Field), wrong.Value))})
				continue
			} else if err != nil {
				return
			}
			p.requests <- r
		}
	}()
	return p, nil
}

func readRequest(in *bufio.Reader) (r request, err error) {
	line, err := in.ReadBytes('\n')
	wrong := json.Unmarshal(line, &r) // A member of the wrong type leaves the others readable.
	for i := 0; i < len(r.Sizes) && err == nil; i++ {
		var attachment []byte
		attachment, err = readAttachment(in, r.Sizes[i])
		r.attachments = append(r.attachments, attachment)
	}
	return r, cmp.Or(err, wrong)
}

// readAttachment makes room for a large attachment only as its bytes arrive.
func readAttachment(in io.Reader, size uint64) (data []byte, err error) {
	for uint64(len(data)) < size && err == nil {
		start := len(data)
		data = append(data, make([]byte, min(size-uint64(start), uint64(max(start, 1<<20))))...)
		_, err = io.ReadFull(in, data[start:])
	}
	return data, err
}

func (p *Peer) receive(ctx context.Context) (request, error) {
	select {
	case r := <-p.requests:
		return r, nil
	case <-ctx.Done():
		return request{}, ctx.Err()
	}
}

// Write sends one whole line.
func (p *Peer) Write(line []byte) (int, error) {
	p.sending.Lock()
	defer p.sending.Unlock()
	return p.socket.Write(line)
}

type message map[string]any

func (p *Peer) send(m message) error { return json.NewEncoder(p).Encode(m) }

// Notes returns a writer whose lines Python logs.
func (p *Peer) Notes() io.Writer { return notes{p} }

type notes struct{ peer *Peer }

func (n notes) Write(line []byte) (int, error) {
	return len(line), n.peer.send(message{"note": string(line)})
}

// Wording restates faults for the user, as the command's own report does.
type Wording func(problem.List) problem.List

// refusal answers a request that failed, and after which others can follow.
func (w Wording) refusal(err error) message { return message{"refused": w(problem.Of(err))} }
