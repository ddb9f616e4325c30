package format

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is text that a command is given, as an argument or on its input.
type word struct {
	text string // without its quotes, and with each variable as $NAME
	// open says that the text is not all written in the command, so it may hold a value.
	open bool
	// pattern says that the shell may expand it into other words.
	pattern bool
}

// splits reports whether a value could make several words of w.
func (w word) splits() bool { return w.open && w.pattern }

// unknown appends text that is not written in the command.
func (w *word) unknown(quoted bool) {
	w.text += "$_"
	w.open = true
	w.pattern = w.pattern || !quoted
}

var (
	// mention matches a name, with the $ that reads it, the / that makes it a file's, or
	// the = that gives it a default.
	mention = regexp.MustCompile(`(\$\{?|/)?([A-Za-z_]\w*)(:?=)?`)
	// exportedName matches the usual name of an environment variable.
	exportedName = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
	// shellVariable matches the variables that the shell sets itself, or that carry values.
	shellVariable = regexp.MustCompile(
		`^(?:_|(?:OLD)?PWD|REPLY|OPTARG|MAPFILE|DIRSTACK|BASH_\w+|` + valuePrefix + `\d+)$`)

	escape         = regexp.MustCompile(`(?s)\\(.)`)
	escapeInQuotes = regexp.MustCompile("\\\\([$`\"\\\\])")
	expands        = regexp.MustCompile(`[*?]|\[.*\]|\{.*(?:,|\.\.).*\}`)
)

// countNames returns how often code does anything with each name but read it. There
// are many ways to set a variable, and all must name it.
func countNames(code string) map[string]int {
	named := map[string]int{}
	for _, m := range mention.FindAllStringSubmatch(code, -1) {
		if m[1] == "" || m[1] == "${" && m[3] != "" {
			named[m[2]]++
		}
	}
	return named
}

// inherited reports whether a variable can only have come from the eval's environment.
func (a *auditor) inherited(name string) bool {
	if name == "PWD" { // the project, until the command leaves it
		return a.named[name]+a.named["cd"]+a.named["pushd"] == 0
	}
	return exportedName.MatchString(name) && !shellVariable.MatchString(name) && a.named[name] == 0
}

// noteConstant records a variable that nothing sets but this assignment of written text.
func (a *auditor) noteConstant(n *syntax.Assign) {
	if n.Name == nil || n.Value == nil || n.Append || n.Index != nil {
		return
	}
	name, w := n.Name.Value, a.word(n.Value)
	if a.named[name] == 1 && !shellVariable.MatchString(name) && !w.open && !expands.MatchString(w.text) {
		a.constants[name] = w.text
	}
}

// constant returns the text of a plain expansion of such a variable.
func (a *auditor) constant(part syntax.WordPart) (text string, ok bool) {
	p, ok := part.(*syntax.ParamExp)
	if !ok || p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil ||
		p.Exp != nil {
		return "", false
	}
	text, ok = a.constants[p.Param.Value]
	return text, ok
}

func (a *auditor) words(written []*syntax.Word) (words []word) {
	for _, w := range written {
		if text, ok := a.constant(w.Parts[0]); ok && len(w.Parts) == 1 {
			for field := range strings.FieldsSeq(text) {
				words = append(words, word{text: field})
			}
		} else {
			words = append(words, a.word(w))
		}
	}
	return words
}

func (a *auditor) word(written *syntax.Word) (w word) {
	if written != nil {
		a.spell(&w, written.Parts, false)
	}
	return w
}

// spell appends parts to w. Any kind of part that it does not know leaves w open.
func (a *auditor) spell(w *word, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted {
				w.text += escapeInQuotes.ReplaceAllString(part.Value, "$1")
			} else {
				w.text += escape.ReplaceAllString(part.Value, "$1")
				w.pattern = w.pattern || expands.MatchString(part.Value)
			}
		case *syntax.SglQuoted:
			w.text += part.Value
			w.open = w.open || part.Dollar
		case *syntax.DblQuoted:
			a.spell(w, part.Parts, true)
		case *syntax.ParamExp:
			a.spellVariable(w, part, quoted)
		default:
			w.unknown(quoted)
		}
	}
}

func (a *auditor) spellVariable(w *word, p *syntax.ParamExp, quoted bool) {
	defaults := []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull}
	text, isConstant := a.constant(p)
	switch {
	case isConstant && (quoted || !strings.ContainsAny(text, " \t\n")):
		w.text += text
	case p.Param == nil || !a.inherited(p.Param.Value) || p.Excl || p.Repl != nil:
		w.unknown(quoted)
	case p.Exp == nil || p.Exp.Word == nil:
		w.text += "$" + p.Param.Value
	case slices.Contains(defaults, p.Exp.Op): // the default tells what kind of thing it is
		a.spell(w, p.Exp.Word.Parts, quoted)
	default:
		w.text += "$" + p.Param.Value
		w.open = w.open || a.word(p.Exp.Word).open
	}
}

// join returns words as eval, echo and ssh put them together.
func join(words []word) (joined word) {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
		joined.open = joined.open || w.open
	}
	joined.text = strings.Join(texts, " ")
	return joined
}

// stdin returns the input of the last of nodes, which lead down to it from a script
// whose own input is outer.
func (a *auditor) stdin(nodes []syntax.Node, outer word) word {
	for i, n := range slices.Backward(nodes[:len(nodes)-1]) {
		switch n := n.(type) {
		case *syntax.Stmt:
			if input, ok := a.redirected(n); ok {
				return input
			}
		case *syntax.BinaryCmd:
			if isPipe(n) && nodes[i+1] == n.Y {
				return a.output(n.X)
			}
		case *syntax.FuncDecl, *syntax.ProcSubst, *syntax.CoprocClause:
			return word{open: true}
		}
	}
	return outer
}

func isPipe(n *syntax.BinaryCmd) bool { return n.Op == syntax.Pipe || n.Op == syntax.PipeAll }

// redirected returns the input that a statement's own redirections give it.
func (a *auditor) redirected(s *syntax.Stmt) (input word, ok bool) {
	for _, r := range s.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input, ok = a.word(r.Hdoc), true
		case syntax.WordHdoc:
			input, ok = a.word(r.Word), true
		case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn:
			input, ok = word{open: a.word(r.Word).text != "/dev/null"}, true
		}
	}
	return input, ok
}

// output returns what a statement prints, which is known only of a plain echo.
func (a *auditor) output(s *syntax.Stmt) word {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "echo" {
		return join(a.words(call.Args[1:]))
	}
	return word{open: true}
}
