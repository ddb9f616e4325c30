// Package spec makes a model of an ESS specification.
//
// ESS (https://github.com/beyond10x/ess) describes a system in YAML: entities
// with lifecycles, commands with named outcomes, events and views. [Load] reads
// and checks a specification, and [Spec.Model] runs it. To test an
// implementation against one, use package
// [github.com/unravel-go/unravel/explore/ess].
//
// This package is for using the model by itself:
//
//   - [Spec.Call] makes a command or a read, and [Call.Answer] an answer to it.
//   - From [Spec.Init] on, [State.Outcomes] says what may answer a command, and
//     [State.Step] whether an answer is right, and why not.
//   - [Spec.Model] gives the same to package linearize, for concurrent calls that
//     you recorded or that [Spec.ReadHistory] read.
//
// Numbers are exact. A value that is absent is kept apart from one that the
// model cannot predict, and where a guard reads the latter, every outcome that
// it could lead to is allowed.
package spec

import (
	"io/fs"

	"github.com/unravel-go/unravel/internal/ess/ir"
)

// A Spec is a compiled specification. It is safe for concurrent use.
type Spec ir.Handle

// An Error is one fault in a specification, with its File, Line, Column and Message.
type Error = ir.Error

// Errors is every fault in a specification, in the order of their positions.
type Errors = ir.Errors

// Load reads the specification at path, which is a YAML file, an ir.json, or a
// directory. Of a directory it reads the files that ess-inputs.yaml lists, or
// else every YAML file below it, or else its ir.json.
//
// If the files can be read but are wrong, the error is an [Errors]. A construct
// that this package does not implement is such an error; none is skipped. The
// scenarios that ess-inputs.yaml lists are read too, but a mistake in one shows
// only when its suite is run.
func Load(path string) (*Spec, error) { return wrap(ir.Load(path)) }

// LoadFS is like [Load] within fsys, such as an [embed.FS].
func LoadFS(fsys fs.FS, path string) (*Spec, error) { return wrap(ir.LoadFS(fsys, path, "")) }

// ParseIR reads the contents of an ir.json, as ESS or [Spec.IR] writes it.
func ParseIR(data []byte) (*Spec, error) { return wrap(ir.ParseIR(data)) }

func wrap(s *ir.Spec, err error) (*Spec, error) {
	if err != nil {
		return nil, err
	}
	return (*Spec)(ir.NewHandle(s)), nil
}

func (s *Spec) compiled() *ir.Spec { return (*ir.Handle)(s).Spec() }

// String returns the system and its version, such as "billing/v3".
func (s *Spec) String() string { return s.compiled().System + "/" + s.compiled().Version }

// IR returns the specification as an ir.json. The bytes depend only on what the
// specification says, not on how its files are laid out, but they are not the
// bytes that ESS would write.
func (s *Spec) IR() []byte { return s.compiled().JSON() }
