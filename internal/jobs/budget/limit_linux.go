package budget

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"syscall"
)

// findLimit returns the least of the machine's memory, its control group's, and ulimit -d.
func findLimit() int64 {
	limit := uint64(usualLimit)
	if machine := new(syscall.Sysinfo_t); syscall.Sysinfo(machine) == nil {
		limit = uint64(machine.Totalram) * uint64(machine.Unit) //nolint:unconvert // The type differs by architecture.
	}
	if data := new(syscall.Rlimit); syscall.Getrlimit(syscall.RLIMIT_DATA, data) == nil {
		limit = min(limit, data.Cur)
	}
	return int64(min(limit, groupLimit(os.DirFS("/"))))
}

// groupLimit returns the least limit of the process's control group and of those above it. A
// container shows its group as the root, while Slurm and systemd put the process in one below.
func groupLimit(root fs.FS) uint64 {
	limit := uint64(math.MaxUint64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.SplitSeq(string(groups), "\n") {
		_, rest, _ := strings.Cut(line, ":")
		controllers, group, _ := strings.Cut(rest, ":")
		file, ok := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controllers] // Versions 2 and 1.
		for group = path.Clean("/" + group); ok; group, ok = path.Dir(group), group != "/" {
			var bytes uint64
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controllers, group, file))
			if _, err := fmt.Sscan(string(text), &bytes); err == nil {
				limit = min(limit, bytes)
			}
		}
	}
	return limit
}
