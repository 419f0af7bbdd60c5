package eventlog

import "os"

// shortLog is the size up to which a write-ahead log is quicker for the next process
// to read than for this one to checkpoint.
const shortLog = 128 << 10

// CloseAtExit is Close for a process that is about to exit while somebody waits,
// such as a hook. Closing a SQLite store checkpoints its log, which takes three more
// syncs. So while the log is short, it leaves the store open.
func (s *Store) CloseAtExit() error {
	if file, ok := s.dialect.(*sqliteFile); ok {
		if log, err := os.Stat(file.path + "-wal"); err == nil && log.Size() < shortLog {
			return nil
		}
	}
	return s.Close()
}
