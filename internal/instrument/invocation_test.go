package instrument

import (
	"strings"
	"testing"
)

func TestParseGoTest(t *testing.T) {
	for _, c := range []struct{ args, flags, packages string }{
		{"-v -run TestA ./a ./b -count 1", "", "./a ./b"},
		{"-race ./... --tags x,y -overlay=o.json", "-race -tags=x,y -overlay=o.json", "./..."},
		{"-ldflags -X=a.b=c -trimpath a_test.go a.go", "-ldflags=-X=a.b=c -trimpath", "a_test.go a.go"},
		{". -update -mod mod -coverprofile c.out", "-mod=mod -cover", "."},
		{"-toolexec other -C dir . -args -tags x", "", "."},
	} {
		inv := parseGoTest(strings.Fields(c.args))
		if strings.Join(inv.flags, " ") != c.flags || strings.Join(inv.packages, " ") != c.packages {
			t.Errorf("%s: got the flags %q and the packages %q", c.args, inv.flags, inv.packages)
		}
	}
}
