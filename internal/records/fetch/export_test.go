package fetch

import (
	"testing"

	"github.com/tfshard/tfshard/internal/jobs/budget"
)

// LendFrom replaces the budget of huge records for one test.
func LendFrom(t *testing.T, b *budget.Budget) {
	old := hugeRecords
	t.Cleanup(func() { hugeRecords = old })
	hugeRecords = func() *budget.Budget { return b }
}
