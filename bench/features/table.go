package main

// A feature is a row of the table.
type feature struct {
	title string
	// test is the package and the name of the test that does the work.
	test string
	// small and usual are sizes of its input, in unit.
	small, usual int
	unit         string
}

var features = []feature{
	{"`Methods`", "scheduled.TestScenarios/Methods", 10, 200, "scenarios"},
	{"`Methods`, `Against`", "scheduled.TestScenarios/Against", 10, 200, "scenarios"},
	{"`Methods`, a type that blocks", "scheduled.TestScenarios/Blocking", 10, 100, "scenarios"},
	{"`Methods`, a type with timers", "scheduled.TestScenarios/Timers", 10, 100, "scenarios"},
	{"`Methods`, `Size`, 20 scenarios", "scheduled.TestGoroutines", 2, 4, "goroutines of one call"},
	{"`Methods`, `Size`, 20 scenarios", "scheduled.TestCallsEach", 1, 2, "calls in each of two"},
	{"`Methods`, 200 scenarios", "plain.TestWideType", 2, 10, "methods"},
	{"`Methods`, by default", "scheduled.TestEntries", 1, 100, "entries at the start"},
	{"`Func`, by default", "scheduled.TestFuncGoroutines", 2, 10, "goroutines"},
	{"`Func`, by default", "scheduled.TestFuncSteps", 10, 1000, "calls"},
	{"`Calls`", "scheduled.TestScenarios/Calls", 10, 200, "scenarios"},
	{"`explore.Test` over HTTP, by default", "scheduled.TestRequests", 1, 5, "clients"},
	{"`Node` with every fault, by default", "scheduled.TestNodes", 1, 3, "nodes"},
	{"`Exhaustive(2)`", "scheduled.TestScenarios/Exhaustive", 10, 100, "scenarios"},
	{"`Stress`, `Methods`", "plain.TestStress/Methods", 10, 100, "scenarios"},
	{"`Stress`, `Calls`", "plain.TestStress/Calls", 10, 100, "scenarios"},
	{"A bug, to its shrunk report", "scheduled.TestShrink", 1, 2, "calls in each of two"},
	{"The same, with its page", "plain.TestPage", 1, 2, "calls in each of two"},
	{"Replay of saved failures", "plain.TestReplay", 1, 3, "failures"},

	{"`go test` after an edit", "plain.TestPackage/go", 1, 10, "checks"},
	{"`unravel test` after an edit", "plain.TestPackage/unravel", 1, 10, "checks"},
	{"`unravel explore` after an edit", "plain.TestExploreCommand", 1, 10, "tests"},
	{"`go test -race` after an edit", "plain.TestBuildFlag/race", 10, 100, "scenarios"},
	{"`go test -cover` after an edit", "plain.TestBuildFlag/cover", 10, 100, "scenarios"},
	{"`go test -fuzz`", "plain.TestFuzz", 100, 500, "inputs"},
	{"One shard of eight", "plain.TestShard", 10, 200, "scenarios"},
	{"`unravel report`", "plain.TestReport", 8, 500, "shards"},

	{"`linearize.Recorder`", "plain.TestRecorder", 1000, 100_000, "calls"},
	{"`linearize.Check`, 10 clients", "plain.TestCheck/Register", 1000, 100_000, "calls"},
	{"`linearize.Check`, 1,000 keys", "plain.TestCheck/Keys", 1000, 100_000, "calls"},
	{"`linearize.Check`, 1% timed out", "plain.TestCheck/TimedOut", 1000, 10_000, "calls"},
	{"`linearize.Check`, 10,000 calls", "plain.TestClients/Legal", 2, 5, "clients"},
	{"`linearize.Check`, the same, illegal", "plain.TestClients/Illegal", 2, 5, "clients"},
	{"`linearize.CheckPorcupine`, 5 clients", "plain.TestCheckPorcupine", 1000, 100_000, "calls"},
	{"`linearize.Explain`", "plain.TestExplain", 1000, 100_000, "calls"},
	{"`shrink.History`", "plain.TestReduce", 1000, 100_000, "calls"},
	{"`historyfile.Write`", "plain.TestWrite", 1000, 100_000, "calls"},
	{"`historyfile.Parse`", "plain.TestParse", 1000, 100_000, "calls"},
	{"`historyfile.ParseJepsen`", "plain.TestParseJepsen", 1000, 100_000, "calls"},
	{"`unravel check`, JSON Lines", "plain.TestCheckCommand/JSON", 1000, 100_000, "calls"},
	{"`unravel check`, EDN", "plain.TestCheckCommand/EDN", 1000, 100_000, "calls"},
	{"`unravel check`, EDN, illegal", "plain.TestCheckCommand/Illegal", 1000, 100_000, "calls"},
	{"`unravel check --html`", "plain.TestCheckCommand/Page", 1000, 10_000, "calls"},
	{"`unravel check`, 10,000 calls, illegal", "plain.TestCheckCommandClients", 2, 5, "clients"},
	{"`unravel check --spec`", "plain.TestCheckCommandSpec", 1000, 10_000, "calls"},

	{"`spec.Load`", "plain.TestSpecLoad", 1, 10, "entities"},
	{"`ess.Run`", "plain.TestSuite", 1, 10, "entities"},
	{"`ess.Explore`, by default", "plain.TestExploreEntities", 1, 5, "entities"},
	{"`ess.Explore`, 20 sequences", "plain.TestExploreSteps", 20, 100, "steps"},
	{"`ess.Subject`, by default", "scheduled.TestSpec", 1, 5, "entities"},
	{"`unravel synthesize`", "plain.TestSynthesize", 1, 10, "entities"},

	{"`executor.RunAll`", "plain.TestExecutorChecks", 10, 1000, "entries in a case"},
	{"`executortest.Subject`", "scheduled.TestScenarios/Executor", 10, 50, "scenarios"},
	{"`pool.Subject`", "scheduled.TestScenarios/Pool", 10, 100, "scenarios"},

	{"`workload.Load`", "plain.TestWorkloadLoad", 2, 100, "effects"},
	{"`workload.Generator`", "plain.TestWorkloadDraw", 100, 10_000, "draws"},
	{"`eval.Run`", "plain.TestEval", 100, 100_000, "inputs"},
	{"`unravel eval`, into a stream", "plain.TestEvalCommand", 100, 100_000, "inputs"},
	{"`unravel eval`, 100,000 inputs", "plain.TestEvalCommandEffects", 2, 100, "effects"},

	{"`golden.Check`, 100 rows", "plain.TestGoldenQueries", 1, 100, "queries"},
	{"`golden.Check`, 3 queries", "plain.TestGoldenRows", 100, 10_000, "rows"},
	{"`golden.Diff`, a tenth changed", "plain.TestGoldenDiff", 100, 10_000, "rows"},
}
