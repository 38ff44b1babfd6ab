package budget

import "sync"

// Limit returns the most memory that the process can have, in bytes.
var Limit = sync.OnceValue(findLimit)

// usualLimit stands in where the system does not tell.
const usualLimit = 16 << 30
