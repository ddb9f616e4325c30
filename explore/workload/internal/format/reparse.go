package format

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quoting keeps a value as text only for the shell that expands it. This file
// finds the commands that hand the result to a shell to be parsed again.

const useArgument = `pass it as an argument, as in sh -c 'echo "$1"' sh {{…}}`

var (
	shellName = regexp.MustCompile(`^(?:(?:a|ba|da|fi|m?k|z)?sh|\$SHELL)$`)
	// codeFlag precedes code, and stdinFlag makes a shell read it from stdin.
	codeFlag  = regexp.MustCompile(`^(?:-[a-zA-Z]*c[a-zA-Z]*|--command(?:=.*)?)$`)
	stdinFlag = regexp.MustCompile(`^-[a-zA-Z]*s[a-zA-Z]*$`)
	// valueFlag takes the next word, as in -euo pipefail.
	valueFlag = regexp.MustCompile(`^[-+][a-zA-Z]*[oO]$`)
	// A wrapper takes options, numbers and assignments.
	wrapperArgument = regexp.MustCompile(`^(?:-|\d|\w+=)`)

	// These run the command that follows them.
	wrappers = []string{"builtin", "command", "env", "exec", "nice", "nohup", "sudo", "timeout"}
	// These run a command that comes somewhere among their arguments.
	launchers = []string{"busybox", "docker", "kubectl", "podman", "ssh"}
	// These join their arguments into code.
	evaluators = []string{"alias", "eval", "ssh", "trap", "watch"}
	// These are not shells, but give one the word after -c.
	delegators = []string{"flock", "runuser", "script", "su"}
)

// RunsStdin reports whether command starts a shell that takes its stdin as code.
func RunsStdin(command string) bool {
	file, err := parseShell([]byte(command))
	return err == nil && runsStdin(file)
}

func runsStdin(root syntax.Node) bool {
	for n := range syntax.Preorder(root) {
		call, ok := n.(*syntax.CallExpr)
		if !ok {
			continue
		}
		words := spell(call.Args)
		first, i := program(words), slices.IndexFunc(words, isShell)
		if i >= first && (i == first || slices.Contains(launchers, path.Base(words[first]))) {
			options, operands := splitOptions(words[i+1:])
			if !slices.ContainsFunc(options, codeFlag.MatchString) && (len(operands) == 0 || slices.ContainsFunc(options, stdinFlag.MatchString)) {
				return true
			}
		}
	}
	return false
}

// program returns the index of the word that names the program, past any wrappers.
func program(words []string) (i int) {
	for i < len(words) && (slices.Contains(wrappers, path.Base(words[i])) || i > 0 && wrapperArgument.MatchString(words[i])) {
		if words[i] == "-u" || words[i] == "-g" { // takes a name
			i++
		}
		i++
	}
	return i
}

// runsAsCode reports whether call hands word to a shell to be parsed again.
func runsAsCode(call *syntax.CallExpr, word syntax.Node) bool {
	at := slices.IndexFunc(call.Args, func(arg *syntax.Word) bool { return arg == word })
	words := spell(call.Args[:at+1])
	for i := range at {
		name, isProgram := path.Base(words[i]), i == program(words)
		switch {
		case isProgram && slices.Contains(evaluators, name):
			return true
		case isProgram && slices.Contains(delegators, name):
			if codeFlag.MatchString(words[at-1]) || codeFlag.MatchString(words[at]) {
				return true
			}
		case isShell(words[i]):
			options, operands := splitOptions(words[i+1 : at])
			if len(operands) == 0 && slices.ContainsFunc(options, codeFlag.MatchString) {
				return true
			}
		}
	}
	return false
}

func isShell(word string) bool { return shellName.MatchString(path.Base(word)) }

// splitOptions splits the arguments of a shell.
func splitOptions(args []string) (options, operands []string) {
	for len(args) > 0 && strings.IndexAny(args[0], "-+") == 0 {
		options = append(options, args[0])
		if valueFlag.MatchString(args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return options, args
}

// spell returns words without their quotes, and with each variable as $NAME.
func spell(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		syntax.Walk(word, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Lit:
				texts[i] += strings.ReplaceAll(n.Value, `\`, "")
			case *syntax.SglQuoted:
				texts[i] += n.Value
			case *syntax.ParamExp:
				if n.Param != nil {
					texts[i] += "$" + n.Param.Value
				}
				return false
			}
			return true
		})
	}
	return texts
}
