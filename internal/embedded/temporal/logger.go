package temporal

import (
	"context"
	"log/slog"
	"os"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
)

// logger passes Temporal's log to slog one level down, because Temporal retries
// nearly everything that it calls an error. Its routine messages are dropped.
type logger struct {
	log *slog.Logger
	// closing is set for the stop, which Temporal reports as a run of errors.
	closing atomic.Bool
}

func (*logger) Debug(string, ...tag.Tag) {}
func (*logger) Info(string, ...tag.Tag)  {}

func (l *logger) Warn(msg string, tags ...tag.Tag)   { l.write(slog.LevelDebug, msg, tags) }
func (l *logger) DPanic(msg string, tags ...tag.Tag) { l.write(slog.LevelError, msg, tags) }

func (l *logger) Error(msg string, tags ...tag.Tag) {
	level := slog.LevelWarn
	if l.closing.Load() {
		level = slog.LevelDebug
	}
	l.write(level, msg, tags)
}

func (l *logger) Panic(msg string, tags ...tag.Tag) {
	l.write(slog.LevelError, msg, tags)
	panic(msg)
}

// Fatal must not return: its callers carry on as if the process had ended.
func (l *logger) Fatal(msg string, tags ...tag.Tag) {
	l.write(slog.LevelError, msg, tags)
	os.Exit(1)
}

func (l *logger) write(level slog.Level, msg string, tags []tag.Tag) {
	ctx := context.Background()
	if !l.log.Enabled(ctx, level) {
		return
	}
	attrs := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
	}
	l.log.LogAttrs(ctx, level, "Temporal: "+msg, attrs...)
}
