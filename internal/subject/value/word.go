package value

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/instrument"
)

// word returns the n-th string. A method may take it for a path, and overwrite or remove
// what is there, so it is never the name of anything in the package's directory.
func word(n int64) string {
	if n == 0 {
		return ""
	}
	w := "k" + strconv.FormatInt(n, 10)
	if 1 <= n && n <= 26 {
		w = string(rune('a' + n - 1))
	}
	for taken()[w] {
		w += "_"
	}
	return w
}

var (
	taken    = sync.OnceValue(wordsOnDisk)
	wordLike = regexp.MustCompile(`^([a-z]|k-?\d+)_*$`)
)

// wordsOnDisk returns the names in the package's directory that a default string could have.
func wordsOnDisk() map[string]bool {
	entries, _ := os.ReadDir(instrument.Dir) // what cannot be listed is not the user's checkout
	words := map[string]bool{}
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); wordLike.MatchString(name) {
			words[name] = true
		}
	}
	return words
}
