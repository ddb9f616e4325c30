//go:build measure

package plain_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore/workload"
	"github.com/unravel-go/unravel/explore/workload/eval"
)

// depots writes a project in which each depot has two effects: parcels arrive, and are
// scanned. Its signal wants exactly that many inputs in the log.
func depots(t *testing.T, effects, inputs int, channel string) string {
	dir := t.TempDir()
	write(t, dir, ".rngo/spec.yml", fmt.Sprintf(`
now: 2030-06-01
channels:
  sink: {type: stream, command: cat > /dev/null, format: {type: sql}}
signals:
  all: {type: sql, query: select count(*) from inputs, expect: result == %d}
effects:`, inputs)+numbered(fmt.Sprintf(`
  parcel#:
    trigger: hz(1, second)%[1]s
    generator:
      type: object
      properties:
        code: {type: string, pattern: '[A-Z]{2}\d{9}'}
        kilos: {type: number, minimum: 0.1, maximum: 30, scale: 1}
        labels: {type: array, maxItems: 3, items: {type: string, pattern: 'fragile|cold|upright'}}
  scan#:
    trigger: hz(2, second)%[1]s
    generator:
      type: object
      properties:
        code: {type: function, expression: parcel.code, variables: {parcel: {type: reference, effect: parcel#}}}
        at: {type: context, path: [clock, now]}`, channel), effects/2))
	return dir
}

func TestWorkloadLoad(t *testing.T) {
	dir := depots(t, *measure.Size, 0, "")
	measure.Func(func() { workload.MustLoad(t, dir) })
}

func TestWorkloadDraw(t *testing.T) {
	type parcel struct {
		Code   string
		Kilos  float64
		Labels []string
	}
	spec, code := workload.MustLoad(t, depots(t, 2, 0, "")), regexp.MustCompile(`^[A-Z]{2}\d{9}$`)
	measure.Func(func() {
		parcels := workload.MustGenerator[parcel](t, spec, "parcel0")
		for seed := range *measure.Size {
			if p := parcels.Example(seed); !code.MatchString(p.Code) {
				t.Fatalf("drew %+v", p)
			}
		}
	})
}

func TestEval(t *testing.T) {
	dir := depots(t, 2, *measure.Size, "")
	measure.Func(func() {
		_, err := eval.Run(t.Context(), eval.Options{Dir: dir, Limit: int64(*measure.Size)})
		must(t, err)
	})
}

func evalCommand(t *testing.T, effects, inputs int) {
	cmd := unravel("eval", "-C", depots(t, effects, inputs, "\n    channel: sink"), fmt.Sprint("--limit=", inputs))
	measure.Command(t, cmd, 0, fmt.Sprintf(`sink +%d +0 +0 +ok`, inputs))
}

func TestEvalCommand(t *testing.T) { evalCommand(t, 2, *measure.Size) }

func TestEvalCommandEffects(t *testing.T) { evalCommand(t, *measure.Size, 100_000) }
