package html

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"time"

	"loopproof/internal/report/view"
)

// A Page writes a run's page as it is now, and reports whether the run is still going.
type Page func(io.Writer) (live bool, err error)

// Serve serves one page on loopback, until stop is called. Its address holds a token
// without which nothing is shown. No request changes anything.
func Serve(page Page) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	host, path := listener.Addr().String(), "/"+rand.Text()
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		// Another Host is a site that has pointed its own name at this machine.
		case r.Host != host || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(path)) != 1:
			http.Error(w, "Use the whole address that `loopproof watch --web` printed.", http.StatusForbidden)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			http.Error(w, "This page is read-only.", http.StatusMethodNotAllowed)
		default:
			answer(w, page)
		}
	})}
	go server.Serve(listener) //nolint:errcheck // It ends with ErrServerClosed.
	return "http://" + host + path, func() { _ = server.Close() }, nil
}

func answer(w http.ResponseWriter, page Page) {
	var body bytes.Buffer
	live, err := page(&body)
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Frame-Options", "DENY")
	if live || err != nil {
		header.Set("Refresh", "3")
	}
	if err != nil {
		http.Error(w, view.CleanLines(err.Error()), http.StatusInternalServerError)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	_, _ = body.WriteTo(w) // The reader may have left.
}
