//go:build measure

package afero_test

import (
	"testing"

	"github.com/spf13/afero"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

func TestRename(t *testing.T) {
	measure.Search(t, explore.Methods(afero.NewMemMapFs, "Create", "Rename", "Remove"))
}
