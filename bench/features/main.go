// Command features times each feature of unravel, through each interface that users
// call, at three sizes, and prints a Markdown table. Run it in the directory of its
// module:
//
//	go run ./features
//
// The flag -only chooses rows by their titles or tests.
//
// Each row is a test in package scheduled or plain, which fails unless the work
// gave the right answer. To profile a row that calls the API:
//
//	go test -tags measure ./features/plain -run '^TestExplain$' -size 1000000 -cpuprofile cpu.prof
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/bench/measure"
)

func main() { measure.Main(run) }

func run(bin string, wanted *regexp.Regexp) error {
	if err := build(bin); err != nil {
		return err
	}
	var faults []error
	measure.Header("Feature", "Sizes", "Small", "Usual", "Ten times", "Growth")
	for _, f := range features {
		if wanted.MatchString(f.title) || wanted.MatchString(f.test) {
			faults = append(faults, f.row(bin))
		}
	}
	fmt.Println("\nA cell has wall time, CPU time and MiB. Growth is the ratio of the last two CPU times.")
	return errors.Join(faults...)
}

// build puts the command and the two test binaries in bin, and that on the PATH.
func build(bin string) error {
	if err := os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"go", "build", "-C", "..", "-o", bin, "./cmd/unravel"},
		{"go", "test", "-c", "-tags=measure", "-o", bin, "./features/plain"},
		{"unravel", "test", "-c", "-tags=measure", "-o", bin, "./features/scheduled"},
	} {
		if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
		}
	}
	return nil
}

// row prints the costs of f at its three sizes.
func (f feature) row(bin string) error {
	sizes := []int{f.small, f.usual, 10 * f.usual}
	amounts := fmt.Sprintf("%s, %s, %s %s", grouped(sizes[0]), grouped(sizes[1]), grouped(sizes[2]), f.unit)
	cells := []string{f.title, amounts, "", "", "", ""}
	defer func() { measure.Row(cells...) }()
	var costs [3]measure.Cost
	for i, size := range sizes {
		c, err := f.cost(bin, size)
		if err != nil {
			cells[2+i] = "FAILED"
			return err
		}
		costs[i], cells[2+i] = c, fmt.Sprintf("%s / %s / %d", measure.Short(c.Wall), measure.Short(c.CPU), c.Peak>>10)
	}
	cells[5] = measure.Ratio(costs[2].CPU, costs[1].CPU)
	return nil
}

// cost runs the test of f. Its cost is that of the whole process, unless it gives another.
func (f feature) cost(bin string, size int) (measure.Cost, error) {
	pkg, name, _ := strings.Cut(f.test, ".")
	cmd := exec.Command(filepath.Join(bin, pkg+".test"), "-test.run=^"+strings.ReplaceAll(name, "/", "$/^")+"$",
		"-test.v", "-test.timeout=5m", "-rapid.seed=1", fmt.Sprint("-size=", size))
	cmd.Dir = filepath.Join("features", pkg)
	output, cost, err := measure.Process(cmd)
	if err == nil && !strings.Contains(string(output), "--- PASS: "+name+" ") {
		err = errors.New("there is no such test")
	}
	if err != nil {
		return cost, fmt.Errorf("%s at size %d: %w\n%s", f.test, size, err, output[max(len(output)-4000, 0):])
	}
	if part, ok := measure.Read[measure.Cost](output); ok {
		return part, nil
	}
	return cost, nil
}

// grouped writes n with commas between its thousands.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
