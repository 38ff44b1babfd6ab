package budget

import (
	"fmt"
	"os"
	"syscall"
)

// findLimit returns the least of the machine's memory, the container's, and ulimit -d.
func findLimit() int64 {
	limit := uint64(usualLimit)
	if machine := new(syscall.Sysinfo_t); syscall.Sysinfo(machine) == nil {
		limit = uint64(machine.Totalram) * uint64(machine.Unit) //nolint:unconvert // The type differs by architecture.
	}
	if data := new(syscall.Rlimit); syscall.Getrlimit(syscall.RLIMIT_DATA, data) == nil {
		limit = min(limit, data.Cur)
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		var container uint64
		text, _ := os.ReadFile(path)
		if _, err := fmt.Sscan(string(text), &container); err == nil {
			limit = min(limit, container)
		}
	}
	return int64(limit)
}
