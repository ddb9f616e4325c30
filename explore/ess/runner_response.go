package ess

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/suite"
)

func (r *runner) expectOfResponse(st *suite.Step) error {
	got := r.last.Response
	switch want := st.Response; {
	case st.Step == "expect_same_response":
		return fields{"the response": r.earlier}.differ("the retry of "+r.command, fields{"the response": got}.object())
	case want == nil || want.Command != r.command:
		return fmt.Errorf("it does not describe a response of %s", r.command)
	case got.IsAbsent():
		return violationf("%s returned no response", r.command)
	}
	return r.expectResponse(st.Response)
}

func (r *runner) expectResponse(want *suite.Response) error {
	declared, err := want.Compile()
	if err != nil {
		return unimplemented(err.Error())
	}
	got, what := r.last.Response, "the response of "+r.command
	if err := cmp.Or(declared.Check(got), declared.CheckPresence(got),
		declared.CheckClosed(got, want.Undeclared == "ignored")); err != nil {
		return violationf("%s is wrong: %v", what, err)
	}
	for _, name := range slices.Sorted(maps.Keys(want.Expected)) {
		if f := declared.Get(name); f == nil {
			return fmt.Errorf("it expects %q, which the response does not have", name)
		} else if !f.Type.Agrees(want.Expected[name], got.Get(name)) {
			return violationf("%s has %s = %v, but the specification gives %v", what, name, got.Get(name),
				want.Expected[name])
		}
	}
	if want.Event == "" {
		return nil
	}
	i := slices.IndexFunc(r.last.Events, func(e interp.Event) bool { return e.Name == want.Event })
	if i < 0 {
		return violationf("%s did not emit %s", r.command, want.Event)
	}
	repeated := fields{}
	for target, source := range want.Mappings {
		repeated[target] = got.Get(source)
	}
	return repeated.differ(want.Event+", which repeats "+what+",", r.last.Events[i].Payload)
}

// expectUndisclosed looks for one-time values in every occurrence of some events.
// Other steps look for them in whatever they are given.
func (r *runner) expectUndisclosed(events []string) error {
	for _, event := range events {
		if _, err := r.observe(event, Deadline{1}); err != nil {
			return err
		}
	}
	return nil
}

func asViolation(err error) error {
	if err == nil {
		return nil
	}
	return violation(err.Error())
}
