package format

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// audit checks that a command which handles values runs no code but its own.
//
// Quoting keeps a value as text only in the word where it stands. From there it can
// travel through variables, functions, pipes and files in more ways than can be followed.
// So audit does not follow values. It takes all text that is not written in the command
// for one, and demands that each program's name, and all that a shell is given as code,
// be written there. That code is held to the same rule.
//
// Bash also runs commands that it finds in an operand of arithmetic. Arithmetic on
// variables is too common to refuse, so audit reports it, for [checkOperand].
func audit(command string, stdin word) (arithmetic bool, err error) {
	file, err := parseShell([]byte(command))
	if err != nil {
		return false, err
	}
	a := &auditor{
		named: countNames(command), constants: map[string]string{},
		run: map[string]bool{}, given: map[string]bool{}, givenWithValues: map[string]bool{},
	}
	if err := a.script(command, file, stdin); err != nil {
		return false, err
	}
	for _, name := range slices.Sorted(maps.Keys(a.run)) {
		if a.writes && a.given[name] || a.givenWithValues[name] {
			return false, fmt.Errorf("the command may write the file %s, and runs it as code", name)
		}
	}
	for name := range a.named {
		a.arithmetic = a.arithmetic || expandedVariable.MatchString(name)
	}
	return a.arithmetic, nil
}

// expandedVariable matches the variables whose text bash expands again, or computes with.
var expandedVariable = regexp.MustCompile(`^(?:PS\d|(?:BASH_)?ENV|PROMPT_COMMAND|S?RANDOM|SECONDS|OPTIND|HISTCMD)$`)

// substitution matches the start of a command substitution. The text after a value may
// complete it, and a prompt may spell it in octal.
var substitution = regexp.MustCompile("`" + `|\$(?:[({]|$)|\\(?:044|140)`)

// checkOperand refuses a value in which bash could find a command.
func checkOperand(text string) error {
	if found := substitution.FindString(text); found != "" {
		return fmt.Errorf("a value with %s cannot be kept as text by a command that may compute with it", found)
	}
	return nil
}

// maxShells is the deepest nesting of code in code.
const maxShells = 16

var errOpenCode = errors.New("it runs code that is not written in the command")

type auditor struct {
	named      map[string]int    // see countNames
	constants  map[string]string // see noteConstant
	arithmetic bool
	depth      int

	// Files by base name: those that are run, those given to some other command, and
	// those given to one beside values, as to sed -i.
	run, given, givenWithValues map[string]bool
	writes                      bool // it has a pipe, or redirects output to a file
}

// code checks text that a shell will parse.
func (a *auditor) code(code, stdin word) error {
	if code.open {
		return errOpenCode
	}
	file, err := parseShell([]byte(code.text))
	if err != nil || a.depth == maxShells {
		return errors.New("it runs code that cannot be checked")
	}
	a.depth++
	defer func() { a.depth-- }()
	return a.script(code.text, file, stdin)
}

func (a *auditor) script(source string, file *syntax.File, stdin word) (err error) {
	var nodes []syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			nodes = nodes[:len(nodes)-1]
			return true
		}
		if err != nil {
			return false
		}
		nodes = append(nodes, n)
		switch n := n.(type) {
		case *syntax.CallExpr:
			args := a.words(n.Args)
			input := a.stdin(nodes, stdin)
			err = a.call(args, input)
			if len(args) == 1 && args[0].text == "exec" { // its redirections last
				stdin.open = stdin.open || input != word{}
			}
		case *syntax.DeclClause:
			err = a.declaration(n)
		case *syntax.ArithmCmd:
			a.arithmetic = true
			err = a.bashOnly(n.X)
		case *syntax.BinaryTest:
			if n.Op == syntax.AndTest || n.Op == syntax.OrTest {
				err = a.bashOnly(n.Y)
			}
		default:
			a.note(n)
		}
		if err != nil && a.depth == 0 {
			text := slotText.ReplaceAllString(source[n.Pos().Offset():n.End().Offset()], "{{…}}")
			err = fmt.Errorf("in `%.80s`, %w", text, err)
		}
		return true
	})
	return err
}

// bashOnly checks what bash takes for an expression and other shells for a command:
// the inside of (( )), and what follows && or || within [[ ]].
func (a *auditor) bashOnly(expression syntax.Node) error {
	for n := range syntax.Preorder(expression) {
		if w, ok := n.(*syntax.Word); ok && a.word(w).open {
			return errors.New("a shell other than bash would run an operand as code")
		}
	}
	return nil
}

// slotText matches what a placeholder has become.
var slotText = regexp.MustCompile(`'"\$\{` + valuePrefix + `\d+\}"'|\$\{` + valuePrefix + `\d+\}`)

// note records what a node means for the command as a whole.
func (a *auditor) note(n syntax.Node) {
	switch n := n.(type) {
	case *syntax.ArithmExp, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause, *syntax.ArrayExpr:
		a.arithmetic = true
	case *syntax.Assign:
		a.arithmetic = a.arithmetic || n.Index != nil
		a.noteConstant(n)
	case *syntax.ParamExp:
		transforms := n.Exp != nil && n.Exp.Op == syntax.OtherParamOps
		a.arithmetic = a.arithmetic || n.Index != nil || n.Slice != nil || n.Excl || transforms
	case *syntax.BinaryCmd:
		a.writes = a.writes || isPipe(n)
	case *syntax.Redirect:
		if target := a.word(n.Word).text; n.Op != syntax.DplOut && target != "/dev/null" {
			a.writes, a.given[path.Base(target)] = true, true
		}
	}
}

// declaration checks export, local and their kin.
func (a *auditor) declaration(n *syntax.DeclClause) error {
	a.arithmetic = a.arithmetic || n.Variant.Value == "declare" || n.Variant.Value == "typeset"
	for _, assign := range n.Args {
		if assign.Name != nil {
			continue
		}
		// An option, as in local -i, or a name with its value in one quoted word.
		w := a.word(assign.Value)
		if name, _, _ := strings.Cut(w.text, "="); w.open && (name == "" || strings.Contains(name, "$")) {
			return errOpenName
		}
		a.arithmetic = true
	}
	return nil
}

var errOpenName = errors.New("it takes a name that is not written in the command, and a name can hold code")

// The builtins of POSIX and bash, but for eval, trap and the dot, by what their arguments can be.
var (
	textBuiltins = strings.Fields(`: [ break cd continue echo exit false kill printf pwd return set shift test
		times true type ulimit umask wait`)
	nameBuiltins  = strings.Fields(`export getopts local read readonly shopt unset`)
	otherBuiltins = strings.Fields(`alias bind compgen complete declare enable fc hash jobs let mapfile
		readarray typeset`)
)

// call checks a simple command.
func (a *auditor) call(args []word, stdin word) error {
	args = unwrap(args)
	if len(args) == 0 {
		return nil
	}
	if args[0].open || args[0].pattern {
		return errors.New("the name of the program is not written in the command, and could be any code")
	}
	name, operands := args[0].text, args[1:]
	switch {
	case name == "eval":
		return a.code(join(operands), stdin)
	case name == "trap":
		return each(operands, func(w word) error { return a.code(w, word{open: true}) })
	case name == "." || name == "source":
		return each(operands[:min(len(operands), 1)], a.file)
	case slices.Contains(otherBuiltins, name):
		return fmt.Errorf("%s can turn text into code", name)
	case name == "printf" && strings.HasPrefix(join(operands).text, "-v"):
		return checkNames(operands[:min(len(operands), 2)])
	case slices.Contains(nameBuiltins, name):
		return checkNames(operands)
	case slices.Contains(textBuiltins, name):
		a.arithmetic = a.arithmetic || mayTakeName(name, operands)
		return nil
	}
	return a.program(args, stdin)
}

// mayTakeName reports whether a value could follow the option -v of test or printf, or
// the -p of wait. That takes a variable's name, whose subscript is arithmetic.
func mayTakeName(builtin string, operands []word) bool {
	mayBeOption := func(w word) bool {
		return w.text == "-v" || w.text == "-p" || w.open && strings.IndexAny(w.text, "-$") == 0
	}
	switch builtin {
	case "printf":
		return len(operands) > 0 && operands[0].splits() || len(operands) > 1 && mayBeOption(operands[0])
	case "test", "[", "wait":
		for i, w := range operands {
			if w.splits() || w.open && i > 0 && mayBeOption(operands[i-1]) {
				return true
			}
		}
	}
	return false
}

func checkNames(names []word) error {
	if join(names).open {
		return errOpenName
	}
	return nil
}

func each(words []word, check func(word) error) error {
	for _, w := range words {
		if err := check(w); err != nil {
			return err
		}
	}
	return nil
}

// file checks the name of a file that is run.
func (a *auditor) file(name word) error {
	if name.open || name.pattern || strings.HasPrefix(name.text, "/dev/") || strings.HasPrefix(name.text, "/proc/") {
		return errOpenCode
	}
	a.run[path.Base(name.text)] = true
	return nil
}
