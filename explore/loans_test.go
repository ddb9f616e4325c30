package explore_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A lender has two things to lend, and closes once both are back. If it is careless, it
// takes them back without its lock.
type lender struct {
	mu       sync.Mutex
	out      map[int]bool
	back     sync.WaitGroup
	careless bool
}

func (l *lender) lend() (id int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id = 101; l.out[id]; id++ {
		continue
	}
	if id > 102 {
		return 0, errors.New("none left")
	}
	l.out[id] = true
	l.back.Add(1)
	return id, nil
}

func (l *lender) takeBack(id int) {
	if !l.careless {
		l.mu.Lock()
		defer l.mu.Unlock()
	}
	if !l.out[id] {
		panic("that was not lent")
	}
	delete(l.out, id)
	l.back.Done()
}

func (l *lender) Close() { l.back.Wait() }

// These give the lender each of the usual shapes.
type (
	byFunc   struct{ *lender }
	byMethod struct{ *lender }
	byPut    struct{ *lender }
	byID     struct{ *lender }
	byBatch  struct{ *lender }

	lease struct {
		from *lender
		id   int
	}
	token struct{ from *lease }
)

func (l *lease) Release() { l.from.takeBack(l.id) }

func (l *lender) lease() (*lease, error) {
	id, err := l.lend()
	if err != nil {
		return nil, err
	}
	return &lease{l, id}, nil
}

func (l byFunc) Allow() (func(ok bool), error) {
	id, err := l.lend()
	return func(bool) { l.takeBack(id) }, err
}

func (l byMethod) Acquire() (*lease, error) { return l.lease() }

func (l byPut) Get() *token {
	if lease, err := l.lease(); err == nil {
		return &token{lease}
	}
	return nil
}

func (byPut) Put(t *token) { t.from.Release() }

func (l byID) Acquire() (int, error) { return l.lend() }
func (l byID) Release(id int)        { l.takeBack(id) }

func (l byBatch) AcquireSome() []*lease {
	if one, err := l.lease(); err == nil {
		return []*lease{one}
	}
	return nil
}

func lending[T ~struct{ *lender }](careless bool) explore.MethodSet {
	return explore.Methods(func() T { return T{&lender{out: map[int]bool{}, careless: careless}} })
}

func TestLoansAreGivenBackOnce(t *testing.T) {
	for call, subject := range map[string]func(careless bool) explore.MethodSet{
		"r1(true)": lending[byFunc], "r1.Release()": lending[byMethod], "Put(r1)": lending[byPut], "Release(r1)": lending[byID],
	} {
		t.Run(call, func(t *testing.T) {
			passesFor(t, 20_000, subject(false))
			passes(t, subject(false), explore.Stress())
			atMost(t, fails(t, subject(true), explore.DataRace, says(call, ", as r1")), 3, 1)
		})
	}
	t.Run("batch", func(t *testing.T) {
		passesFor(t, 20_000, lending[byBatch](false))
		fails(t, lending[byBatch](true), explore.DataRace, says("r1.Release()"))
	})
}

// A turnstile counts who is in, and closes once they have all left.
type turnstile struct{ in sync.WaitGroup }

func (s *turnstile) Acquire(n int) { s.in.Add(n) }
func (s *turnstile) Release(n int) { s.in.Add(-n) }
func (s *turnstile) Close()        { s.in.Wait() }

func TestAmountsAreReleasedBeforeTheCleanup(t *testing.T) {
	passes(t, explore.Methods(newOf[turnstile]))
	keeps := explore.Methods(newOf[turnstile]).Except("Release")
	fails(t, keeps, explore.Deadlock, says("Cleanup never returned", "Cleanup is Close, by its name"))
	passes(t, keeps.Cleanup(nil))
}

// An owner shows a part of itself that is not the caller's to close.
type (
	owner     struct{ part ownedPart }
	ownedPart struct{ done chan struct{} }
)

func (o *owner) Part() *ownedPart { return &o.part }
func (o *owner) Get() *ownedPart  { return &o.part }
func (o *owner) Open() *owner     { return o }
func (o *owner) Close()           { o.part.Close() }
func (p *ownedPart) Close()       { close(p.done) }

func TestPartsOfTheSubjectAreNoLoans(t *testing.T) {
	passes(t, explore.Methods(func() *owner { return &owner{ownedPart{make(chan struct{})}} }))
}
