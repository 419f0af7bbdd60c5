//go:build !linux && !darwin

package allowance

// folderID is not available here, so a folder that is moved is known by its scope alone.
func folderID(string) (string, bool) { return "", false }
