package eval_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/workload/eval"
	"github.com/unravel-go/unravel/explore/workload/internal/evallog"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
)

// userCreate returns the corpus's user-create, firing often enough for any limit.
func userCreate(t testing.TB, keys string) string {
	const file = ".rngo/effects/user.create.yml"
	dir := spectest.Corpus(t, "user-create")
	spectest.Write(t, dir, spectest.Files{file: "trigger: hz(10, second)\n" + keys + read(t, dir, file)})
	return dir
}

func reportRate(b *testing.B, inputs int64) {
	b.ReportMetric(float64(inputs)*float64(b.N)/b.Elapsed().Seconds(), "inputs/s")
}

// BenchmarkUserCreate times whole evals, from reading the spec to closing the
// log. The target is 200,000 inputs a second, or half of BenchmarkBareInserts.
func BenchmarkUserCreate(b *testing.B) {
	for _, n := range []int64{100, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := userCreate(b, "")
			live, peak := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
			sample := func(eval.Progress) {
				metrics.Read(live)
				peak = max(peak, live[0].Value.Uint64())
			}
			for b.Loop() {
				run(b, eval.Options{Dir: dir, Limit: n, Progress: sample})
			}
			reportRate(b, n)
			b.ReportMetric(float64(peak)/(1<<20), "peak-live-MiB")
		})
	}
}

// BenchmarkBareInserts inserts rows that are already made, in one transaction.
func BenchmarkBareInserts(b *testing.B) {
	const n = 100_000
	dir := userCreate(b, "")
	run(b, eval.Options{Dir: dir, Limit: n})
	data := strings.Split(query(b, dir, lastLog, "select data from inputs"), "\n")
	for b.Loop() {
		db, err := sql.Open("sqlite", filepath.Join(b.TempDir(), "bare.sqlite"))
		check(b, err)
		_, err = db.Exec(evallog.Schema)
		check(b, err)
		tx, err := db.Begin()
		check(b, err)
		insert, err := tx.Prepare("INSERT INTO inputs VALUES (?, ?, ?, ?, ?, ?)")
		check(b, err)
		for i, row := range data {
			_, err := insert.Exec(i+1, "user.create", i/10, row, 1_700_000_000_000+int64(i)*100, "unrouted")
			if err != nil {
				b.Fatal(err)
			}
		}
		check(b, tx.Commit())
		check(b, db.Close())
	}
	reportRate(b, n)
}

func BenchmarkStream(b *testing.B) {
	const n = 100_000
	dir := userCreate(b, "channel: c\n")
	spectest.Write(b, dir, spectest.Files{".rngo/channels/c.yml": "type: stream\ncommand: cat > /dev/null"})
	for b.Loop() {
		run(b, eval.Options{Dir: dir, Limit: n})
	}
	reportRate(b, n)
}

// BenchmarkReferences times whole evals in which every other input picks from
// all the users so far. The rate should not fall as the eval grows.
func BenchmarkReferences(b *testing.B) {
	for _, n := range []int64{20_000, 200_000, 2_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := userCreate(b, "")
			spectest.Write(b, dir, spectest.Files{".rngo/effects/post.yml": `
trigger: hz(10, second)
generator: {type: function, expression: user.id, variables: {user: {type: reference, effect: user.create}}}`})
			for b.Loop() {
				run(b, eval.Options{Dir: dir, Limit: n})
			}
			reportRate(b, n)
		})
	}
}

func BenchmarkOrders(b *testing.B) {
	dir := spectest.Corpus(b, "orders")
	var inputs int64
	for b.Loop() {
		inputs = 0
		for _, e := range run(b, eval.Options{Dir: dir, Stdout: io.Discard}).Effects {
			inputs += e.Inputs
		}
	}
	reportRate(b, inputs)
}

// A heapMeter notes the live heap after each 50,000 lines.
type heapMeter struct {
	lines int
	live  []uint64
}

func (m *heapMeter) Write(p []byte) (int, error) {
	if m.lines += bytes.Count(p, []byte("\n")); m.lines >= 50_000*(len(m.live)+1) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		m.live = append(m.live, stats.HeapAlloc)
	}
	return len(p), nil
}

func TestMemoryIsFlat(t *testing.T) {
	var meter heapMeter
	run(t, eval.Options{Dir: userCreate(t, ""), Limit: 300_000, Stdout: &meter})
	// The log's batches account for up to 4 MiB; keeping the inputs would take 60.
	if first, last := meter.live[0], meter.live[5]; last > first+4<<20 {
		t.Errorf("the live heap grew: %v", meter.live)
	}
}
