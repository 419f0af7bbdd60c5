// Package tree digests, stores, compares and restores the files of a project.
//
// A [Tree] is paths, raw bytes, executable bits and link targets under one
// digest. [Rules], frozen once, say which files belong to it. A [Store] holds
// contents by their SHA-256.
//
// Files are read directly, because git's view of them can be made to lie, by
// index flags, filters and ignore files among others. Git is only ever asked
// about its settings and its history, and only [Branch] and
// [Store.Commit] write to a project's repository.
//
// A store's folder holds:
//
//	format    the version of this layout
//	packs/    small blobs, many to a file, each file with its own index
//	large/    large blobs, one to a file
//	damaged/  a marker for each stored copy that failed its hash
//	recent    a journal of what was saved, and when
//	cache/    what can be worked out again, such as stat caches
//	tmp/      files still being written
//	recorded/ package home's note of how far the events have come
//
// Three rules keep it sound under many processes and sudden death. A blob's
// file is synced before it gets its name, and never changes afterwards. A pack
// is removed only once its live blobs are durable elsewhere. Writers share a
// lock that Collect takes alone, and journal what they saved before they let go.
package tree

// Scans refuse a project past these limits, before they read any file.
const (
	// MaxFiles bounds the files and folders that count.
	MaxFiles = 2_000_000
	// MaxDepth bounds how deeply folders nest.
	MaxDepth = 256
)
