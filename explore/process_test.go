package explore_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"hash"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// failsIf returns a subject that tells which value it was given.
func failsIf(broken func() bool) explore.Subject {
	return explore.Func(func(t *explore.T) {
		if broken() {
			t.Error("broken")
		}
	})
}

func hasVerdict(t *testing.T, row any, subject explore.Subject, broken bool) {
	t.Helper()
	if report := explore.Find(t, subject, seeded, explore.Scenarios(1)); (report.Failure != nil) != broken {
		t.Errorf("%v got another's verdict: %s", row, report)
	}
}

func TestWorkersRunEarlierSiblings(t *testing.T) {
	broken := false
	subject := failsIf(func() bool { return broken })
	t.Run("before", func(t *testing.T) { hasVerdict(t, "before", subject, false) })
	t.Run("last", func(t *testing.T) {
		t.Parallel()
		hasVerdict(t, "last", subject, false)
	})
	t.Run("break", func(t *testing.T) {
		t.Run("in parallel", func(t *testing.T) {
			t.Parallel()
			broken = true
		})
	})
	t.Run("after", func(t *testing.T) { hasVerdict(t, "after", subject, true) })
	t.Run("mend", func(*testing.T) { broken = false })
}

func TestFileOperationsConflict(t *testing.T) {
	ensure := func(mu func() sync.Locker) explore.Subject {
		return explore.Func(func(t *explore.T) {
			dir, _ := os.MkdirTemp("", "") // it is left, so that each execution finds its name taken
			path, lock := filepath.Join(dir, "once"), mu()
			create := func() {
				lock.Lock()
				defer lock.Unlock()
				if _, err := os.Stat(path); err != nil && os.Mkdir(path, 0o777) != nil {
					t.Error("made twice")
				}
			}
			both(create, create)
		})
	}
	unlocked := ensure(func() sync.Locker { return noLock{} })
	fails(t, unlocked, explore.Assertion, says("made twice"), explore.Exhaustive(1))
	passes(t, ensure(func() sync.Locker { return new(sync.Mutex) }), explore.Exhaustive(1), explore.Scenarios(1))
}

type noLock struct{}

func (noLock) Lock()   {}
func (noLock) Unlock() {}

func TestRacesInsideCrypto(t *testing.T) {
	text := []byte("shared, and only read")
	for name, newHash := range map[string]func() hash.Hash{
		"sha256": sha256.New,
		"sha512": sha512.New,
		"sha3":   func() hash.Hash { return sha3.New256() },
		"hmac":   func() hash.Hash { return hmac.New(sha256.New, text) },
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, explore.Func(func(*explore.T) {
				h := newHash()
				both(func() { h.Write(text) }, func() { h.Sum(nil) })
			}), explore.DataRace, nil)
			passes(t, explore.Func(func(*explore.T) {
				both(func() { newHash().Write(text) }, func() { newHash().Write(text) })
			}), explore.Scenarios(3))
		})
	}
	fails(t, explore.Func(func(*explore.T) {
		block, _ := aes.NewCipher(text[:16])
		stream := cipher.NewCTR(block, text[:16])
		encrypt := func() { stream.XORKeyStream(make([]byte, len(text)), text) }
		both(encrypt, encrypt)
	}), explore.DataRace, nil)
}

func TestRacesOnTheBuffersOfSystemCalls(t *testing.T) {
	reading := func(touched int) explore.Subject {
		return explore.Func(func(t *explore.T) {
			file, err := os.Open("doc.go")
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			buffer := make([]byte, 8)
			both(func() { _, _ = file.ReadAt(buffer[:4], 0) }, func() { buffer[touched] = 1 })
		})
	}
	fails(t, reading(3), explore.DataRace, nil)
	passes(t, reading(4), explore.Scenarios(5))
}
