package measure

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Header prints the head of a Markdown table.
func Header(cells ...string) {
	Row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// Row prints a row of a Markdown table.
func Row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// Short writes d with about three digits.
func Short(d time.Duration) string {
	if d >= 999500*time.Microsecond {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// Ratio writes how many times longer a is than b.
func Ratio(a, b time.Duration) string { return fmt.Sprintf("%.1fx", float64(a)/float64(b)) }

// Mean is the geometric mean.
func Mean(times []time.Duration) time.Duration {
	sum := 0.0
	for _, t := range times {
		sum += math.Log(float64(max(t, time.Microsecond)))
	}
	return time.Duration(math.Exp(sum / float64(max(len(times), 1))))
}
