package budget

import "sync"

// Limit returns the most memory that the process can have, in bytes.
var Limit = sync.OnceValue(findLimit)

// Requests lowers a number of requests in flight, so that their sockets fit the limit of open files.
func Requests(wanted int) int { return min(wanted, max(Files()/8, 2)) }

// usualLimit stands in where the system does not tell.
const usualLimit = 16 << 30
