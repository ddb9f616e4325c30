package executortest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
)

type scenario = explore.Scenario[call]

var (
	load = call{Op: opLoad}
	// halfDone is the batch that is interrupted. All of it must be acceptable,
	// since an executor may commit it whole.
	halfDone = batch{Turn: "a", Commands: join(first, second)}
	turns    = []string{"a", "b", "c"}
)

func execute(b batch) call { return call{Op: opExecute, batch: b} }

// scenarios generates the four races that the contract is about, and mixtures
// of all calls over the named commands. Each ends with a Load.
func scenarios(commands []string) *rapid.Generator[scenario] {
	races := []func(*rapid.T) scenario{
		rivals, twins, resumers, readers,
		func(t *rapid.T) scenario { return mixture(t, commands) },
	}
	// Rapid favours early choices, but a Bool is fair: half of all scenarios are
	// mixtures, and the four races share the rest.
	return rapid.Custom(func(t *rapid.T) scenario {
		race := len(races) - 1
		if !rapid.Bool().Draw(t, "mixture") {
			race = 2*bit(t) + bit(t)
		}
		s := races[race](t)
		s.Suffix = append(s.Suffix, load)
		return s
	})
}

func bit(t *rapid.T) int {
	if rapid.Bool().Draw(t, "bit") {
		return 1
	}
	return 0
}

// together has two or three goroutines make one call each.
func together(t *rapid.T, each func(i int) call) [][]call {
	goroutines := make([][]call, 2+bit(t))
	for i := range goroutines {
		goroutines[i] = []call{each(i)}
	}
	return goroutines
}

var acceptable = rapid.SampledFrom([]string{first, join(first, second)})

// rivals sends different batches for one revision. One commits, and the rest
// conflict.
func rivals(t *rapid.T) scenario {
	return scenario{Goroutines: together(t, func(i int) call {
		return execute(batch{Turn: turns[i], Commands: acceptable.Draw(t, "commands")})
	})}
}

// twins sends one batch from every goroutine. All commit, and all but one are
// replays.
func twins(t *rapid.T) scenario {
	b := batch{Turn: "a", Commands: acceptable.Draw(t, "commands")}
	return scenario{Goroutines: together(t, func(int) call { return execute(b) })}
}

// resumers sends an interrupted batch from every goroutine. Its tail applies once.
func resumers(t *rapid.T) scenario {
	return scenario{
		Prefix:     []call{{Op: opInterrupt, batch: halfDone}},
		Goroutines: together(t, func(int) call { return execute(halfDone) }),
	}
}

// readers loads beside a batch that is refused halfway, and one that commits.
// Only committed pairs of state and revision may show.
func readers(t *rapid.T) scenario {
	writer := []call{
		execute(batch{Turn: "a", Commands: join(first, refused)}),
		execute(batch{Turn: "b", Commands: join(first, second)}),
	}
	return scenario{Goroutines: [][]call{writer, slices.Repeat([]call{load}, 1+bit(t))}}
}

// mixture draws every call from a few batches, so that retries are common.
func mixture(t *rapid.T, commands []string) scenario {
	var s scenario
	var batches []batch
	switch rapid.IntRange(0, 2).Draw(t, "prefix") {
	case 1:
		batches = []batch{{Turn: "a", Commands: first}}
		s.Prefix = []call{execute(batches[0])}
	case 2:
		batches = []batch{halfDone}
		s.Prefix = []call{{Op: opInterrupt, batch: halfDone}}
	}
	for _, turn := range turns[len(batches):] {
		batches = append(batches, batch{
			Turn:     turn,
			Base:     len(s.Prefix) + rapid.SampledFrom([]int{0, 0, 1}).Draw(t, "ahead"),
			Commands: join(rapid.SliceOfN(rapid.SampledFrom(commands), 1, 3).Draw(t, "commands")...),
		})
	}
	calls := rapid.Custom(func(t *rapid.T) call {
		if bit(t)+bit(t) == 0 {
			return load
		}
		c := execute(rapid.SampledFrom(batches).Draw(t, "batch"))
		c.Forged = bit(t)+bit(t)+bit(t) == 3
		return c
	})
	s.Goroutines = rapid.SliceOfN(rapid.SliceOfN(calls, 1, 2), 2, 3).Draw(t, "goroutines")
	// Retrying every batch shows what the races left in the journal.
	for _, b := range batches {
		s.Suffix = append(s.Suffix, execute(b))
	}
	return s
}
