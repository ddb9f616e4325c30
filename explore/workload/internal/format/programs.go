package format

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Nothing in a command says what a program will do with its arguments. This file knows
// the shells, wherever they stand, and the standard ways to start one without naming it.

var (
	shellName = regexp.MustCompile(`^(?:(?:[aczk]|r?ba|da|fi|hu|[mo]k|po|tc|ya)?sh[\d.]*|\$SHELL|\$BASH)$`)
	// codeFlag precedes code, and stdinFlag makes a shell read it from stdin.
	codeFlag  = regexp.MustCompile(`^(?:-[a-zA-Z]*c[a-zA-Z]*|--command)$`)
	stdinFlag = regexp.MustCompile(`^-[a-zA-Z]*s[a-zA-Z]*$`)
	// valueFlag takes the next word, as in -euo pipefail.
	valueFlag  = regexp.MustCompile(`^(?:[-+][a-zA-Z]*[oO]|--rcfile|--init-file)$`)
	assignment = regexp.MustCompile(`^\w+=`)

	// These run the command that follows them. Each has its options that take a value.
	wrappers = map[string]string{
		"builtin": "", "command": "", "env": "uC", "exec": "a", "nice": "n", "nohup": "",
		"sudo": "ugCDhp", "timeout": "ks",
	}
	// These give the program that they start its arguments as they are.
	launchers = []string{"busybox", "docker", "kubectl", "podman"}
	// These start no program, whatever their arguments are called.
	searchers = []string{"grep", "pgrep", "which"}
	// These are not shells, but give one the word after -c, or else their input.
	delegators = []string{"flock", "runuser", "script", "su"}
)

// sshValueFlags are the options of ssh that take a value.
const sshValueFlags = "BbcDEeFIiJLlmOoPpQRSWw"

// unwrap returns the command that args run, past any wrappers.
func unwrap(args []word) []word {
	for len(args) > 0 && !args[0].open {
		name := path.Base(args[0].text)
		valueFlags, ok := wrappers[name]
		if !ok {
			break
		}
		rest := skipOptions(args[1:], valueFlags)
		for len(rest) > 0 && assignment.MatchString(rest[0].text) {
			rest = rest[1:]
		}
		switch {
		case name == "timeout" && len(rest) > 0:
			rest = rest[1:]
		case name == "sudo" && len(rest) == 0: // as with -i
			return []word{{text: "sh"}}
		}
		if i := slices.IndexFunc(args[:len(args)-len(rest)], word.splits); i >= 0 {
			return args[i:] // its second word would be the program
		}
		args = rest
	}
	return args
}

// skipOptions returns args past their leading options. It stops at one that is open,
// since that may be more than an option: env -S"$x" splits its text into a command.
func skipOptions(args []word, valueFlags string) []word {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") && !args[0].open {
		option := args[0].text
		args = args[1:]
		takesValue := !strings.HasPrefix(option, "--") && strings.IndexAny(option, valueFlags) == len(option)-1
		if takesValue && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}

// program checks a command that is no builtin.
func (a *auditor) program(args []word, stdin word) error {
	name := path.Base(args[0].text)
	switch {
	case slices.Contains(searchers, name):
		return nil
	case name == "watch":
		return a.code(join(skipOptions(args[1:], "n")), stdin)
	case isDelegator(args[0]):
		if done, err := a.delegated(args, stdin); done {
			return err
		}
	}
	for i, arg := range args {
		before, after := args[:i], args[i+1:]
		if code, ok := codeAfterFlag(after); ok && i > 0 && takesLaterCode(args[i-1], arg) {
			if err := a.code(code, stdin); err != nil {
				return err
			}
		}
		switch {
		case path.Base(arg.text) == "ssh" && startsSSH(before, after, stdin):
			return a.remote(after, stdin)
		case isShell(arg):
			certain := i == 0 || slices.Contains(launchers, name)
			if !certain && substitutes(before[1:], after) {
				return errOpenCode
			}
			if err := a.shell(after, stdin, certain); err != nil || i == 0 || !namesAnotherShell(after) {
				return err
			}
		}
	}
	hasValues := join(args).open
	for _, arg := range args[1:] {
		if base := path.Base(arg.text); base != name {
			a.given[base] = true
			a.givenWithValues[base] = a.givenWithValues[base] || hasValues
		}
	}
	if strings.Contains(args[0].text, "/") {
		return a.file(args[0])
	}
	return nil
}

func isShell(w word) bool { return shellName.MatchString(path.Base(w.text)) }

func isDelegator(w word) bool { return slices.Contains(delegators, path.Base(w.text)) }

func isCodeFlag(w word) bool { return codeFlag.MatchString(w.text) }

// namesAnotherShell reports whether args start a shell before they give any code. The name
// before them may then be only that of an image or a setting, as in docker run bash bash -c.
func namesAnotherShell(args []word) bool {
	if at := slices.IndexFunc(args, isCodeFlag); at >= 0 {
		args = args[:at]
	}
	return slices.ContainsFunc(args, isShell) || slices.ContainsFunc(args, isDelegator)
}

// takesLaterCode reports whether an argument names a program whose -c need not come next:
// a delegator, or a shell that is the value of an option, as in --entrypoint sh IMAGE -c.
func takesLaterCode(previous, arg word) bool {
	if m := longOption.FindStringSubmatch(arg.text); m != nil {
		return isShell(word{text: m[1]})
	}
	return isDelegator(arg) || isShell(arg) && longOption.MatchString(previous.text)
}

var longOption = regexp.MustCompile(`^--\w[\w-]*(?:=(.*))?$`)

// codeAfterFlag returns what args give to their first -c or --command.
func codeAfterFlag(args []word) (code word, ok bool) {
	for i, arg := range args {
		if text, ok := strings.CutPrefix(arg.text, "--command="); ok {
			return word{text: text, open: arg.open}, true
		}
		if isCodeFlag(arg) && i+1 < len(args) {
			return args[i+1], true
		}
	}
	return word{}, false
}

// shell checks the arguments of a shell. If it is not certain to be one, it may be
// just a word that another program is given, before any value.
func (a *auditor) shell(args []word, stdin word, certain bool) error {
	hasCode, readsStdin := false, false
	for len(args) > 0 && strings.IndexAny(args[0].text, "-+") == 0 {
		option := args[0]
		if option.open && certain {
			return errOpenCode
		}
		hasCode = hasCode || codeFlag.MatchString(option.text)
		readsStdin = readsStdin || stdinFlag.MatchString(option.text)
		args = args[1:]
		if valueFlag.MatchString(option.text) && len(args) > 0 {
			args = args[1:]
		}
	}
	switch {
	case hasCode && len(args) == 0: // xargs would supply it
		return errOpenCode
	case hasCode:
		return a.code(args[0], stdin)
	case readsStdin || len(args) == 0:
		return a.code(stdin, word{})
	case !certain && args[0].open:
		return nil
	}
	return a.file(args[0])
}

// substitutes reports whether a program may put its input into the code of the shell
// that it starts, as xargs and find do: in place of {}, or of text that its own
// arguments give, as in -I % and -I%.
func substitutes(own, shellArgs []word) bool {
	at := slices.IndexFunc(shellArgs, isCodeFlag)
	if at < 0 || at+1 == len(shellArgs) {
		return false
	}
	code := shellArgs[at+1].text
	for i, arg := range own {
		marker := ""
		if m := attachedValue.FindStringSubmatch(arg.text); m != nil {
			marker = m[1]
		} else if i > 0 && strings.HasPrefix(own[i-1].text, "-") {
			marker = arg.text
		}
		if strings.Trim(marker, "0123456789") != "" && strings.Contains(code, marker) {
			return true
		}
	}
	return strings.Contains(code, "{}")
}

var attachedValue = regexp.MustCompile(`^(?:--[\w-]+=|-[a-z0-9]*[A-Z]|-[a-z])(.+)$`)

// startsSSH tells a use of ssh that may run a value from a mention of it, as in
// rsync -e ssh "$file" host:. It takes the words before and after the name.
func startsSSH(before, after []word, stdin word) bool {
	operands := skipOptions(after, sshValueFlags)
	switch {
	case len(before) == 0:
		return true
	case len(operands) == 0:
		return false
	case !operands[0].open:
		return join(after).open || stdin.open
	}
	isOptionValue := strings.HasPrefix(before[len(before)-1].text, "-")
	return !isOptionValue && join(operands[1:]).open
}

// remote checks the arguments of ssh, which joins those after the host into code.
func (a *auditor) remote(args []word, stdin word) error {
	if join(args).open { // an option such as ProxyCommand is code too
		return errOpenCode
	}
	args = skipOptions(args, sshValueFlags)
	if len(args) == 0 {
		return nil
	}
	command := skipOptions(args[1:], sshValueFlags)
	if len(command) == 0 {
		return a.code(stdin, word{})
	}
	return a.code(join(command), stdin)
}

// delegated checks the code that a delegator runs, unless it starts a program instead.
func (a *auditor) delegated(args []word, stdin word) (done bool, err error) {
	if code, ok := codeAfterFlag(args); ok {
		return true, a.code(code, stdin)
	}
	if path.Base(args[0].text) == "flock" || slices.Contains(args, word{text: "--"}) {
		return false, nil
	}
	return true, a.code(stdin, word{})
}
