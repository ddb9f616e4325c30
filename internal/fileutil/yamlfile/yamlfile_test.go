package yamlfile

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func flow(n *yaml.Node) string {
	if n == nil {
		return "nothing"
	}
	if n.Kind == yaml.ScalarNode {
		return n.Value
	}
	var parts []string
	for _, child := range n.Content {
		parts = append(parts, flow(child))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestDocuments(t *testing.T) {
	for source, want := range map[string]string{
		"# only a comment\n":                             "nothing",
		"\ufeff---\r\n---\r\na: 0.10\r\n---\r\n":         "(a 0.10)",
		"[&a {x: 1}, *a]":                                "((x 1) (x 1))",
		"[&a {x: 1, y: 1}, {w: 2, <<: *a, y: 2}]":        "((x 1 y 1) (w 2 x 1 y 2))",
		"[&a {x: 1}, &b {<<: *a, y: 2}, {<<: [*b, *a]}]": "((x 1) (x 1 y 2) (x 1 y 2))",
		"{<<: [{x: 1}, {x: 2}]}":                         "(x 1)",
		`{"<<": {x: 1}}`:                                 "(<< (x 1))",
	} {
		if got, errs := Read(strings.NewReader(source)); errs != nil || flow(got) != want {
			t.Errorf("%q: got %s and %v, want %s", source, flow(got), errs, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	deepAlias := "a0: &a0 []\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
		deepAlias += fmt.Sprintf("a%d: &a%[1]d [[[[[[[[[[*a%d]]]]]]]]]]\n", i, i-1)
	}
	for source, want := range map[string]string{
		"a: 1\n---\nb: 2":               "2: a second YAML document",
		"a: 1\nb: 2\na: 3":              `3: the key "a" is already on line 1`,
		"a:\n\tb: 1":                    "not tabs",
		"a: 1\nb: \xff":                 "2: invalid",
		"a: {{id}}":                     "1: a key must be text",
		"a: !secret [x]":                "1: unknown YAML tag !secret",
		"a: {<<: 1}":                    "1: << merges mappings only",
		"a: &a [*a]":                    "1: the alias *a is within its own anchor",
		bomb:                            "7: the file expands to more than",
		deepAlias:                       "nested deeper",
		strings.Repeat("[", 1e6):        "depth",
		strings.Repeat(" ", maxBytes+1): "0: the file is larger",
	} {
		got, errs := Read(strings.NewReader(source))
		if got != nil || len(errs) != 1 || !strings.Contains(fmt.Sprint(errs[0].Line, ": ", errs[0].Message), want) {
			t.Errorf("%.40q: got %v, want %q", source, errs, want)
		}
	}
}
