package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestHelpVersionAndCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"--help":                 "Merge the reports of shards",
		"help report":            "The exit code is 0",
		"version":                "unravel version (devel) " + runtime.Version(),
		"--version":              "unravel version (devel) " + runtime.Version(),
		"completion bash":        "complete -o default -F __start_unravel unravel",
		"completion zsh":         "#compdef unravel",
		"completion fish":        "complete -c unravel",
		"completion powershell":  "Register-ArgumentCompleter",
		"__complete rep":         "report\t",
		"__complete report --sh": "--shards\t",
	} {
		var output strings.Builder
		root := newRoot()
		root.SetOut(&output)
		root.SetErr(&output)
		root.SetArgs(strings.Fields(line))
		if err := root.Execute(); err != nil || !strings.Contains(output.String(), want) {
			t.Errorf("unravel %s: %v, and %q is missing from:\n%s", line, err, want, &output)
		}
	}
}
