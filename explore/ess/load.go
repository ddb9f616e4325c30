package ess

import (
	"errors"
	"testing"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/model/spec"
)

// MustLoad returns the specification at path, as [spec.Load] reads it, or fails
// the test with everything that is wrong with it.
func MustLoad(t testing.TB, path string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(path)
	if err != nil {
		t.Fatalf("cannot load the specification:\n%v", err)
	}
	return s
}

func generator(s *spec.Spec, newTarget func() Target) (*gen.Generator, error) {
	if s == nil || newTarget == nil {
		return nil, errors.New("ess needs a specification and a function that returns a new target")
	}
	return gen.New((*ir.Handle)(s).Spec()), nil
}
