package eventlog

import "os"

// shortLog is a log that the next process reads in less time than it takes to
// fold it into the database.
const shortLog = 128 << 10

// CloseAtExit is Close for a process that is about to exit, and that somebody waits
// for. Closing a SQLite store folds its log into the database, at three more
// syncs, so that is put off until the log has grown.
func (s *Store) CloseAtExit() error {
	if file, ok := s.dialect.(*sqliteFile); ok {
		if log, err := os.Stat(file.path + "-wal"); err == nil && log.Size() < shortLog {
			return nil
		}
	}
	return s.Close()
}
