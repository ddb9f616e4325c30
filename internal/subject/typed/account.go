package typed

import (
	"context"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/order"
)

// Account implements engine.Accountant.
func (s *script[Sys, S, I, O]) Account() report.Account {
	_, violation, _ := s.checker.Explain(context.Background(), s.history) // Explain has reported any error
	if violation == nil {
		return report.Account{}
	}
	a := order.Account(context.Background(), s.program.Model, s.history, violation)
	for i := range a.Order {
		a.Order[i].Call = s.numbers[a.Order[i].Call]
	}
	return a
}
