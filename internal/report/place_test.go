package report

import "testing"

func TestShortFunction(t *testing.T) {
	for function, want := range map[string]string{
		"":                               "",
		"bank.(*Account).Deposit":        "bank.(*Account).Deposit",
		"example.com/a/b.F[example/c.T]": "b.F[example/c.T]",
		"example.com/cache/v2.New.func1": "cache.New.func1",
		"example.com/cache%2ev2.New":     "cache.New",
		"example.com/cache%2ego.New":     "cache.go.New",
		"example.com/cache/v2/store.New": "store.New",
	} {
		if got := (Place{Function: function}).ShortFunction(); got != want {
			t.Errorf("%s gave %s, want %s", function, got, want)
		}
	}
}
