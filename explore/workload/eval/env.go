package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
)

var expansion = regexp.MustCompile(`\$\{?(\w+)`)

// environment returns the environment of commands: ours, over the project's .env.
func environment(dir string) ([]string, error) {
	file := filepath.Join(dir, ".env")
	// A directory of that name may be a virtualenv.
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return os.Environ(), nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\uFEFF"))

	// godotenv expands only the variables that the file itself defines, so define
	// each of ours as a marker. Its value then needs no quoting.
	var inherited strings.Builder
	var markers []string
	for _, m := range expansion.FindAllStringSubmatch(text, -1) {
		if v, ok := os.LookupEnv(m[1]); ok {
			marker := "\x00" + m[1] + "\x00"
			fmt.Fprintf(&inherited, "%s='%s'\n", m[1], marker)
			markers = append(markers, marker, v)
		}
	}
	vars, err := godotenv.Unmarshal(inherited.String() + text + "\n")
	if err != nil {
		// The library's message quotes the rest of the file, secrets included.
		return nil, fmt.Errorf("%s:%d: expected NAME=value, with any quote closed", file, badLine(text))
	}
	var env []string
	fill := strings.NewReplacer(markers...)
	for name, v := range vars {
		env = append(env, name+"="+fill.Replace(v))
	}
	return append(env, os.Environ()...), nil // of two entries, exec keeps the later
}

// badLine returns the line on which the first bad entry of a .env begins.
func badLine(text string) int {
	first, entry := 1, ""
	for i, line := range strings.Split(text, "\n") {
		entry += line + "\n"
		if _, err := godotenv.Unmarshal(entry); err == nil {
			first, entry = i+2, ""
		}
	}
	return first
}
