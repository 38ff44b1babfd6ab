package fetch

import (
	"context"
	"sync"

	"github.com/tfshard/tfshard/internal/jobs/budget"
)

// hugeRecord is the size from which a record waits for memory, and gives it up after use.
const hugeRecord = 8 << 20

var hugeRecords = sync.OnceValue(func() *budget.Budget { return budget.New(budget.Limit() / 8) })

// A Loan is the memory of the huge record that one goroutine has last read. All loans of a process
// share one budget, so while it has one, a goroutine must not wait for another that reads.
type Loan struct {
	ctx     context.Context
	off     bool // A Stream's caller holds records for long, and bounds them itself.
	payload []byte
}

type loanKey struct{}

// Borrow returns the Loan for a Source's Walk, which must End it. If the source is cut into runs, they take over its records.
func Borrow(ctx context.Context) *Loan {
	if loan, ok := ctx.Value(loanKey{}).(*Loan); ok {
		return loan
	}
	return &Loan{ctx: ctx}
}

// Room is a record.ReaderOptions.Room for huge records alone. It ends the loan for the one before.
func (l *Loan) Room(size int) ([]byte, error) {
	if l.End(); size < hugeRecord {
		return nil, nil
	} else if err := budget.CheckOne(int64(size)); err != nil || l.off {
		return nil, err
	} else if err := hugeRecords().Take(l.ctx, int64(size)); err != nil {
		return nil, err
	}
	l.payload = make([]byte, size)
	return l.payload, nil
}

// End gives the memory back, if there is any.
func (l *Loan) End() {
	if size := len(l.payload); size > 0 {
		l.payload = nil
		hugeRecords().Discard(int64(size))
	}
}

// holds reports whether a payload lies in the loan's memory.
func (l *Loan) holds(payload []byte) bool {
	return len(payload) > 0 && len(l.payload) > 0 && &payload[0] == &l.payload[0]
}
