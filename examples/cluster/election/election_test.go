package election_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/cluster/election"
	"github.com/unravel-go/unravel/examples/cluster/internal/clustertest"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

// oneWinner lets any campaign lose, and one in each term win. Its state has a bit for each term that is won.
var oneWinner = model.Model[uint, byte, bool]{
	Init: func() uint { return 0 },
	Step: func(decided uint, term byte, won bool) (uint, bool) {
		if !won {
			return decided, true
		}
		return decided | 1<<term, decided&(1<<term) == 0
	},
	Effect:   func(decided uint, _ byte) uint { return decided },
	Describe: func(term byte, won bool) string { return fmt.Sprintf("Campaign(%d) = %t", term, won) },
}

// subject's system is the directory of the voters' files.
func subject(config election.Config) explore.Subject {
	config.Voters = []string{"a", "b", "c"}
	return explore.Calls[string, uint, byte, bool]{
		New: func() (string, error) {
			disks, err := os.MkdirTemp("", "election")
			if err != nil {
				return "", err
			}
			for _, name := range config.Voters {
				prefix := filepath.Join(disks, name)
				explore.Node(name, func() { clustertest.Must(config.RunVoter(prefix)) })
			}
			return disks, nil
		},
		Inputs:  rapid.ByteRange(1, 2),
		Do:      func(_ context.Context, _ string, term byte) (bool, error) { return config.Campaign(term) },
		Model:   oneWinner,
		Cleanup: os.RemoveAll,
	}
}

func TestVoteForgottenInACrash(t *testing.T) {
	clustertest.Finds(t, subject(election.Config{VoteFirst: true}), explore.Crashes, 8)
}

func TestVoteCountedTwice(t *testing.T) {
	clustertest.Finds(t, subject(election.Config{CountAnswers: true}), explore.Delays, 5)
}

func TestRepaired(t *testing.T) { clustertest.Passes(t, subject(election.Config{})) }
