package e2e

import (
	"flag"
	"testing"
	"time"
)

// lane limits how many tests of one kind run at once.
type lane chan struct{}

// Tests that are idle for most of their time, as when a timeout has to pass, run beside the busy
// ones. With one limit for both, the processors would be either unused or overloaded.
var busy, idle lane

// openLanes applies the -parallel flag to each lane, in place of all the tests together.
func openLanes() error {
	flag.Parse()
	parallel := flag.Lookup("test.parallel").Value
	width := parallel.(flag.Getter).Get().(int)
	busy, idle = make(lane, width), make(lane, width)
	return parallel.Set("1000")
}

// enter is t.Parallel, within the lane's limit.
func (l lane) enter(t *testing.T) {
	t.Helper()
	t.Parallel()
	queued := time.Now()
	l <- struct{}{}
	t.Cleanup(func() { <-l })
	t.Log("waited for its turn for", time.Since(queued).Round(time.Millisecond))
}
