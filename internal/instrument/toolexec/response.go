package main

// A command line is limited, on Windows to 32 KB, so long ones go into a response file. The go
// command writes one only for a program that has the name of one of its tools, which is why
// the wrapper's executable is named compile.

import (
	"os"
	"strings"
)

// maxCommandLine is the length from which the go command uses a response file.
const maxCommandLine = 30 << 10

// A responseFormat is how a Go release writes arguments, one to a line.
type responseFormat struct {
	// quote, if not empty, goes around an argument that has special characters.
	quote string
	// escapes pairs each character that is escaped with its escape.
	escapes []string
}

var (
	escapedLines = responseFormat{escapes: []string{`\`, `\\`, "\n", `\n`}}                                   // Go 1.26
	quotedLines  = responseFormat{quote: `"`, escapes: []string{`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`"}} // later
)

func (f responseFormat) encode(args []string) string {
	escape := strings.NewReplacer(f.escapes...)
	var text strings.Builder
	for _, arg := range args {
		text.WriteString(f.quote + escape.Replace(arg) + f.quote + "\n")
	}
	return text.String()
}

func (f responseFormat) decode(text string) []string {
	var args []string
	var arg strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i : i+1]; {
		case c == `\` && i+1 < len(text):
			i++
			if text[i] == 'n' {
				arg.WriteByte('\n')
			} else {
				arg.WriteByte(text[i])
			}
		case c == f.quote:
			quoted = !quoted
		case c == "\n" && !quoted:
			args = append(args, arg.String())
			arg.Reset()
		default:
			arg.WriteString(c)
		}
	}
	return args
}

// expand returns the arguments that the go command meant.
func (f responseFormat) expand(args []string) ([]string, error) {
	if len(args) != 1 || !strings.HasPrefix(args[0], "@") {
		return args, nil
	}
	text, err := os.ReadFile(args[0][1:])
	return f.decode(string(text)), err
}

// shorten moves the arguments of a tool into a response file, if they are long and the
// tool reads such files. The caller calls remove once the tool has ended.
func (f responseFormat) shorten(tool string, args []string) (short []string, remove func(), err error) {
	switch toolName(tool) {
	case "compile", "link", "cgo", "asm", "cover":
	default:
		return args, func() {}, nil
	}
	text := f.encode(args)
	if len(text) < maxCommandLine {
		return args, func() {}, nil
	}
	file, err := os.CreateTemp("", "args")
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	_, err = file.WriteString(text)
	return []string{"@" + file.Name()}, func() { os.Remove(file.Name()) }, err
}
