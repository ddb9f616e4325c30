// Package format turns inputs into what a channel sends.
package format

import (
	"errors"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// A Message is a formatted input.
type Message struct {
	Text []byte
	Env  []string // variables that Text refers to, if it is a shell command
}

// A Format renders inputs. It is safe for concurrent use.
type Format interface {
	// Render appends to m.
	Render(m *Message, in value.Input) error
}

// Plain sends a string as it is and anything else as JSON.
type Plain struct{}

// Render implements [Format].
func (Plain) Render(m *Message, in value.Input) error {
	m.Text = value.AppendText(m.Text, in.Data)
	return nil
}

// Command sends data that is itself a shell command.
type Command struct{}

// Render implements [Format].
func (Command) Render(m *Message, in value.Input) error {
	if _, ok := in.Data.(types.String); !ok {
		return errors.New("an exec channel with no format needs a string, got " + in.Data.Type().TypeName())
	}
	return Plain{}.Render(m, in)
}
