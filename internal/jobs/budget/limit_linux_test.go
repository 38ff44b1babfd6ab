package budget

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestTheLeastLimitOfAControlGroupAndItsParentsCounts(t *testing.T) {
	for want, files := range map[uint64]map[string]string{
		100: {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "100\n"},
		200: {
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/memory.max":      "200\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n",
		},
		300: {
			"proc/self/cgroup":                                 "5:cpu:/other\n4:memory:/job\n0::/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":       "900\n",
			"sys/fs/cgroup/memory/job/memory.limit_in_bytes":   "300\n",
			"sys/fs/cgroup/memory/other/memory.limit_in_bytes": "1\n",
		},
		400:            {"proc/self/cgroup": "4:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "400\n"},
		math.MaxUint64: {},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		require.Equal(t, want, groupLimit(root))
	}
}
