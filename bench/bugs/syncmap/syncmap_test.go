//go:build measure

// Package syncmap_test has no bug. It measures how fast executions are checked.
package syncmap_test

import (
	"sync"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

var subject = explore.Methods(func() *sync.Map { return new(sync.Map) })

func TestThreeByThree(t *testing.T) { measure.Search(t, subject, explore.Size(3, 3)) }

func TestDefault(t *testing.T) { measure.Search(t, subject) }
