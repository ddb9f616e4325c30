package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestShards(t *testing.T) {
	m := newModule(t, accountTests+`
func TestExpected(t *testing.T) { explore.Find(t, explore.Methods(NewAccount)) }

func TestUnexpected(t *testing.T) {
	if explore.Find(t, explore.Methods(NewAccount)).Failure != nil {
		t.Fail()
	}
}

func TestOtherwise(t *testing.T) {
	explore.Check(t, explore.Methods(NewRepairedAccount))
	if !explore.InWorker() {
		t.Fail()
	}
}

func TestPanics(t *testing.T) {
	explore.Check(t, explore.Methods(NewRepairedAccount))
	if !explore.InWorker() {
		panic("before the next check")
	}
}

func TestParent(t *testing.T) {
	t.Run("child", TestRepaired)
	t.Fail()
}

func TestDivided(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) {
		a := NewRepairedAccount()
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() { a.Deposit(1); a.Balance() })
		}
		wg.Wait()
	}), explore.Exhaustive(1))
}

func TestExits(t *testing.T) { os.Exit(1) }

func FuzzAccount(f *testing.F) { explore.Fuzz(f, explore.Methods(NewAccount)) }

func TestDies(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) { os.Exit(1) }), explore.Stress())
}
`)
	unravel := m.install()
	m.passes(unravel+" test --help", "needs no toolchain")
	m.passes(unravel + " test -C . -c -o shard.test")
	const shard = " ./shard.test -test.v -rapid.checks=40 -rapid.seed=7 -test.run="
	var seen []string
	for _, setting := range []string{
		"JOB_COMPLETION_INDEX=0", "JOB_COMPLETION_INDEX=1", "JOB_COMPLETION_INDEX=9 UNRAVEL_SHARD=2",
	} {
		m.fails(unravel + " report --shards 3")
		output := m.passes("env " + setting + shard + "TestRepaired|TestExpected")
		pass := regexp.MustCompile(`(passed \d+) .*\((.*)\)`).FindStringSubmatch(output)
		if slices.Contains(seen, pass[1]) {
			t.Errorf("two shards did the same work: %s", pass[0])
		}
		seen = append(seen, pass[1])
		m.passes("./shard.test -test.v -rapid.checks=40 -test.run=TestRepaired "+pass[2], pass[0])
	}
	m.passes(unravel+" report --shards 3", "passed: 3 of 3 shards, 2 checks")
	m.fails(unravel+" report --shards 6", "MISSING shards 3-5", "incomplete: 3 of 6 shards")
	m.fails(unravel+" report", "give --shards")

	for test, want := range map[string]string{
		"TestUnexpected": "FAIL bank TestUnexpected, in shard 0\nnot linearizable",
		"TestOtherwise":  "ERROR bank TestOtherwise, in shard 0\nthe test failed outside its checks",
		"TestDies":       "UNFINISHED bank TestDies, in shard 0",
		"TestPanics":     "ERROR bank, in shard 0\na test failed outside the checks",
		"TestParent":     "ERROR bank, in shard 0\na test failed outside the checks",
		"TestExits":      "UNFINISHED bank, in shard 0",
		"FuzzAccount":    "FAIL bank FuzzAccount, in shard 0\nnot linearizable",
	} {
		m.fails("env UNRAVEL_REPORTS=" + m.path(test) + shard + "TestRepaired|" + test)
		m.fails(unravel+" report "+test, want)
	}

	executions := func(shard, note string) int {
		output := m.passes("env UNRAVEL_REPORTS="+t.TempDir()+" UNRAVEL_SHARD="+shard+
			" ./shard.test -test.v -test.run=TestDivided", note)
		n, _ := strconv.Atoi(regexp.MustCompile(`passed (\d+)`).FindStringSubmatch(output)[1])
		return n
	}
	if whole, part := executions("0/1", "every schedule"), executions("1/4", "this shard's part"); part > whole*3/4 {
		t.Errorf("one of four shards did %d of %d executions", part, whole)
	}

	// Once the code has changed, the reports of shards 1 and 2 say nothing of it.
	m.write("bank.go", m.read("bank.go")+"\nfunc init() { NewAccount() }")
	m.passes(unravel + " test -c -o shard.test")
	m.passes("env UNRAVEL_SHARD=0" + shard + "TestRepaired|TestExpected")
	m.fails(unravel+" report --shards 3 unravel-reports", "shard 0 has reports from two builds of bank")

	m.fails("env UNRAVEL_SHARD=4/4"+shard+"TestRepaired", "UNRAVEL_SHARD=4/4 names no shard")
	m.fails("env UNRAVEL_REPORTS=here"+shard+"TestRepaired", "must be an absolute path")
	m.fails("env UNRAVEL_REPORTS="+m.path("bank.go")+shard+"TestRepaired", "writing the report of this shard")
}

func TestParallelRecipe(t *testing.T) {
	need(t, "parallel", "apt-get install parallel")
	m, laptop := newModule(t, accountTests), newModule(t, accountTests)
	unravel := m.install()
	recipe, err := filepath.Abs("../../../docs/recipes/parallel.sh")
	m.check(err)
	m.env = append(m.env, "PATH="+filepath.Dir(unravel)+string(os.PathListSeparator)+os.Getenv("PATH"),
		"PARALLEL_HOME="+t.TempDir(), "RAPID_CHECKS=40")
	m.passes(recipe+" 2 -run TestRepaired|TestNone ./...", "passed: 2 of 2 shards, 1 check", "of 80 scenarios")
	output := m.fails(recipe+" 3 ./...", "FAIL bank TestAccount, in shards 0-2\n",
		"1 distinct failure: 3 of 3 shards, 2 checks")
	if _, err := os.Stat(m.path("testdata")); err == nil {
		t.Error("a shard saved its failure where the next would run it")
	}

	reports := regexp.MustCompile(`are in (.*)`).FindStringSubmatch(output)[1]
	laptop.fails(unravel+" report --save "+reports, "replay: go test -run '^TestAccount$' bank")
	shown := regexp.MustCompile(`(?s)not linearizable.*<- expected \d+`)
	again := laptop.fails("go test -run ^TestAccount$ bank", filepath.Base(laptop.saved("TestAccount")))
	if want := strings.Fields(shown.FindString(output)); len(want) == 0 ||
		!slices.Equal(strings.Fields(shown.FindString(again)), want) {
		t.Errorf("the replay differs:\n%s\n%s", output, again)
	}
}

// This rests on a field of package testing, so it runs under each Go release.
func TestReportHasTheEndOfAllTests(t *testing.T) {
	m := newModule(t, accountTests+"func TestLater(t *testing.T) { t.Parallel(); t.Fail() }")
	m.fails("env UNRAVEL_SHARD=0/1 go test -rapid.checks=1 -run TestRepaired|TestLater")
	paths, err := filepath.Glob(m.path("unravel-reports/*"))
	if m.check(err); len(paths) != 1 || !strings.Contains(m.read(paths[0]), `"tests": "failed"`) {
		t.Errorf("want one report, of tests that failed, in %v", paths)
	}
}
