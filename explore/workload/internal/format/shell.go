package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

type shell []part

// Shell returns the format that fills in a template for a shell command.
//
// No value enters the command's text. Each travels in an environment variable,
// and its placeholder becomes an expansion of that variable, quoted to suit the
// place where it stands. A place where no quoting keeps a value as text is an
// error, and so is a command that runs any code but its own: see [audit].
func Shell(source string) (Format, error) {
	parts, err := parse(source)
	if err != nil {
		return nil, err
	}
	return shell(parts), shell(parts).check()
}

func (t shell) Render(m *Message, in value.Input) error {
	var s script
	err := rootScope(in).render(t, &s.text, func(h *placeholder, v value.Value) error {
		entry, err := h.appendValue([]byte(s.add(h)+"="), v)
		if bytes.IndexByte(entry, 0) >= 0 {
			return errors.New(h.source + ": a command cannot take a NUL character")
		}
		m.Env = append(m.Env, string(entry))
		return err
	})
	if err != nil {
		return err
	}
	command, arithmetic, err := s.command()
	for i := 0; arithmetic && err == nil && i < len(m.Env); i++ {
		err = checkOperand(m.Env[i])
	}
	m.Text = append(m.Text, command...)
	return err
}

// check tries the commands that the template's first eight conditions can
// give. Render checks each command again, so the rest are refused then.
func (t shell) check() error {
	conditions := map[string]int{}
	var sketch func(s *script, parts []part, truths int)
	sketch = func(s *script, parts []part, truths int) {
		for _, p := range parts {
			switch p := p.(type) {
			case literal:
				s.text = append(s.text, p...)
			case *placeholder:
				s.add(p)
			case *block:
				name := strings.Join(p.path, ".")
				if _, ok := conditions[name]; !ok {
					conditions[name] = len(conditions)
				}
				if truths>>conditions[name]&1 == 0 {
					sketch(s, p.body, truths)
				} else {
					sketch(s, p.otherwise, truths)
				}
			}
		}
	}
	// A combination that never arises may well be bad syntax, so one good one is enough.
	var invalid error
	valid := false
	for truths := 0; truths < 1<<min(len(conditions), 8); truths++ {
		var s script
		sketch(&s, t, truths)
		switch _, _, err := s.command(); {
		case errors.Is(err, errSyntax):
			invalid = cmp.Or(invalid, err)
		case err != nil:
			return err
		default:
			valid = true
		}
	}
	if valid {
		return nil
	}
	return invalid
}

var errSyntax = errors.New("not a shell command")

// A script is a command in which each placeholder is an unquoted ${NAME}.
type script struct {
	text  []byte
	slots []slot
}

type slot struct {
	*placeholder
	start, end int
}

// valuePrefix begins the name of each variable that carries a value.
const valuePrefix = "UNRAVEL_V"

// add appends an expansion for h, and returns the name of its variable.
func (s *script) add(h *placeholder) string {
	name := fmt.Sprintf("%s%d", valuePrefix, len(s.slots)+1)
	start := len(s.text)
	s.text = append(s.text, "${"+name+"}"...)
	s.slots = append(s.slots, slot{h, start, len(s.text)})
	return name
}

// command returns the text to run, and whether it may compute with a value.
func (s *script) command() (text []byte, arithmetic bool, err error) {
	text, err = s.quoted()
	if err != nil || len(s.slots) == 0 {
		return text, false, err
	}
	arithmetic, err = audit(string(text), word{})
	if err != nil {
		err = fmt.Errorf("a value cannot be kept as text: %w; %s", err, useArgument)
	}
	return text, arithmetic, err
}

const useArgument = `write the code out, and pass the value as an argument, as in sh -c 'printf %s "$1"' sh {{…}}`

// quoted returns the command with each expansion quoted.
func (s *script) quoted() (b []byte, err error) {
	file, err := parseShell(s.text)
	if err != nil {
		return nil, err
	}
	places := s.locate(file)
	done := 0
	for i, slot := range s.slots {
		open, closing, err := quotes(places[i])
		if err != nil {
			return b, fmt.Errorf("%s cannot be kept as text %w", slot.source, err)
		}
		b = fmt.Appendf(b, "%s%s%s%s", s.text[done:slot.start], open, s.text[slot.start:slot.end], closing)
		done = slot.end
	}
	return append(b, s.text[done:]...), nil
}

func parseShell(text []byte) (*syntax.File, error) {
	// Where sh is bash, bash's forms are live; they include those of POSIX.
	parser := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true))
	file, err := parser.Parse(bytes.NewReader(text), "")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errSyntax, err)
	}
	return file, nil
}

// locate returns, for each slot, the nodes from file down to the one that
// holds it, or nil if the shell would not see the slot as a whole.
func (s *script) locate(file *syntax.File) [][]syntax.Node {
	places := make([][]syntax.Node, len(s.slots))
	var stack []syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			stack = stack[:len(stack)-1]
			return true
		}
		stack = append(stack, n)
		start, end := int(n.Pos().Offset()), int(n.End().Offset())
		i, exact := slices.BinarySearchFunc(s.slots, start, func(s slot, at int) int { return s.start - at })
		switch n.(type) {
		case *syntax.ParamExp:
			if exact {
				places[i] = slices.Clone(stack)
			}
		case *syntax.SglQuoted, *syntax.Comment:
			for ; i < len(s.slots) && s.slots[i].start < end; i++ {
				places[i] = slices.Clone(stack)
			}
		}
		return true
	})
	return places
}

// quotes returns what must surround an expansion at the last of nodes.
func quotes(nodes []syntax.Node) (open, closing string, err error) {
	if nodes == nil {
		return "", "", errors.New("after a backslash or $, or in a here-document")
	}
	open, closing = `"`, `"`
	for i, n := range nodes {
		where := ""
		switch n := n.(type) {
		case *syntax.DblQuoted:
			open, closing = "", ""
		case *syntax.SglQuoted:
			open, closing = `'"`, `"'`
			if n.Dollar {
				where = "in $'…'"
			}
		case *syntax.CmdSubst, *syntax.ProcSubst:
			where = "in backticks or $(…)"
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause,
			*syntax.ArrayElem:
			where = "where the shell may read it as arithmetic"
		case *syntax.Assign:
			if n.Index != nil {
				where = "in an assignment to an array"
			}
		case *syntax.ParamExp:
			if i < len(nodes)-1 {
				where = "in ${…}"
			}
		case *syntax.Redirect:
			switch n.Op {
			case syntax.Hdoc, syntax.DashHdoc:
				where = "in a here-document"
			case syntax.DplOut:
				where = "after >&"
			case syntax.WordHdoc:
				where = "in a here-string"
			}
		}
		if where != "" {
			return "", "", errors.New(where)
		}
	}
	return open, closing, nil
}
