package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/proc"
)

const loopback = "127.0.0.1"

// A server is one that we started, on a port of its own. We never use one that
// is already running: it may be serving another worktree.
type server struct {
	origin *url.URL
	stop   func()
	// ended is closed once a command has exited, and then fault says how.
	ended  chan struct{}
	fault  error
	output *proc.Tail
}

func newServer() *server { return &server{ended: make(chan struct{}), output: proc.NewTail(3000)} }

func (s Site) serve(ctx context.Context) (*server, error) {
	if s.Serve == "" {
		return serveFolder(s.Static)
	}
	port, claim, err := claimPort()
	if err != nil {
		return nil, fmt.Errorf("cannot find a free port: %w", err)
	}
	life, cancel := context.WithCancel(ctx)
	sv := newServer()
	sv.stop = func() {
		cancel()
		<-sv.ended
		claim.Close()
	}
	go sv.run(life, s.Serve, port)
	err = s.withTimeout(ctx, "`"+s.Serve+"` did not listen on $PORT",
		"Have it listen on the port in $PORT, as in `--port $PORT`. If it only needs longer, raise its timeout in "+proof.PolicyFile+".",
		func(ctx context.Context) error { return sv.await(ctx, port) })
	if err != nil {
		sv.stop()
		return nil, err
	}
	return sv, nil
}

// claimPort finds a free TCP port. The server may take long to bind it, so we
// hold the UDP port of that number, which keeps other checks from choosing it.
func claimPort() (port string, claim io.Closer, err error) {
	for range 20 {
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback+":0"); err != nil {
			break
		}
		claim, err = net.ListenPacket("udp", listener.Addr().String())
		listener.Close()
		if err == nil {
			return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), claim, nil
		}
	}
	return "", nil, err
}

func (sv *server) run(ctx context.Context, command, port string) {
	defer close(sv.ended)
	line := command
	if runtime.GOOS == "windows" {
		line = strings.ReplaceAll(line, "$PORT", port)
	}
	// Vite takes the end of its input as the order to stop.
	input, keepOpen := io.Pipe()
	defer keepOpen.Close()
	ended, err := proc.Run(ctx, proc.Spec{
		Argv: proc.Shell(line), Stdin: input, Stdout: sv.output, Stderr: sv.output, Grace: 2 * time.Second,
		Env: append(os.Environ(), "PORT="+port, "HOST="+loopback, "BROWSER=none", "NO_COLOR=1"),
	})
	cause, remedy := proof.BadArguments, "Make it keep running and listen on $PORT, or set another serve command in "+proof.PolicyFile+"."
	if anotherServer.Matches(sv.output.String()) {
		remedy = "Leave the other server running: it is the owner's. `loopproof verify` runs this check in a copy of the project, beside it."
	}
	if ended.Exit == 127 {
		cause, remedy = proof.MissingTool, "Install the project's dependencies, or set another serve command in "+proof.PolicyFile+"."
	}
	if sv.fault = err; err == nil {
		sv.fault = newTrouble(cause, remedy, "the server, `%s`, exited %d%s", command, ended.Exit, sv.outputClause())
	}
}

var (
	anotherServer = match.Regexp(`(?i)\banother .*(?:server|process|instance)`)
	// endsProcess matches a server's advice to end another, which no agent should be given.
	endsProcess = match.Regexp(`(?i)\b(?:p?kill|taskkill|terminate)\b`)
)

// await returns once the port accepts connections. A server that was told
// "localhost" may be on either loopback address.
func (sv *server) await(ctx context.Context, port string) error {
	var dialer net.Dialer
	for {
		for _, host := range []string{loopback, "::1"} {
			if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port)); err == nil {
				sv.origin = &url.URL{Scheme: "http", Host: conn.RemoteAddr().String()}
				return conn.Close()
			}
		}
		if err := sv.exitError(); err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (sv *server) exitError() error {
	select {
	case <-sv.ended:
		return sv.fault
	default:
		return nil
	}
}

// owns reports whether an address is on this server, under any name for loopback.
func (sv *server) owns(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Port() == sv.origin.Port() && isLocal(u)
}

// normalize takes the port, and the stamps that dev servers add to addresses, out
// of a text, so that it reads the same on every tree.
func (sv *server) normalize(text string) string {
	for _, host := range []string{sv.origin.Host, "localhost:" + sv.origin.Port()} {
		text = strings.ReplaceAll(text, "http://"+host, "")
	}
	return stamps.Compiled().ReplaceAllString(text, "")
}

var stamps = match.Regexp(`[?&](?:t|v|ts)=[0-9a-f]{8,}`)

func isLocal(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// outputClause quotes the server's last lines of output, to end a message with. It
// is "" if nothing was printed.
func (sv *server) outputClause() string {
	var lines []string
	for line := range strings.Lines(sv.output.String()) {
		if text := strings.TrimSpace(line); text != "" && !strings.HasPrefix(text, "at ") && !endsProcess.Matches(text) {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "; the server printed:\n" + strings.Join(lines[max(0, len(lines)-9):], "\n")
}

func serveFolder(dir string) (*server, error) {
	if !disk.IsDir(dir) {
		return nil, newTrouble(proof.BadArguments, "Correct static in "+proof.PolicyFile+". If the folder is built, set a serve command that builds it.",
			"there is no folder %s to serve", dir)
	}
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", dir, err)
	}
	web := &http.Server{Handler: staticHandler(dir), ReadHeaderTimeout: time.Minute}
	sv := newServer()
	sv.origin, sv.stop = &url.URL{Scheme: "http", Host: listener.Addr().String()}, func() { web.Close() }
	go func() {
		defer close(sv.ended)
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			sv.fault = fmt.Errorf("cannot serve %s: %w", dir, err)
		}
	}()
	return sv, nil
}

// A staticHandler is served as static hosts do it: with no listings, without
// hidden files such as .env, and with pricing.html for /pricing.
type staticHandler string

func (f staticHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Clean("/" + r.URL.Path)
	file := filepath.Join(string(f), filepath.FromSlash(name))
	info, err := os.Stat(file)
	if err == nil && info.IsDir() {
		_, err = os.Stat(filepath.Join(file, "index.html"))
	}
	if page, errPage := os.Stat(file + ".html"); err != nil && errPage == nil && !page.IsDir() && !strings.HasSuffix(r.URL.Path, "/") {
		r = r.Clone(r.Context())
		r.URL.Path, err = name+".html", nil
	}
	if err != nil || strings.Contains(name, "/.") {
		http.NotFound(w, r)
		return
	}
	http.FileServer(http.Dir(f)).ServeHTTP(w, r)
}
