package measure

import (
	"errors"
	"flag"
	"log"
	"os"
	"regexp"
)

// Main is the main function of a command. It gives run an empty directory, and the
// regular expression of the flag -only.
func Main(run func(scratch string, only *regexp.Regexp) error) {
	log.SetFlags(0)
	only := regexp.MustCompile("")
	flag.TextVar(only, "only", regexp.MustCompile(""), "measure only the rows whose name matches this `regexp`")
	flag.Parse()
	scratch, err := os.MkdirTemp("", "unravel-bench-")
	if err == nil {
		err = errors.Join(run(scratch, only), os.RemoveAll(scratch))
	}
	if err != nil {
		log.Fatal(err)
	}
}
