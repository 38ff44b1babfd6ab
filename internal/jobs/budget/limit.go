package budget

import (
	"fmt"
	"sync"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// Limit returns the most memory that the process can have, in bytes.
var Limit = sync.OnceValue(findLimit)

// Requests lowers a number of requests in flight, so that their sockets fit the limit of open files.
func Requests(wanted int) int { return min(wanted, max(Files()/8, 2)) }

// CheckOne refuses a file or a record whose few copies would exhaust the memory even if it ran alone.
func CheckOne(bytes int64) error {
	if limit := Limit(); bytes > limit/4 {
		return problem.IO.Wrap(fmt.Errorf("it has %s, over a quarter of the %s of memory that this process can have", human.Size(bytes), human.Size(limit)))
	}
	return nil
}

// usualLimit stands in where the system does not tell.
const usualLimit = 16 << 30
