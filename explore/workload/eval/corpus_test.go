package eval_test

import (
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/workload/eval"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
)

// wantAbout checks a count against the mean of its Poisson distribution.
func wantAbout(t *testing.T, dir, from string, mean float64) {
	t.Helper()
	got, _ := strconv.ParseFloat(query(t, dir, lastLog, "select count(*) from "+from), 64)
	if got == 0 || math.Abs(got-mean) > 4*math.Sqrt(mean) {
		t.Errorf("%s: %v, want about %v", from, got, mean)
	}
}

func TestCorpusUserCreate(t *testing.T) {
	t.Parallel()
	dir := spectest.Corpus(t, "user-create")
	run(t, eval.Options{Dir: dir})
	wantAbout(t, dir, "inputs", 30)
	wantLog(t, dir, `select distinct effect, status, data ->> 'id' = id, length(data ->> 'name') between 2 and 64 from inputs`, "user.create|unrouted|1|1")
}

// The channels of cms need its server, so this runs it with none.
func TestCorpusCMS(t *testing.T) {
	t.Parallel()
	dir := spectest.Corpus(t, "cms")
	check(t, eval.Check(eval.Options{Dir: dir}))
	run(t, eval.Options{Dir: dir, Stdout: io.Discard})
	wantAbout(t, dir, "inputs where effect = 'create-author'", 365)
	wantAbout(t, dir, "inputs where effect = 'create-post'", 1095)
	wantAbout(t, dir, "inputs where effect = 'get-post-by-slug' and timestamp >= unixepoch('now', '-1 minute') * 1000",
		9)
	wantLog(t, dir, `select count(*) from inputs where effect = 'create-post'
		and data ->> 'author_id' not in (select data ->> 'id' from inputs where effect = 'create-author')`, "0")
	wantLog(t, dir, "select data ->> 'key', data ->> 'value' >= 0, "+
		"data ->> '$.eval.passed' from metadata where type = 'signal'", "elapsed-seconds|1|\nno-errors|1|1")
}

func TestCorpusOrders(t *testing.T) {
	t.Parallel()
	needSQLite(t)
	dir := spectest.Corpus(t, "orders")
	query(t, dir, "db.sqlite", read(t, dir, "schema.sql"))
	// Syncing each of 36,000 transactions to disk would take minutes.
	channel := read(t, dir, ".rngo/channels/db.yml")
	spectest.Write(t, dir, spectest.Files{".rngo/channels/db.yml": strings.Replace(channel, "sqlite3",
		"sqlite3 -cmd 'pragma synchronous = off' -cmd 'pragma journal_mode = memory'", 1)})

	// Fulfillments break a constraint by design, and sqlite3 then exits 1.
	_, err := eval.Run(t.Context(), eval.Options{Dir: dir})
	wantError(t, err, "channel db: exit status 1")
	wantAbout(t, dir, "inputs", 36_000)
	rows := query(t, dir, "db.sqlite", `select (select count(*) from customers) + (select count(*) from orders) +
		(select count(*) from payments) + (select count(*) from fulfillments)`)
	wantLog(t, dir, "select count(*) - (select count(*) from outputs where level = 'error') from inputs", rows)
	wantLog(t, dir, "select distinct status from inputs", "sent")
	wantLog(t, dir, "select data from outputs where level = 'error' and data not like '%UNIQUE constraint failed%'", "")
	if broken := query(t, dir, "db.sqlite", "pragma foreign_key_check"); broken != "" {
		t.Errorf("references lead nowhere: %.200s", broken)
	}
}
