// Package tree digests, stores, compares and restores the files of a project.
//
// A [Tree] is paths, raw bytes, executable bits and link targets under one
// digest. [Rules], frozen once, say which files belong to it. A [Store] is a
// blob store that also holds trees. In the store's folder it keeps cache/, for
// what can be worked out again, such as each file's last known sum.
//
// Files are read directly, because git's view of them can be made to lie, by
// index flags, filters and ignore files among others. Git is only ever asked
// about its settings and its history, and how it would check out a commit's
// file. Only [Store.Commit] writes to a project's repository.
package tree

// Scans refuse a project past these limits, before they read any file.
const (
	// MaxFiles bounds the files and folders that count.
	MaxFiles = 2_000_000
	// MaxDepth bounds how deeply folders nest.
	MaxDepth = 256
)
