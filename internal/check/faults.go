package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/internal/report"
)

// withFaults runs check while it injects one fault after another.
func withFaults(inject func(context.Context) error, check func() (Result, error)) (result Result, err error) {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	count, fault := 0, errors.New("it ended its goroutine")
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			count++
			if err := inject(ctx); err != nil && ctx.Err() == nil {
				fault = err
				return
			}
		}
		fault = nil
	}()
	defer func() {
		stop()
		<-done
		switch {
		case fault == nil:
			result.Notes = append(result.Notes, "injected "+report.Count(count, "fault"))
		case result.Failure == nil: // a failure is evidence, whatever became of the faults
			err = errors.Join(fmt.Errorf("the function of Faults failed: %w", fault), err)
		}
	}()
	return check()
}
