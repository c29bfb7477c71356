package bench

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

var only = flag.String("only", "", "time only the operations and pages whose names match this `pattern`")

// result is how long something takes through one interface.
type result struct {
	name string
	took time.Duration
}

func (r result) String() string { return fmt.Sprint(r.name, " ", r.took.Round(100*time.Microsecond)) }

// BenchmarkOperations times a successful call of every operation through every interface that offers
// it, and every page. It prints the slowest, or with -v them all.
func BenchmarkOperations(b *testing.B) {
	b.Run("small", func(b *testing.B) { survey(b, "small", newEstate(b)) })
	b.Run("large", func(b *testing.B) { survey(b, "large", newLargeEstate(b)) })
}

func survey(b *testing.B, size string, e *estate) {
	wanted := regexp.MustCompile(*only).MatchString
	// Reading comes first, so that what is read does not depend on how often anything was written.
	var pages []result
	for name, path := range e.pages() {
		if wanted(name) {
			pages = append(pages, result{name, typical(b, name, func() (time.Duration, error) { return e.visit(path) })})
		}
	}
	decls := slices.DeleteFunc(op.All(), func(decl *op.Decl) bool { return !wanted(decl.Name) })
	slices.SortStableFunc(decls, func(x, y *op.Decl) int { return cmp.Compare(turnOf(x), turnOf(y)) })
	calls := map[string][]result{}
	for _, decl := range decls {
		for _, way := range interfaces {
			if way.offers(decl) {
				took := typical(b, decl.Name+" through "+way.name, func() (time.Duration, error) { return e.perform(decl, way) })
				calls[way.name] = append(calls[way.name], result{decl.Name, took})
			}
		}
	}
	for _, way := range interfaces {
		summarise(way.name+", "+size, calls[way.name])
	}
	summarise("Pages, "+size, pages)
}

// turnOf puts reads first, and last of all the stop that cancels every lease.
func turnOf(decl *op.Decl) int {
	switch {
	case decl.Effect == op.Reads:
		return 0
	case decl == op.SpacesStop.Decl, decl == op.SpacesResume.Decl:
		return 2
	default:
		return 1
	}
}

// typical is the median of three runs, which leaves out a cold first one. What is slow is run once.
func typical(b *testing.B, what string, run func() (time.Duration, error)) time.Duration {
	const slow = 500 * time.Millisecond
	var runs timings
	for range 3 {
		took, err := run()
		if !assert.NoError(b, err, what) || took > slow {
			return took
		}
		runs = append(runs, took)
	}
	slices.Sort(runs)
	return runs.percentile(50)
}

func summarise(what string, results []result) {
	if len(results) == 0 {
		return
	}
	slices.SortFunc(results, func(x, y result) int { return cmp.Compare(y.took, x.took) })
	var slowest []string
	for _, r := range results[:min(len(results), 4)] {
		slowest = append(slowest, r.String())
	}
	median := result{"median", results[len(results)/2].took}
	report(what, "%v of %d; slowest %s", median, len(results), strings.Join(slowest, ", "))
	if testing.Verbose() {
		for _, r := range results {
			report("  "+what, "%v", r)
		}
	}
}
