package check

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file turns a fuzzer's input into a case, by way of rapid.

const (
	bytesPerDraw = 2
	// A seed input is as long as most cases need, so that most mutations count.
	seedDraws  = 192
	usualDraws = 1 << 10
	maxDraws   = 1 << 15
)

// SeedInput returns input number n of an endless list, from which to start.
func SeedInput(n int) []byte {
	input := make([]byte, bytesPerDraw*seedDraws)
	for i := range input {
		input[i] = byte(sim.Mix(uint64(n), uint64(i)))
	}
	return input
}

// stretch makes the words for so many of rapid's draws. Most draws look at one bit
// of eight bytes, which a fuzzer would hardly ever hit. So each word is a hash of
// its place and of the input there, if it is that long: a mutation makes some draws
// anew and leaves those before them alone.
func stretch(input []byte, draws int) []byte {
	words := make([]byte, 0, 8*draws)
	for i := range draws {
		var part [bytesPerDraw]byte
		input = input[copy(part[:], input):]
		words = binary.LittleEndian.AppendUint64(words, sim.Mix(uint64(i), uint64(binary.LittleEndian.Uint16(part[:]))))
	}
	return words
}

// A drawn is a case, the words that it came of, and the number of the scenario whose
// size and effort it has.
type drawn struct {
	scenario.Case
	Number int
	words  []byte
}

var errNoScenario = errors.New("the generators made no scenario of this input")

func (s *server) fromInput(input []byte) (drawn, error) {
	d, err := s.fromWords(stretch(input, usualDraws))
	if errors.Is(err, errNoScenario) {
		return s.fromWords(stretch(input, maxDraws))
	}
	return d, err
}

func (s *server) fromWords(words []byte) (d drawn, err error) {
	cases := rapid.Custom(func(t *rapid.T) struct{} { // within which draws are not logged
		d.Number = subject.Uniform(t, 256)
		d.Case = s.generator(s.config.size(d.Number)).Draw(t, "case")
		return struct{}{}
	})
	draw := rapid.MakeFuzz(func(t *rapid.T) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("drawing a scenario: %v", cause)
				panic(cause) // it may be rapid's way to skip
			}
		}()
		cases.Draw(t, "case")
	})
	// rapid takes only a real T, and ends the goroutine to skip or fail it.
	var t testing.T
	var drawing sync.WaitGroup
	drawing.Go(func() { draw(&t, words) })
	drawing.Wait()
	if t.Skipped() {
		err = errNoScenario
	}
	d.words = words
	return d, err
}

// withInput does for a fuzzer's input what withRapid does for a seed, since rapid's
// shrinker cannot be handed one. Smaller words give simpler values.
func (sh *shrinker) withInput(input []byte) {
	s := sh.server
	d, err := s.fromInput(input)
	if err != nil {
		return
	}
	words := d.words
	const drawCost = 5_000
	sh.budget = 2 * rapidCost
	sh.tried = map[string]serve.Found{key(sh.best.Case): sh.best}
	lower := func(at int, word uint64) bool {
		candidate := slices.Clone(words)
		binary.LittleEndian.PutUint64(candidate[at:], word)
		sh.budget -= drawCost
		c, err := s.fromWords(candidate)
		longer := len(c.Scenario.Calls()) > len(sh.best.Case.Scenario.Calls())
		if err != nil || longer || !sh.retry(sh.withScenario(c.Scenario), 100) {
			return false
		}
		words = candidate
		return true
	}
	for at := 0; at+8 <= len(words) && !sh.spent(); at += 8 {
		word := binary.LittleEndian.Uint64(words[at:])
		if word == 0 || lower(at, 0) {
			continue
		}
		// A draw looks only at low bits: find how many, and then bisect their value.
		length := sort.Search(bits.Len64(word), func(n int) bool { return lower(at, word&(1<<n-1)) })
		for low, high := uint64(0), word&(1<<length-1); high-low > 1 && !sh.spent(); {
			if middle := low + (high-low)/2; lower(at, middle) {
				high = middle
			} else {
				low = middle
			}
		}
	}
}
