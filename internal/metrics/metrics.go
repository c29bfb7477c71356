// Package metrics serves Prometheus metrics. Every label has a small fixed set of values.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"cadence/internal/engine"
)

const scrapeTimeout = 5 * time.Second

// Metrics are one server's. What they read from the record is the same on every replica.
type Metrics struct {
	http.Handler
	calls   *prometheus.CounterVec
	seconds *prometheus.HistogramVec
}

// New makes the metrics of a server. Their handler checks no token.
func New(e *engine.Engine) *Metrics {
	m := &Metrics{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "cadence_calls_total", Help: "Calls that this server has answered, by operation and HTTP status.",
		}, []string{"operation", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cadence_call_duration_seconds", Help: "How long calls took, with any wait that they asked for.",
			Buckets: []float64{.002, .01, .025, .1, .25, 1, 5, 30},
		}, []string{"operation"}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		m.calls, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector(func(s samples) { connections(s, e.Store) }),
		collector(func(s samples) {
			ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
			defer cancel()
			record(ctx, s, e)
		}),
	)
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(e.Log.Handler(), slog.LevelWarn)})
	return m
}

// collector reads its values at each scrape. It describes nothing, which would take a scrape.
type collector func(samples)

func (collector) Describe(chan<- *prometheus.Desc)       {}
func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

type samples chan<- prometheus.Metric

func (s samples) gauge(name, help string, value float64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

func (s samples) counter(name, help string, value float64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.CounterValue, value)
}

// Observe counts and times one call.
func (m *Metrics) Observe(operation string, status int, took time.Duration) {
	m.calls.WithLabelValues(operation, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(operation).Observe(took.Seconds())
}
