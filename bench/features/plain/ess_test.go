//go:build measure

package plain_test

import (
	"testing"

	"github.com/unravel-go/unravel/bench/features/sample"
	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore/ess"
)

func TestSpecLoad(t *testing.T) {
	path := sample.HelpDeskSpec(t, *measure.Size)
	measure.Func(func() { ess.MustLoad(t, path) })
}

func TestSuite(t *testing.T) {
	spec := ess.MustLoad(t, sample.HelpDeskSpec(t, *measure.Size))
	measure.Func(func() { ess.Run(t, spec, sample.NewHelpDesk) })
}

func exploreDesk(t *testing.T, queues int, opts ess.ExploreOptions) {
	spec := ess.MustLoad(t, sample.HelpDeskSpec(t, queues))
	measure.Func(func() {
		result, err := ess.Explore(spec, sample.NewHelpDesk, opts)
		must(t, err)
		ess.AssertExplored(t, result, ess.AssertOptions{})
	})
}

func TestExploreEntities(t *testing.T) { exploreDesk(t, *measure.Size, ess.ExploreOptions{}) }

func TestExploreSteps(t *testing.T) {
	exploreDesk(t, 2, ess.ExploreOptions{Seeds: 20, Steps: *measure.Size})
}

func TestSynthesize(t *testing.T) {
	cmd := unravel("synthesize", "--path", sample.HelpDeskSpec(t, *measure.Size), "--out", t.TempDir())
	measure.Command(t, cmd, 0, `^[1-9]\d* scenario\S*, 0 refusal`)
}
