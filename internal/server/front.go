package server

import (
	"container/list"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"cadence/api/op"
)

// frontLimits bound what slow clients, and those that have shown no token, can hold.
type frontLimits struct {
	connections int
	// stall is how long a request's header may take, and how far its body may fall behind minBodyRate.
	stall time.Duration
	// deliveryBytes is the room for large inbound deliveries, which are read before their signature can be checked.
	deliveryBytes int64
}

var defaultFrontLimits = frontLimits{connections: 10_000, stall: 10 * time.Second, deliveryBytes: 256 << 20}

const (
	maxHeaderBytes = 64 << 10
	// minBodyRate is in bytes a second.
	minBodyRate = 4 << 10
	// smallDelivery is the size up to which a delivery takes none of the shared room.
	smallDelivery = 64 << 10
	// exchangeTimeout bounds a request, and then its reply, however steadily they move.
	exchangeTimeout = 5 * time.Minute
	idleTimeout     = 2 * time.Minute
)

// newFront returns the HTTP server of the one port.
func newFront(handler http.Handler, limits frontLimits, log *slog.Logger) *http.Server {
	open := &connections{limit: limits.connections, places: map[net.Conn]*list.Element{}}
	return &http.Server{
		Handler: paceBodies(limits.stall, rationDeliveries(limits.deliveryBytes, handler)), ConnState: open.track,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: limits.stall, IdleTimeout: idleTimeout, WriteTimeout: exchangeTimeout,
	}
}

// connections makes room for a new connection by closing the one that has gone longest without a
// request. Refusing new ones instead would let idle clients shut heartbeats out.
type connections struct {
	limit int

	mu sync.Mutex
	// places has every open connection, with its place among the waiting unless it is being served.
	places  map[net.Conn]*list.Element
	waiting list.List
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.forget(conn); !known && state != http.StateNew {
		return
	}
	switch state {
	case http.StateNew, http.StateIdle:
		c.places[conn] = c.waiting.PushBack(conn)
	case http.StateActive:
		c.places[conn] = nil
	}
	if len(c.places) > c.limit {
		oldest := c.waiting.Front().Value.(net.Conn)
		c.forget(oldest)
		_ = oldest.Close()
	}
}

func (c *connections) forget(conn net.Conn) (known bool) {
	place, known := c.places[conn]
	if place != nil {
		c.waiting.Remove(place)
	}
	delete(c.places, conn)
	return known
}

// paceBodies cuts off a request whose body stalls or trickles.
func paceBodies(stall time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body != http.NoBody {
			body := &pacedBody{ReadCloser: r.Body, conn: http.NewResponseController(w), stall: stall, credit: stall, cutoff: time.Now().Add(exchangeTimeout)}
			// net/http reads on through a body that the handler refused unread.
			body.extend()
			// It must still find its own body in the request that it made.
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

// pacedBody spends credit while it waits for the client, and earns it with each byte.
type pacedBody struct {
	io.ReadCloser
	conn          *http.ResponseController
	stall, credit time.Duration
	cutoff        time.Time
	ended         bool
}

func (b *pacedBody) extend() {
	_ = b.conn.SetReadDeadline(time.Now().Add(min(b.credit, time.Until(b.cutoff)))) // The read fails if this does.
}

func (b *pacedBody) Read(p []byte) (int, error) {
	// Past the body's end, a deadline would cancel a long poll.
	if !b.ended {
		b.extend()
	}
	began := time.Now()
	n, err := b.ReadCloser.Read(p)
	b.credit = min(b.stall, b.credit-time.Since(began)+time.Duration(n)*time.Second/minBodyRate)
	b.ended = err != nil
	return n, err
}

// rationDeliveries bounds the memory that senders hold before anyone knows who they are.
func rationDeliveries(room int64, next http.Handler) http.Handler {
	shared := semaphore.NewWeighted(room)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := r.ContentLength
		if size < 0 {
			size = op.MaxDeliveryBytes
		}
		delivery := strings.HasPrefix(r.URL.Path, op.InboundPath+"/") || strings.HasPrefix(r.URL.Path, op.GitHubWebhookPath+"/")
		// One that is over the limit is refused unread.
		if delivery && size > smallDelivery && size <= op.MaxDeliveryBytes {
			if !shared.TryAcquire(size) {
				refuseForNow(w, "too many large deliveries are arriving at once; try again shortly")
				return
			}
			defer shared.Release(size)
		}
		next.ServeHTTP(w, r)
	})
}

func refuseForNow(w http.ResponseWriter, message string) {
	body, _ := op.Marshal(op.ErrorBody{Error: op.Refuse(http.StatusServiceUnavailable, op.CodeUnavailable, "%s", message)}) // It is all text.
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("Connection", "close")
	w.Header().Set("Retry-After", "10")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = w.Write(body)
}
