package eventlog

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// lockTimeout bounds the wait for other writers.
	lockTimeout = 30 * time.Second
	// applicationID marks the file as ours: "LPRF".
	applicationID = 0x4c505246
	// logLimit is the size to which SQLite shrinks its log when it can.
	logLimit = 8 << 20
)

// Open opens the SQLite store at path, creating it and its folder, for this
// user alone, if need be. Files whose names start with path lie beside it.
func Open(ctx context.Context, path string) (*Store, error) {
	s, file, err := openFile(path, false)
	if err != nil {
		return nil, err
	}
	version, err := file.version(ctx, s)
	if err == nil && version == 0 {
		if err = file.create(ctx, s.db); err != nil {
			err = file.explain(err)
		}
	}
	return s.opened(ctx, version, err)
}

// OpenReadOnly opens a store that exists, or fails with ErrNotFound. It needs
// no right to write, and creates no store, folder or lock.
func OpenReadOnly(ctx context.Context, path string) (*Store, error) {
	s, file, err := openFile(path, true)
	if err != nil {
		return nil, err
	}
	version, err := file.version(ctx, s)
	return s.opened(ctx, version, err)
}

// sqliteFile is the dialect of a SQLite database.
type sqliteFile struct {
	path string
	lock *fileLock
}

// openFile does not touch the disk yet.
func openFile(path string, readOnly bool) (*Store, *sqliteFile, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot locate the store: %w", err)
	}
	file := &sqliteFile{path: path, lock: newFileLock(path+".lock", lockTimeout)}
	options := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_error_rc": {"true"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", lockTimeout.Milliseconds()),
		fmt.Sprintf("journal_size_limit(%d)", logLimit),
		"synchronous(FULL)",
		// On macOS a plain fsync leaves the write in the drive's cache, where a power cut
		// would lose a reservation. Other systems ignore these.
		"fullfsync(ON)", "checkpoint_fullfsync(ON)",
	}}
	if readOnly {
		options.Set("mode", "ro")
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	connector, err := sqlite.NewConnector(uri.String())
	if err != nil {
		return nil, nil, file.explain(err)
	}
	return &Store{db: sql.OpenDB(keepLog{connector}), dialect: file, readOnly: readOnly}, file, nil
}

// keepLog has SQLite leave its log files in place on closing. A reader that
// cannot write, as in an agent's sandbox, could not create them.
type keepLog struct{ driver.Connector }

func (k keepLog) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(sqlite.FileControl).FileControlPersistWAL("main", 1); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// version is 0 if the store is absent, or its creation is unfinished.
func (f *sqliteFile) version(ctx context.Context, s *Store) (int, error) {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, nil
	case err != nil:
		return 0, f.explain(err)
	case !info.Mode().IsRegular():
		return 0, f.explain(ErrCorrupt)
	case info.Size() == 0:
		return 0, nil
	}
	return s.schemaVersion(ctx)
}

// create holds the lock because two switches to WAL fail each other, whatever
// the busy timeout.
func (f *sqliteFile) create(ctx context.Context, db *sql.DB) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	release, err := f.lock.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	// Only a new file may be opened here: closing a descriptor of a database
	// drops every lock that SQLite holds on it in this process.
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	return err
}

func (f *sqliteFile) String() string { return "the store " + f.path }

func (f *sqliteFile) bytesType() string { return "BLOB" }

func (f *sqliteFile) beginWrite(ctx context.Context, db *sql.DB) (*sql.Tx, func(), error) {
	release, err := f.lock.acquire(ctx)
	if err != nil {
		return nil, nil, err
	}
	// A cancellation must not leave it in doubt whether the commit happened.
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		release()
		return nil, nil, err
	}
	return tx, release, nil
}

func (f *sqliteFile) schemaVersion(ctx context.Context, tx *sql.Tx) (int, error) {
	var id, version, objects int
	if err := cmp.Or(
		tx.QueryRowContext(ctx, `PRAGMA application_id`).Scan(&id),
		tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version),
	); err != nil {
		return 0, err
	}
	if id == applicationID && version > 0 {
		return version, nil
	}
	if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM sqlite_schema`).Scan(&objects); err != nil {
		return 0, err
	}
	if id != 0 || version != 0 || objects != 0 {
		return 0, ErrCorrupt
	}
	return 0, nil
}

func (f *sqliteFile) setSchemaVersion(ctx context.Context, tx *sql.Tx, version int) error {
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, version))
	return err
}

var sqliteRemedies = map[error]string{
	ErrReadOnly: "make it and its folder writable, or set LOOPPROOF_HOME to a folder that is",
	ErrFull:     "free some space and try again; what was recorded before is safe",
	ErrCorrupt:  "restore it from a backup, or move it aside to start with no history",
	ErrLocked:   "try again, or look for a loopproof process that is suspended or stuck",
	nil:         "check its path, its permissions and the disk",
}

func (f *sqliteFile) explain(err error) error {
	return explainError(f, err, sqliteCause(err), sqliteRemedies)
}

func sqliteCause(err error) error {
	var code int
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		code = e.Code()
	}
	switch primary := code & 0xff; {
	case primary == sqlite3.SQLITE_READONLY, errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return ErrReadOnly
	case primary == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR_SHMSIZE, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return ErrFull
	case primary == sqlite3.SQLITE_CORRUPT, primary == sqlite3.SQLITE_NOTADB, errors.Is(err, ErrCorrupt),
		primary == sqlite3.SQLITE_ERROR && strings.Contains(err.Error(), "no such table"):
		return ErrCorrupt
	case primary == sqlite3.SQLITE_BUSY, errors.Is(err, ErrLocked):
		return ErrLocked
	}
	return nil
}
